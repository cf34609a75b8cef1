"""On a shared file system, a node's terminate event is lost to a stale handle. DAGMan waits for ever.

The log has the node's submit and execute events, and the job exits 0. Its shadow dies of the failed write.
The next one can't open the log, and lets the job go unlogged. In the control the server only hangs.
"""

from chaos import Case, Experiment, faults, when, workloads

dag = [workloads.Dag.chain(1, shared=True, own_log=False)]
stale = faults.FileError("*.nodes.log", "any", "ESTALE", by="shadow", until=when.victims_gone())

experiment = Experiment(
    cases={
        "trigger": Case(dag, [stale]),
        "control": Case(dag, [faults.FileHang("*.nodes.log", "any", by="shadow")]),
    }
)
