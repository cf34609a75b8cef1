"""On generated submit files, the copy is what `condor_submit -dry-run` names, and gives the same jobs."""

import json
import os
import random
import re
import shlex
import subprocess

import pytest

from chaos.providers.docker.build import ensure_image
from chaos.providers.spec import load_pool
from chaos.workloads.copying.named_files import NamedFiles

pytest.importorskip("htcondor2")

STEMS = ["a", "b c", "lr=0.1", "t12:30", "x[1]", "y(2)", "it's", "größe", "uv.lock", "n.condor.sub"]
WORDS = ["one", "two", "three"]
PLACES = ["", "run 0/", "run1/", "run2/"]


def generated(rng, home, queues):
    """The files of a submit description that lies in `home`/jobs."""
    files = {}

    def name():
        plain = f"{rng.choice(STEMS)}.txt"
        return rng.choice(
            [
                plain,
                "$(v).dat",
                "n$(Process).dat",
                "s$(Step)r$(Row)i$(ItemIndex).dat",
                "p$INT(Process,%02d).dat",
                "$Fn(file).dat",
                "$(unset:one).dat",
                f"$(shared)/{plain}",
                f"{home}/shared/{plain}",
            ]
        )

    def command():
        listed = [
            rng.choice([name(), name(), "tree", "tree/", "$(shared)/tree"]) for _ in range(rng.randint(1, 3))
        ]
        joint = rng.choice([",", " , ", ", \\\n  ", ", \\\n# gone, \\\n"])
        return rng.choice(
            [
                f"{rng.choice(['transfer_input_files', 'TransferInputFiles'])} = {joint.join(listed)}",
                f"Transfer_Input_Files = {joint.join(listed)}",
                f"{rng.choice(['input', 'stdin'])} = {name()}",
                f"{rng.choice(['initialdir', 'iwd', 'initial_dir'])} = "
                + rng.choice(["run 0", "run$(k)", f"{home}/jobs/run$(k)", "."]),
                f"executable = {rng.choice(['x.sh', 'y.sh', f'{home}/shared/x.sh'])}",
                f"arguments = /tmp {home}/shared/a.txt b.txt",
                f"output = {rng.choice(['logs/', '', f'{home}/shared/logs/'])}out.$(Process)",
                f"file = sub/{rng.choice(WORDS)}.tar",
            ]
        )

    def block(depth):
        kind = rng.random()
        if kind < 0.2 and depth < 2:
            test = rng.choice(["defined k", "defined unset", "false", "! $(flag)"])
            return f"if {test}\n{block(depth + 1)}\nelse\n{block(depth + 1)}\nendif"
        if kind < 0.3 and depth < 2:
            text = block(depth + 1)
            files[included := f"part{len(files)}.inc"] = text + "\n"
            return f"include : {included}"
        return command()

    def queue():
        count, cut = rng.choice(["", "2 ", "$(k) "]), rng.choice(["", "", "[1:] ", "[::2] ", "[-1:] "])
        forms = ["", f"v in {cut}(one, two three)", f"v, k from {cut}(\n one, 1\n# no\n two, 2\n)"]
        forms += [f"v from {cut}list.txt", f"file matching {cut}files w/*.tar", "file matching dirs w/*"]
        return f"queue {count}{rng.choice(forms)}"

    lines = ["executable = x.sh", "should_transfer_files = YES", "flag = true", f"shared = {home}/shared"]
    for _ in range(queues):
        # A queue statement leaves its variables with no defined value.
        lines += ["v = one", "file = two", f"k = {rng.randint(1, 2)}"]
        lines += [*(block(0) for _ in range(rng.randint(2, 5))), queue()]
    return files | {"a.sub": "\n".join([*lines, ""]), "list.txt": "three\none\n"}


def lay_out(home, descriptions):
    """Far more files than any description needs."""
    names = (
        [f"{stem}.txt" for stem in STEMS]
        + [f"{word}.dat" for word in ["", *WORDS]]
        + ["x.sh", "y.sh", "tree/deep/f"]
    )
    names += [f"n{n}.dat" for n in range(18)] + [f"p{n:02}.dat" for n in range(18)] + ["logs/old"]
    names += [f"s{step}r{row}i{index}.dat" for step in range(2) for row in range(3) for index in range(3)]
    paths = [home / folder / name for folder in ("shared", *(f"jobs/{p}" for p in PLACES)) for name in names]
    for path in [*paths, home / "jobs/w/one/f", *(home / "jobs/w" / f"{word}.tar" for word in WORDS)]:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text("#!/bin/sh\n")
    for name, text in descriptions.items():
        (home / "jobs" / name).write_text(text)


def jobs_in(said):
    """Each ad but a cluster's first holds only what differs from that one."""
    jobs, first = [], {}
    for block in said.split("\n."):
        ad = dict(re.findall(r"(?m)^(\w+) ?= ?(.*)$", block))
        if "ProcId" in ad:
            first = ad if ad["ProcId"] == "0" else first
            keys = ("Iwd", "Cmd", "In", "TransferInput", "Out", "Args", "Arguments")
            jobs.append({k: json.loads(v) for k, v in (first | ad).items() if k in keys and v[0] == '"'})
    return jobs


def named(job):
    names = [job["Cmd"], job["In"], *job.get("TransferInput", "").split(",")]
    paths = [
        os.path.normpath(os.path.join(job["Iwd"], name.strip()))
        for name in names
        if name not in ("", "/dev/null")
    ]
    return [f"{path}/deep/f" if path.endswith("/tree") else path for path in paths]


@pytest.mark.pool
@pytest.mark.parametrize(
    ("pool", "seeds"),
    [
        ("default", range(12)),
        pytest.param("default", range(150, 250), marks=pytest.mark.matrix),
        pytest.param("next", range(25, 150), marks=pytest.mark.matrix),
    ],
)
def test_the_copy_agrees_with_a_dry_run(tmp_path, pool, seeds):
    copies, script = {}, ["set -e"]
    for seed in seeds:
        home, there = tmp_path / f"{seed}", tmp_path / f"{seed}-copy"
        queues = 1 + seed % 3 if pool == "default" else 1  # 25 takes only one
        lay_out(home, generated(random.Random(seed), home, queues))
        found = NamedFiles(home / "jobs/a.sub", dag=False)
        for name in found.folders:
            (there / name).mkdir(parents=True, exist_ok=True)
        for name, data in found.contents(str(there)).items():
            (there / name).write_bytes(data)
        copies[seed] = (found, home / "jobs" if found.start == "." else home, there)
        for folder in (home / "jobs", there / found.start):
            script.append(
                f"cd {shlex.quote(str(folder))}; pwd >&2; condor_submit -dry-run - a.sub; echo ====="
            )
    os.chmod(tmp_path, 0o755)
    docker = [
        "docker",
        "run",
        "--rm",
        "-i",
        "--network=none",
        "--hostname=localhost",
        "--user=nobody",
        f"--volume={tmp_path}:{tmp_path}:ro",
    ]
    done = subprocess.run(
        [*docker, "--entrypoint=/bin/sh", ensure_image(load_pool(pool).docker, print)],
        input="\n".join(script),
        capture_output=True,
        text=True,
        check=False,
        timeout=900,
    )
    assert done.returncode == 0, done.stderr[-600:]

    runs = iter(done.stdout.split("====="))
    for seed, (found, root, there) in copies.items():
        original, copy = jobs_in(next(runs)), jobs_in(next(runs))
        text = (tmp_path / f"{seed}/jobs/a.sub").read_text()
        wanted = {path for job in original for path in named(job)}
        brought = {str(root / name) for name in found.contents("")}
        # A dry run doesn't name what only the parser reads.
        assert {
            path for path in brought if not path.endswith((".sub", ".inc", "list.txt", ".tar"))
        } == wanted, text
        assert len(original) == len(copy), text
        for before, after in zip(original, copy, strict=True):
            assert [path.replace(str(there), str(root)) for path in named(after)] == named(before), text
            assert all(path.startswith(str(there)) and os.path.isfile(path) for path in named(after)), text
            assert after.get("Args") == before.get("Args"), text
            if before["Out"] != "/dev/null":
                folder = os.path.dirname(os.path.join(after["Iwd"], after["Out"]))
                assert folder.startswith(str(there)) and os.path.isdir(folder), text
