"""The file server refuses the jobs' output as they finish, and then recovers.

Jobs may be held, or run again. HTCondor promises that each job's output arrives whole in the end.
"""

from chaos import Experiment, faults, workloads

experiment = Experiment([workloads.Vanilla(2)], [faults.FileError("job*.out", "write", "EIO")])
