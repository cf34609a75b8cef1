"""HTCondor's openmpiscript can't start Open MPI 5 or later, and then waits for ever. The job stays running.

The script names its launcher in a setting that Open MPI no longer reads, so mpirun tries ssh and gives up.
In the control the script has the setting's new name. The first run downloads Open MPI.
"""

from chaos import Case, Experiment, workloads

experiment = Experiment(
    cases={
        "trigger": Case([workloads.Mpi(stock_script=True)]),
        "control": Case([workloads.Mpi()]),
    }
)
