import pytest

from chaos.engine.plan import plan
from chaos.model.errors import InputError
from chaos.workloads.named_files import MOST_BYTES, NamedFiles


@pytest.fixture
def folder(tmp_path):
    def write(files):
        for name, data in files.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_bytes(data if isinstance(data, bytes) else data.encode())
        return tmp_path

    return write


def test_a_submit_file_brings_what_it_names_and_nothing_else(folder):
    submit = (
        "executable = run.sh\ninput = in.$(Process)\n"
        "transfer_input_files = data/, ../common.txt, my notes.txt, \\\n $(item)\n"
        "output = out/$(Process).txt\nx509userproxy = proxy\ninclude : more.inc\nqueue item from items.txt\n"
    )
    named = ["run.sh", "in.0", "in.1", "data/deep/a", "my notes.txt", "more.inc", "b.dat"]
    others = ["unrelated", "proxy", "out/0.txt"]
    root = folder(
        {f"job/{name}": "#!x" for name in named + others}
        | {"job/a.sub": submit, "job/items.txt": "b.dat", "common.txt": ""}
    )
    found = NamedFiles(root / "job/a.sub", dag=False)
    assert set(found.contents("/there")) == {
        "common.txt",
        *(f"job/{name}" for name in [*named, "a.sub", "items.txt"]),
    }
    assert found.main == "job/a.sub"
    assert "job/out" in found.folders
    assert "job/run.sh" in found.executables


def test_a_dag_brings_its_nodes_scripts_and_splices(folder):
    root = folder(
        {
            "a.dag": 'JOB A a.sub DIR sub\nVARS A file="v.txt"\nSCRIPT PRE A pre.sh\nSPLICE S inner.dag\n',
            "a.dag.rescue001": "DONE A",
            "sub/a.sub": "executable = /bin/cat\ninput = $(file)\nqueue",
            "sub/v.txt": "",
            "sub/pre.sh": "#!/bin/sh",
            "inner.dag": "JOB B b.sub",
            "b.sub": "executable = /bin/true\nqueue",
        }
    )
    expected = {"a.dag", "sub/a.sub", "sub/v.txt", "sub/pre.sh", "inner.dag", "b.sub"}
    assert set(NamedFiles(root / "a.dag", dag=True).contents("/there")) == expected


def test_absolute_paths_point_at_the_copies(folder, tmp_path):
    root = folder(
        {"a.sub": f"executable = /bin/cat\ninput = {tmp_path}/in\nlog = {tmp_path}/a.log\nqueue\n", "in": ""}
    )
    text = NamedFiles(root / "a.sub", dag=False).contents("/there")["a.sub"]
    assert text == b"executable = /bin/cat\ninput = /there/in\nlog = /there/a.log\nqueue\n"


def test_a_file_from_notepad_arrives_clean(folder):
    root = folder({"a.sub": "executable = /bin/true\r\nqueue\r\n".encode("utf-16")})
    assert NamedFiles(root / "a.sub", dag=False).contents("/there") == {
        "a.sub": b"executable = /bin/true\nqueue\n"
    }


@pytest.mark.parametrize(
    ("text", "dag", "message"),
    [
        ("executable = gone.sh\nqueue", False, "executable: there is no file"),
        ("executable = /bin/true", False, "no 'queue' statement"),
        ("JOB A gone.sub", True, "JOB A: there is no file"),
        ("hello", True, "no JOB line"),
    ],
)
def test_a_broken_file_is_refused(folder, text, dag, message):
    with pytest.raises(InputError, match=message):
        NamedFiles(folder({"file": text}) / "file", dag=dag)


def test_too_much_input_is_refused(folder):
    root = folder({"a.sub": "executable = /bin/true\ninput = big\nqueue"})
    with (root / "big").open("wb") as big:
        big.truncate(MOST_BYTES + 1)
    with pytest.raises(InputError, match="limit"):
        NamedFiles(root / "a.sub", dag=False)


def test_cases_that_differ_only_in_their_workload_become_one(folder):
    submit = str(folder({"a.sub": "executable = /bin/true\nqueue"}) / "a.sub")
    assert [case.id for case in plan(["kill_execute", "restart_schedd"], submit=submit)] == [
        "kill_execute[submit]",
        *(f"restart_schedd[{how}-submit]" for how in ("graceful", "fast", "kill")),
    ]
