"""Reads a user's descriptions in a process of its own.

HTCondor's parser works in the current folder, runs the commands that a description asks for, and may end
the process over a bad one.
"""

import importlib.util
import os
import pickle
import subprocess
import sys
from pathlib import Path

from chaos.model.errors import InputError
from chaos.workloads.copying.dag_file import Dag, Macros
from chaos.workloads.copying.job_files import note_files
from chaos.workloads.copying.needs import Needs
from chaos.workloads.copying.passage import Passage

_SECONDS = 300


def read(main: Path, base: Path, dag: bool, added: tuple[Path, ...]) -> Needs:
    """In this process. `base` is the folder from which it is submitted."""
    needs = Needs(added, may_be_made=dag, folders={base})
    parser = importlib.util.find_spec("htcondor2")
    if not parser and not added:
        raise InputError(
            f"{main}: HTCondor's Python bindings, which exist for Linux alone, are needed to tell which "
            "files its jobs use. Name those files or their folder with --copy, or copy= in an experiment."
        )

    def read_jobs(text: Passage, folder: Path, before: Macros, after: Macros) -> None:
        if not parser:
            return
        from chaos.workloads.copying.submit_file import Description

        description = Description(needs, folder, before, after)
        for job in description.jobs(text, implied_queue=dag):
            note_files(job, needs, folder)
        if not description.queues:
            raise InputError(f"{text.path}: has no 'queue' statement. Is it a submit file?")

    text = needs.text(str(main), base)
    if dag:
        Dag(needs, read_jobs).read(text, base, {})
    else:
        read_jobs(text, base, {"submit_file": (f"./{os.path.relpath(main, base)}", text)}, {})
    return needs


def survey(main: Path, base: Path, *, dag: bool, added: tuple[Path, ...]) -> Needs:
    try:
        done = subprocess.run(
            [sys.executable, "-P", "-m", __name__],
            input=pickle.dumps((main, base, dag, added)),
            env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)},
            capture_output=True,
            timeout=_SECONDS,
            check=False,
        )
    except subprocess.TimeoutExpired:
        raise InputError(
            f"{main}: HTCondor didn't finish reading it in {_SECONDS} s. Try fewer jobs."
        ) from None
    if done.returncode or not done.stdout:
        said = done.stderr.decode(errors="replace").strip().rpartition("\n")[2] or "its parser crashed"
        raise InputError(f"{main}: HTCondor can't read it: {said[:300]}. Try condor_submit -dry-run.")
    answer: Needs | str = pickle.loads(done.stdout)
    if isinstance(answer, str):
        raise InputError(answer)
    return answer


def _answer() -> None:
    with os.fdopen(os.dup(1), "wb") as answers:
        os.dup2(2, 1)  # the parser prints
        try:
            pickle.dump(read(*pickle.load(sys.stdin.buffer)), answers)
        except InputError as error:
            pickle.dump(str(error), answers)


if __name__ == "__main__":
    _answer()
