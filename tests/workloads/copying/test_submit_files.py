import importlib.util
import os

import pytest

from chaos.model.errors import InputError
from chaos.workloads.copying import survey
from chaos.workloads.copying.named_files import MOST_BYTES, NamedFiles

pytest.importorskip("htcondor2")

TRUE = "executable = /bin/true\n"
INPUT = "transfer_input_files = "
ODD = [
    "a[1].txt",
    "a(1).txt",
    "lr=0.1.json",
    "run-12:30.txt",
    "it's.txt",
    "data set.txt",
    "größe.txt",
    "uv.lock",
]


def copied(root, **options):
    """The files but the submit file, and the empty folders."""
    lines = NamedFiles(root / "a.sub", dag=False, **options).listing()
    return {line.removeprefix("copy ") for line in lines if line.startswith("copy ")} - {"a.sub"}


@pytest.mark.parametrize(
    ("text", "needed", "others"),
    [
        ("initialdir = $(Process)\ninput = in\nqueue 2", ["0/in", "1/in"], ["2/in", "in"]),
        ("initialdir = $(d)\ninput = in\nqueue d from (\nmy run\nb\n)", ["my run/in", "b/in"], ["c/in"]),
        ("iwd = d\nexecutable = x.sh\ninput = in\nqueue", ["d/in", "x.sh"], ["in", "d/x.sh"]),
        (f"{INPUT}{', '.join(ODD)}, my data/\nqueue", [*ODD, "my data/x"], ["a1.txt", "data/x"]),
        (f'{INPUT}"a, b"\nqueue', ["a", "b"], []),
        (f"{INPUT}$(d)\nqueue d in (s1 s2)", ["s1/x", "s2/deep/y", "s2/empty/"], ["s3/x"]),
        (f"{INPUT}$(d)\nqueue d matching dirs s*", ["s1/x", "s2/y"], ["t/x", "s.txt"]),
        ("arguments = $(f)\nqueue f matching *.in", ["a.in", "d.in/"], ["d.in/x"]),
        (f"{INPUT}$(d)/$(f)\nqueue d,f from (\nx, 1\ny, 2\n)", ["x/1", "y/2"], ["x/2"]),
        ("input = $(n).dat\nqueue n in (a)", ["a.dat"], ["b.dat"]),
        ("input = $(n)\nqueue 2 n in [1::2] (a b c d)", ["b", "d"], ["a", "c"]),
        (
            "input = p_$INT(Process,%03d).txt\nn = 1\nqueue $(n) + 1",
            ["p_000.txt", "p_001.txt"],
            ["p_002.txt"],
        ),
        ("if defined BIG\ninput = big\nelse\ninput = small\nendif\nqueue", ["small"], []),
        ("if false\ninclude : gone\nqueue x from gone\nendif\nqueue", [], []),
        ("input = gone\ninput = here\nqueue", ["here"], []),
        (f"{INPUT}one, \\\n# two, \\\n three\nqueue", ["one", "three"], ["two"]),
        (f"{INPUT}$(list)\nlist @=end\n a, b\n@end\nqueue", ["a", "b"], []),
        ("input = a\nqueue\ninput = b$(Process)\nqueue x in (\n1\n)\ninput = c\nqueue", ["a", "b1", "c"], []),
        ("queue 2\nexecutable = x.sh\ninput = in$(Process)\nqueue", ["x.sh", "in0"], ["in2"]),
        ("output = $(Process)/out\nqueue 2", ["0/", "1/"], ["0/out", "2/"]),
        ('transfer_output_remaps = "a = kept/a; b = osdf:///b"\nqueue', ["kept/"], ["kept/a"]),
        ("container_image = image\nqueue", ["image/bin/sh"], []),
        ("container_image = docker://debian\nexecutable = inside\nqueue", [], []),
        ("executable = gone\ntransfer_executable = no\nqueue", [], []),
        (f"{INPUT}https://example.org/a, $$(OpSys).bin\nqueue", ["LINUX.bin", "WINDOWS.bin"], ["a"]),
        ("universe = parallel\nmachine_count = 2\ninput = in.$(Node)\nqueue", ["in.0", "in.1"], ["in.2"]),
        ("universe = local\narguments = tool.py --in=data\nqueue", ["tool.py", "data"], []),
        ("arguments = result\nx509userproxy = proxy\nqueue", [], ["result", "proxy"]),
        ("use template : OfTheSite\ninput = in\nqueue", ["in"], []),
        ("input = $(x)\nqueue x from cat list |", ["list"], []),
    ],
)
def test_what_the_jobs_need_is_copied_and_nothing_else(folder, text, needed, others):
    assert copied(folder({"a.sub": TRUE + text}, needed + others)) == set(needed)


def test_included_files_and_lists_come_from_notepad(folder):
    files = {
        "a.sub": f"{TRUE}kind = big\ninclude : $(kind).inc\ninput = $(f)\nqueue f from list".encode("utf-16"),
        "big.inc": "include ifexist : gone\r\ninitialdir = d\r\n".encode("utf-8-sig"),
        "list": "my a.txt\r\n\r\nb\r\n".encode("utf-8-sig"),
    }
    contents = NamedFiles(folder(files, ["d/my a.txt", "d/b", "small.inc"]) / "a.sub", dag=False).contents(
        "/there"
    )
    assert set(contents) == {*files, "d/my a.txt", "d/b"}
    assert contents["list"] == b"my a.txt\n\nb\n"
    assert contents["a.sub"].startswith(TRUE.encode())


def test_a_blank_line_in_a_list_counts_as_a_job(folder):
    files = {"a.sub": f"{TRUE}input = $(f)$(Process)\nqueue f from list", "list": "a\n\nb\n\n"}
    assert copied(folder(files, ["a0", "b1", "b2"])) == {"list", "a0", "b2"}


def test_files_above_keep_their_places(folder):
    root = folder({"jobs/a.sub": f"{TRUE}data = ../data\ninput = $(data)/t\nqueue"}, ["data/t"])
    found = NamedFiles(root / "jobs/a.sub", dag=False)
    assert (set(found.contents("/there")), found.main, found.start) == (
        {"data/t", "jobs/a.sub"},
        "jobs/a.sub",
        "jobs",
    )


def test_a_file_that_is_meant_to_be_submitted_from_above(folder, monkeypatch):
    monkeypatch.chdir(root := folder({"jobs/a.sub": "executable = bin/x\nqueue"}, ["bin/x"]))
    found = NamedFiles(root / "jobs/a.sub", dag=False)
    assert (set(found.contents("/there")), found.start) == ({"bin/x", "jobs/a.sub"}, ".")


@pytest.mark.parametrize(
    "text",
    [
        "input = >/in\nlog = >/a.log\narguments = /tmp @/in\nenvironment = TMPDIR=/var/tmp\nqueue",
        "base = >/d\nother = @/d\ninitialdir = $(base)$(Process)\narguments = $(other)\nqueue",
        f"{INPUT}/etc/hosts,>/in, >/d0/, /no/such/file\nqueue",
        "input = $(f)\narguments = $(where)\nqueue f, where from (\n>/in @/d0\n)",
        "input = $(f)\nqueue f matching >/i*",
        "executable = @/in\ntransfer_executable = false\nqueue",
        "# input = @/in\ninput = >/in\nqueue",
    ],
)
def test_only_the_paths_of_copies_are_rewritten(folder, text):
    root = folder({"a.sub": TRUE + text.replace(">/", "@/")}, ["in", "d0/x"])
    expected = TRUE + text.replace(">/", "/there/").replace("@/", f"{root}/")
    assert NamedFiles(root / "a.sub", dag=False).contents("/there")["a.sub"].decode() == expected


def test_a_path_from_the_environment_points_at_the_copy(folder, monkeypatch):
    text = f"{TRUE}input = $ENV(PWD)/$ENV(SET).txt\narguments = $ENV(SET)\nqueue"
    monkeypatch.setenv("SET", "one")
    contents = NamedFiles(folder({"a.sub": text}, ["one.txt"]) / "a.sub", dag=False).contents("/there")
    assert contents["a.sub"].decode() == f"{TRUE}input = /there/one.txt\narguments = $ENV(SET)\nqueue"


def test_modes_are_kept(folder):
    modes = {"key": 0o600, "d": 0o700, "d/tool": 0o750, "d/script": 0o444, "x.sh": 0o640}
    text = f"executable = x.sh\naws_secret_access_key_file = key\n{INPUT}d\nqueue"
    root = folder({"a.sub": text, "d/script": "#!/bin/sh"}, ["key", "d/tool", "x.sh"])
    for name, mode in modes.items():
        os.chmod(root / name, mode)
    assert NamedFiles(root / "a.sub", dag=False).modes.items() >= (modes | {"x.sh": 0o740}).items()


def test_an_added_folder_comes_without_old_results(folder):
    text = f"{TRUE}output = out\nx509userproxy = proxy\nqueue"
    root = folder({"a.sub": text}, ["lib/x.py", "proxy", "out", "result", ".git/HEAD"])
    (root / "lib/up").symlink_to(root)
    assert copied(root, added=[root], outputs=["result"]) == {"lib/x.py", "proxy"}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("executable = gone.sh\nqueue", "executable: there is no file .*gone.sh"),
        ("input = in$(Process)\nqueue", "input: there is no file .*in0"),
        ("initialdir = gone\nqueue", "initialdir: there is no folder"),
        ("queue x from gone", "a.sub:2: queue: there is no file"),
        ("include : gone\nqueue", "a.sub:2: include: there is no file"),
        ("include : a.sub\nqueue", "includes itself"),
        ("x = 1\n\nwhat is this\ny = 2\nqueue", "a.sub:4: HTCondor can't read this line"),
        ("input = $(a)\na = $(B)\nb = x$(a)\nqueue", "a.sub:3: the macros a, b are built from each other"),
        ("queue many", "a.sub:2: HTCondor can't tell how many"),
        ("queue x in (\na", "a.sub:2: HTCondor can't read the items"),
        ("", "no 'queue' statement"),
    ],
)
def test_a_broken_file_is_refused(folder, text, message):
    with pytest.raises(InputError, match=message):
        copied(folder({"a.sub": TRUE + text}))


def test_too_much_input_is_refused(folder):
    root = folder({"a.sub": f"{TRUE}input = big\nqueue"}, ["big"])
    os.truncate(root / "big", MOST_BYTES + 1)
    with pytest.raises(InputError, match="limit"):
        copied(root)


def test_without_the_bindings_the_user_names_the_files(folder, monkeypatch):
    root = folder({"a.sub": f"{TRUE}input = in\nqueue"}, ["in"])
    monkeypatch.setattr(importlib.util, "find_spec", lambda name: None)
    with pytest.raises(InputError, match=r"Python bindings.*--copy"):
        survey.read(root / "a.sub", root, False, ())
    assert set(survey.read(root / "a.sub", root, False, (root,)).texts) == {root / "a.sub"}
