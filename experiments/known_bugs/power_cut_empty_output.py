"""The access point loses power after a DAG node has finished. Its output is empty, and the DAG exits 0.

HTCondor syncs the node's terminate event, and never the files that came back.
The control stops the node as abruptly, and loses no write.
"""

from chaos import Case, Experiment, PoolChange, faults, nodes, when, workloads

dag = [workloads.Dag.chain(2)]
pool = PoolChange(fsync=True, shared_file_system=False, lease=120)

experiment = Experiment(
    cases={
        name: Case(dag, [fault(nodes.access_point(), when=when.jobs_settled())], pool)
        for name, fault in {"trigger": faults.CutPower, "control": faults.KillNode}.items()
    }
)
