"""Status 1 says that HTCondor failed, so nothing that goes wrong in a command may give it."""

import os
import subprocess
import sys

import pytest

from tests.command import COMMAND, ROOT


@pytest.mark.parametrize("words", ["list", "--help", "--version", "run baseline --dry-run"])
@pytest.mark.parametrize("redirection", [">/dev/full", ">&-", ">/dev/full 2>&1", ""])
def test_standard_output_is_gone(words, redirection):
    reading, writing = os.pipe()
    os.close(reading)
    command = ["sh", "-c", f'exec "$@" {redirection}', "sh", *COMMAND, *words.split()]
    done = subprocess.run(command, cwd=ROOT, stdout=writing, stderr=subprocess.PIPE, text=True, check=False)
    os.close(writing)
    assert done.returncode == 3, done.stderr
    assert done.stderr.count("\n") == ("2>&1" not in redirection)


@pytest.mark.parametrize(
    ("deed", "message"),
    [
        ("{}['key']", "KeyError: 'key', in broken"),
        ("sys.exit(1)", "SystemExit: 1"),
        ("input()", "EOFError"),
        ("raise BrokenPipeError(32, 'gone')", "BrokenPipeError"),
        ("raise ValueError('password=hunter22')", "password=[redacted]"),
        ("signal.raise_signal(signal.SIGTERM)", "Interrupted"),
        ("(one := threading.Thread(target=lambda: 1 / 0)).start(); one.join()", "ZeroDivisionError"),
    ],
)
def test_a_bug_in_a_command(deed, message):
    head = "import signal, sys, threading\nfrom chaos.cli import app, main\n"
    source = f"{head}@app.command()\ndef broken(): {deed}\nmain()"
    done = subprocess.run(
        [sys.executable, "-c", source, "broken"],
        cwd=ROOT,
        input="",
        capture_output=True,
        text=True,
        check=False,
    )
    assert (done.returncode, done.stderr.count("\n"), message in done.stderr) == (3, 1, True), done.stderr
