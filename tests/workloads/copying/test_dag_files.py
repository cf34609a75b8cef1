import pytest

from chaos.model.errors import InputError
from chaos.workloads.copying.named_files import NamedFiles

pytest.importorskip("htcondor2")

TRUE = "executable = /bin/true\n"
PLAIN = f"{TRUE}queue"


def copied(root, **options):
    lines = NamedFiles(root / "a.dag", dag=True, **options).listing()
    return {line.removeprefix("copy ") for line in lines if line.startswith("copy ")} - {"a.dag"}


@pytest.mark.parametrize(
    ("dag", "descriptions", "needed", "others"),
    [
        ("JOB A step.condor.sub", {"step.condor.sub": PLAIN}, [], ["a.dag.rescue001"]),
        ('job A "my a.sub"', {"my a.sub": PLAIN}, [], []),
        (
            'JOB A n.sub\nJOB B n.sub\nVARS A d="x" \\\n # note\n f = "my f"\nVARS B d="y" f="s"',
            {"n.sub": f"{TRUE}initialdir = $(d)\ntransfer_input_files = $(f)\nqueue"},
            ["x/my f", "y/s/inner"],
            ["x/s", "y/my f"],
        ),
        (
            'JOB A n.sub\nVARS A job="$(JOB)"',
            {"n.sub": f"{TRUE}initialdir = $(JOB)\ninput = in\nqueue"},
            ["A/in"],
            ["B/in"],
        ),
        (
            'JOB A n.sub\nRETRY A 1\nVARS ALL_NODES APPEND f="$(JOB).$(RETRY)"',
            {"n.sub": f"{TRUE}f = never\ninput = $(f)\nqueue"},
            ["A.0", "A.1"],
            ["A.2", "never"],
        ),
        (
            "JOB A {\n executable = x.sh\n initialdir = i\n input = in\n} DIR d",
            {},
            ["d/x.sh", "d/i/in"],
            ["x.sh"],
        ),
        ("JOB A @=end\n executable = x.sh\n@end\n# JOB B gone.sub", {}, ["x.sh"], []),
        (
            "INCLUDE shared\nJOB A step DIR d",
            {"shared": "SUBMIT-DESCRIPTION step {\n executable = x.sh\n}\n"},
            ["d/x.sh"],
            ["x.sh"],
        ),
        ("JOB A gone.sub DONE\nJOB B gone.sub NOOP\nJOB C gone.sub\nDONE C", {}, [], []),
        (
            "JOB A n.sub DIR d\nSCRIPT PRE ALL_NODES pre.sh $JOB cfg\nNODE_STATUS_FILE state/now\nCONFIG c",
            {"d/n.sub": PLAIN},
            ["d/pre.sh", "d/cfg", "d/A", "state/", "c"],
            ["pre.sh", "state/now"],
        ),
        ("JOB A made.sub\nSCRIPT DEFER 1 9 DEBUG logs/s ALL POST A p.sh", {}, ["p.sh", "logs/"], []),
        (
            "SUBDAG EXTERNAL S s.dag DIR one\nFINAL F n.sub",
            {"one/s.dag": "SPLICE P p.dag DIR two", "one/two/p.dag": "JOB A n.sub", "n.sub": PLAIN}
            | {"one/two/n.sub": f"{TRUE}transfer_input_files = here, made.later\nqueue"},
            ["one/two/here"],
            ["one/s.dag.condor.sub"],
        ),
    ],
)
def test_what_the_nodes_need_is_copied_and_nothing_else(folder, dag, descriptions, needed, others):
    assert copied(folder({"a.dag": dag} | descriptions, needed + others)) == {*descriptions, *needed}


def test_an_added_folder_comes_without_an_earlier_run(folder):
    earlier = [f"a.dag.{end}" for end in ("lock", "rescue001", "condor.sub", "dagman.out", "nodes.log")]
    files = {"a.dag": "JOB A n.sub\nSCRIPT POST A /bin/cat result", "n.sub": PLAIN}
    root = folder(files, [*earlier, "result", "helper.py", "uv.lock"])
    assert copied(root, added=[root], outputs=["result"]) == {"n.sub", "helper.py", "uv.lock"}


def test_only_the_paths_of_copies_are_rewritten(folder):
    dag = 'JOB A >/n.sub DIR >/d\nVARS A f=">/in" say="@/in"\nSCRIPT PRE A >/pre.sh /tmp\n'
    dag += "JOB B {\n executable = >/pre.sh\n arguments = @/pre.sh\n}\n"
    files = {"a.dag": dag.replace(">/", "@/"), "n.sub": f"{TRUE}input = $(f)\narguments = $(say)\nqueue"}
    root = folder(files, ["d/", "in", "pre.sh"])
    text = NamedFiles(root / "a.dag", dag=True).contents("/there")["a.dag"].decode()
    assert text == dag.replace(">/", "/there/").replace("@/", f"{root}/")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("JOB A gone.sub", "JOB A: there is no file"),
        ("SPLICE S gone.dag", "SPLICE S: there is no file"),
        ("INCLUDE a.dag", "includes itself"),
        ("JOB A {\n what is this\n}", "a.dag:2: HTCondor can't read this line"),
        ("JOB A", "a.dag:1: JOB needs a name and a file"),
        ("hello", "no JOB line"),
    ],
)
def test_a_broken_dag_is_refused(folder, text, message):
    with pytest.raises(InputError, match=message):
        copied(folder({"a.dag": text}))
