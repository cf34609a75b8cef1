"""WinRM, and SSH to Windows: the real client libraries against the stand-in."""

import base64
import socket
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest

from chaos.model.errors import InputError, PoolError
from chaos.transports.base import NotStarted, Refused, Result, Unknown
from chaos.transports.windows_line import command_line, powershell
from chaos.transports.winrm import WinRmSettings, WinRmTransport
from tests.hosts.windows.standin.client import stand_in
from tests.hosts.windows.standin.shell import NO_STAND_INS
from tests.hosts.windows.waiting import eventually

either = pytest.mark.parametrize("kind", ["winrm", "ssh"])


@either
def test_arguments_that_a_shell_would_interpret_arrive_as_text(windows, kind):
    words = ["a b", '"', "%PATH%", "$x & y", "é"]
    argv = ["/bin/sh", "-c", 'printf "%s\\n" "$@"; exit 7', "sh", *words]
    assert not set(command_line("win1", argv, None)) & set("\"'%$&^|<>`;")
    result = windows.transport(kind).run(argv, timeout=30)
    assert (result.status, result.text.splitlines()) == (7, words)


@either
def test_a_wrong_password_is_one_message_without_the_password(windows, kind):
    with pytest.raises(Refused, match="rejected the login as Administrator") as caught:
        windows.host(kind, password="not-the-password").processes()
    assert "not-the-password" not in str(caught.value)
    assert windows.winrm.password not in repr(windows.winrm) + repr(windows.ssh)


@either
def test_a_hung_or_absent_host_is_not_started(windows, kind):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        transport = windows.transport(kind, port=silent.getsockname()[1])
        with pytest.raises(NotStarted, match=r"no answer.* within 0.5 s"):
            transport.run(["whoami"], timeout=0.5)
    with pytest.raises(NotStarted, match="Connection refused"):
        transport.run(["whoami"], timeout=30)


def test_a_hung_command_is_unknown_and_its_shell_is_closed(windows, machine):
    with pytest.raises(Unknown, match="no answer within 2 s"):
        windows.transport().run(powershell("Start-Sleep 600"), timeout=2)
    assert eventually(lambda: not any(machine.path("shells").iterdir()))


@pytest.mark.matrix
def test_threads_share_a_transport(windows):
    transport = windows.transport()
    with ThreadPoolExecutor() as threads:
        results = threads.map(lambda n: transport.run(powershell(f"exit {n}"), timeout=60), range(3))
        assert list(results) == [Result(0), Result(1), Result(2)]


def test_https_needs_a_certificate_that_can_be_verified(tmp_path):
    pem = tmp_path / "host.pem"
    request = (
        "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=standin -addext subjectAltName=IP:127.0.0.1"
    )
    pem.write_bytes(
        subprocess.run([*request.split(), "-keyout", "-"], check=True, capture_output=True).stdout
    )
    with stand_in("--certificate", pem) as windows:
        with pytest.raises(Refused, match=r"certificate .* can't be verified"):
            windows.host(https=True).boot_time()
        assert windows.host(https=True, ca_file=pem).boot_time() == 1_700_000_000


def test_nothing_runs_without_the_stand_ins(windows, machine, host):
    machine.put("overrides.ps1", "throw 'broken'")
    with pytest.raises(Unknown, match=f"status {NO_STAND_INS} and no answer to write"):
        host.call("write", {"path": r"C:\file", "data": base64.b64encode(b"x").decode(), "mode": 0o644})
    assert not machine.path(r"C:\file").exists()


def test_powershell_runs_unprivileged(host):
    assert int(host.run(["id", "-u"]).text) != 0


def test_bad_settings_and_long_lines_are_refused_at_once():
    with pytest.raises(InputError, match="needs a user and a password"):
        WinRmTransport("win1", WinRmSettings("127.0.0.1", "Administrator"))
    with pytest.raises(PoolError, match="8191"):
        command_line("win1", ["echo", "x" * 8200], None)
    assert WinRmSettings("::1", https=True).endpoint == "https://[::1]:5986/wsman"
