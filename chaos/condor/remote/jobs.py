"""Submits the harness's own jobs and acts on them, with the access point's own bindings."""

import os
from typing import Any, Dict

from chaos.hosts.remote.serve import blocking_operation

try:
    import htcondor2 as htcondor
except ImportError:  # 23.0 and older
    import htcondor


@blocking_operation
def submit(folder: str, file: str) -> Dict[str, Any]:
    """The cluster and its number of jobs, or HTCondor's words for refusing them."""
    schedd = htcondor.Schedd()
    os.chdir(folder)  # the bindings take relative paths from there
    try:
        with open(file, encoding="utf-8") as text:
            description = htcondor.Submit(text.read())
        if htcondor.param.get("SEC_CREDENTIAL_PRODUCER") and hasattr(description, "issue_credentials"):
            description.issue_credentials()
        count = description.getQArgs()  # the first bindings would queue one job, whatever it says
        made = schedd.submit(description, count=int(count) if count.isdigit() else 0)
    except Exception as error:  # each release of the bindings raises its own kinds
        return {"refused": str(error)}
    finally:
        os.chdir("/")
    return {"cluster": made.cluster(), "jobs": made.num_procs()}


@blocking_operation
def act(action: str, constraint: str) -> None:
    schedd = htcondor.Schedd()
    if schedd.query(constraint, ["ClusterId"], limit=1):  # to act on no job is an error
        schedd.act(getattr(htcondor.JobAction, action), constraint)


@blocking_operation
def edit(constraint: str, attribute: str, value: str) -> None:
    schedd = htcondor.Schedd()
    if schedd.query(constraint, ["ClusterId"], limit=1):
        schedd.edit(constraint, attribute, value)
