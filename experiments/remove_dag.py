"""A DAG is removed while its nodes run.

HTCondor promises that their jobs are removed with it, and that nothing is left behind.
"""

from chaos import Experiment, faults, workloads

experiment = Experiment(workloads=[workloads.Dag.diamond()], steps=[faults.RemoveDag()])
