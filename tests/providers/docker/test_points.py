"""The library of crash points on its own, preloaded into a small program on this machine."""

import errno
import shutil
import signal
import subprocess
import sys

import pytest

from chaos.hosts.remote import points
from chaos.model.points import PASSED_OVER
from chaos.providers.docker.build import FILES
from tests.needs import require

PROGRAM = r"""
#include <arpa/inet.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>
void append(int file) { long done = write(file, "ab", 2); printf("%ld ", done < 0 ? -errno : done); }
void replace(void) {
    FILE *draft = fopen("draft", "w");
    fputs("new", draft);
    printf("%d ", fclose(draft) ? -errno : 0);
    rename("draft", "state");
}
void condor_tell(void) {
    struct sockaddr_in to = {.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    sendto(-1, "a", 1, 0, (void *)&to, sizeof to);
}
void greet(void) { condor_tell(); }
void ask(void) { greet(); puts("greeted"); fflush(stdout); condor_tell(); }
int main(int count, char **words) {
    if (count > 1) return ask(), 0;
    int file = open("queue", O_WRONLY | O_CREAT | O_TRUNC, 0644);
    unlink("nothing");
    for (int i = 0; i < 3; i++) append(file);
    replace();
}
"""
KILL, FAIL, SHORTEN = 0, 2, 3
BY_NAME = {"daemon": "schedd", "build": 1 << 16, "nth": 1}


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    require(shutil.which("gcc") and sys.platform == "linux", "needs gcc on Linux")
    folder = tmp_path_factory.mktemp("points")
    places = ['-DPOINTS_FOLDER="."', '-DNODE_FILE="node"']
    flags = ["-O2", "-Wall", "-Werror", "-shared", "-fPIC", *places]
    subprocess.run(["gcc", *flags, "-o", folder / "points.so", FILES / "points.c", "-ldl"], check=True)
    for name, level in (("condor_schedd", "-O0"), ("other/condor_schedd", "-O1"), ("condor_q", "-O0")):
        (folder / name).parent.mkdir(exist_ok=True)
        command = ["gcc", level, "-fno-inline", "-rdynamic", "-xc", "-", "-o", folder / name]
        subprocess.run(command, input=PROGRAM.encode(), check=True)
    return folder


class Bench:
    def __init__(self, built, folder):
        self.built, self.folder, self.table = built, folder, str(folder / "table")
        (folder / "node").write_text("2\n")
        points.make_point_table(self.table)
        points.watch_points(self.table, True)

    def run(self, program="condor_schedd", *words):
        environment = {"LD_PRELOAD": str(self.built / "points.so")}
        command = [self.built / program, *words]
        return subprocess.run(command, cwd=self.folder, env=environment, capture_output=True, check=False)

    def arm(self, nodes=(2,), **settings):
        points.arm_point(self.table, 0, list(nodes), BY_NAME | settings)

    def close(self):
        return points.read_arm(self.table, 0, True)

    def passed(self):
        return points.points_passed(self.table)

    def text(self, name):
        return (self.folder / name).read_text() if (self.folder / name).exists() else None


@pytest.fixture
def bench(built, tmp_path):
    return Bench(built, tmp_path)


def test_points_keep_their_ids_from_run_to_run(bench):
    assert bench.run().stdout == bench.run().stdout == b"2 2 2 0 "
    seen = [(row["call"], row["stack"].split()[0], row["passes"]) for row in bench.passed()]
    assert seen == [("write", "append", 6), ("flush", "replace", 2), ("rename", "replace", 2)]


def test_only_daemons_count_and_only_while_watched(bench):
    bench.run("condor_q")
    points.watch_points(bench.table, False)
    bench.run()
    assert bench.passed() == []


@pytest.mark.parametrize(("after", "nth", "written"), [(0, 1, ""), (1, 1, "ab"), (0, 3, "abab")])
def test_a_kill_lands_at_its_pass_and_only_once(bench, after, nth, written):
    bench.arm(call="write", file="que*", functions=" append main ", after=after, nth=nth)
    assert (bench.run().returncode, bench.text("queue")) == (-signal.SIGKILL, written)
    assert bench.run().returncode == 0
    assert [row["passes_in_recovery"] for row in bench.passed()] == [3, 1, 1]


@pytest.mark.parametrize(
    ("settings", "said", "queue", "state"),
    [
        ({"call": "write", "action": FAIL, "error": errno.EIO}, "-5 2 2 0 ", "abab", "new"),
        ({"call": "write", "action": SHORTEN}, "1 2 2 0 ", "aabab", "new"),
        ({"call": "flush", "action": FAIL, "error": errno.ENOSPC}, "2 2 2 -28 ", "ababab", ""),
    ],
)
def test_a_call_fails_once(bench, settings, said, queue, state):
    bench.arm(**settings)
    assert (bench.run().stdout.decode(), bench.text("queue"), bench.text("state")) == (said, queue, state)


@pytest.mark.parametrize(
    "settings",
    [{"nodes": (1,)}, {"daemon": "shadow"}, {"file": "other"}, {"functions": " main append "}, {"nth": 4}],
)
def test_an_arm_for_something_else_stays_quiet(bench, settings):
    bench.arm(call="write", **settings)
    assert (bench.run().returncode, bench.close()["fired"]) == (0, 0)


@pytest.mark.parametrize(("plumbing", "said"), [("", b""), (PASSED_OVER, b"greeted\n")])
def test_a_call_in_a_function_is_not_one_of_its_callees(bench, plumbing, said):
    bench.arm(call="send", functions=" ask main ", plumbing=plumbing)
    done = bench.run("condor_schedd", "ask")
    assert (done.returncode, done.stdout) == (-signal.SIGKILL, said)


@pytest.mark.parametrize(
    ("peers", "fired"), [(" 127.0.0.10 127.0.0.1 ", 1), (" 127.0.0.10 1127.0.0.1 ", 0), ("  ", 0)]
)
def test_a_send_counts_only_for_its_peers(bench, peers, fired):
    bench.arm(call="send", peers=peers)
    bench.run("condor_schedd", "ask")
    assert bench.close()["fired"] == fired


def test_a_closed_arm_stays_quiet(bench):
    bench.arm(call="write")
    bench.close()
    assert (bench.run().returncode, bench.close()["claimed"]) == (0, 0)


@pytest.mark.parametrize(
    ("program", "call", "fired", "remarks"),
    [("condor_schedd", "", 1, 0), ("other/condor_schedd", "", 0, 1), ("other/condor_schedd", "rename", 1, 0)],
)
def test_an_id_counts_on_its_build_and_a_name_on_another(bench, program, call, fired, remarks):
    bench.run()
    build, number = (int(part, 16) for part in bench.passed()[2]["id"].split("-"))
    (bench.folder / "state").unlink()
    bench.arm(build=build, id=number, call=call)
    bench.run(program)
    told = bench.close()
    assert (told["fired"], told["remarks"], bench.text("draft")) == (fired, remarks, "new" if fired else None)


def test_a_shadows_job_is_the_last_that_it_served(tmp_path):
    lines = ["(2.0) (71): Request to run", "(3.1) (71): Request to run", "(4.0) (710): Request to run"]
    (tmp_path / "ShadowLog").write_text("".join(f"12/27/26 13:45:37 {line}\n" for line in lines))
    assert [points.job_of_pid(str(tmp_path / "ShadowLog"), pid) for pid in (71, 7)] == ["3.1", None]
