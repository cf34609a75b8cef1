"""DAGMan is killed in the middle of its DAG.

HTCondor promises that the schedd restarts it, and that it recovers from its log: no node
runs twice or is forgotten.
"""

from chaos import Case, Experiment, Promise, faults, workloads

steps, promises = [faults.KillDaemon("dagman")], [Promise.NO_RERUN]

experiment = Experiment(
    cases={
        "dag": Case([workloads.Dag.diamond()], steps, promises=promises),
        "scripts-dag": Case([workloads.Dag.layers(retries=1, scripts=True)], steps, promises=promises),
    }
)
