"""The SSH transport against a real sshd, and the contract that it shares with the local one."""

import codecs
import os
import random
import signal
import socket
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing

import pytest

from chaos.model.errors import InputError, Unsupported
from chaos.transports.base import NotStarted, Refused, Result, Unknown
from chaos.transports.local import LocalSettings, LocalTransport
from chaos.transports.ssh import SshSettings, SshTransport
from chaos.transports.ssh_route import route
from tests.needs import require
from tests.transports.sshd import make_key, running_sshd


@pytest.fixture(scope="module")
def sshd():
    with running_sshd() as running:
        yield running


@pytest.fixture
def connect(sshd):
    with ExitStack() as stack:
        yield lambda **changes: stack.enter_context(closing(SshTransport("ep1", sshd.settings(**changes))))


@pytest.fixture(params=["ssh", "local"])
def transport(request):
    if request.param == "local":
        return LocalTransport("ep1", LocalSettings(sudo=False))
    return request.getfixturevalue("connect")()


def who(transport, user=None):
    return transport.run(["id", "-un"], timeout=30, user=user).text.strip()


def test_arguments_stay_text_and_login_chatter_is_dropped(transport):
    words = ["", "a b", "$(id)", "'\"", "*", "é\n;"]
    result = transport.run(["sh", "-c", 'printf "%s\\0" "$@"; echo no >&2; exit 7', "sh", *words], timeout=30)
    assert result == Result(7, "".join(f"{word}\0" for word in words).encode(), b"no\n")


def test_more_than_a_window_flows_on_all_three_streams(transport):
    data = random.Random(1).randbytes(3 << 20)
    result = transport.run(["sh", "-c", "head -c 3000000 /dev/zero >&2; cat"], stdin=data, timeout=60)
    assert (result.stdout == data, len(result.stderr)) == (True, 3_000_000)


def test_signals_missing_programs_and_unread_input_all_give_a_status(transport):
    commands = (["sh", "-c", "kill -9 $$"], ["no-such-program"], ["true"])
    assert [transport.run(argv, stdin=bytes(3 << 20), timeout=30).status for argv in commands] == [
        137,
        127,
        0,
    ]


def test_a_command_past_its_deadline_is_unknown(transport):
    who(transport)
    with pytest.raises(Unknown, match="didn't end within 2 s"):
        transport.run(["sh", "-c", "while echo .; do sleep 0.1; done"], timeout=2)
    assert transport.run(["true"], timeout=30).status == 0


def test_a_channel_outlasts_silence_and_tells_of_its_end(transport):
    channel = transport.open(["sh", "-c", "read -r line; echo $line"], timeout=30)
    with pytest.raises(TimeoutError):
        channel.receive(timeout=0.05)
    channel.send(b"hello\n", timeout=30)
    assert [channel.receive(timeout=30), channel.receive(timeout=30)] == [b"hello\n", b""]
    channel.close()
    channel.close()


def test_more_threads_than_sessions_share_one_transport(transport):
    with ThreadPoolExecutor(12) as threads:
        results = threads.map(
            lambda n: transport.run(["sh", "-c", f"sleep 0.2; exit {n}"], timeout=60), range(12)
        )
        assert [result.status for result in results] == list(range(12))


def test_root_changes_account_without_sudo():
    require(os.geteuid() == 0, "only root can change account without sudo")
    assert who(LocalTransport("ep1"), "nobody") == "nobody"


def test_sudo_is_used_for_any_account_but_the_login(connect):
    accounts = [who(connect(), user) for user in (None, "chaos-free", "chaos-plain")]
    assert accounts == ["root", "chaos-free", "chaos-plain"]
    assert who(connect(sudo=False)) == "chaos-free"
    with pytest.raises(Unsupported, match="without sudo"):
        who(connect(sudo=False), "root")


@pytest.mark.parametrize("user", ["chaos-free", "chaos-asked"])
def test_the_sudo_password_never_reaches_the_command(connect, sshd, user):
    result = connect(user=user, sudo_password=sshd.password).run(["cat"], stdin=b"data", timeout=30)
    assert (result.status, result.stdout, result.stderr.strip()) == (0, b"data", b"")


@pytest.mark.parametrize(
    ("password", "message"), [(None, "password is required"), ("wrong", "sudo rejected the password")]
)
def test_a_refusal_by_sudo_is_not_the_commands_status(connect, password, message):
    with pytest.raises(Refused, match=message):
        who(connect(user="chaos-asked", sudo_password=password))


def test_password_and_passphrase_log_in(connect, sshd):
    assert who(connect(key_file=None, password=sshd.password)) == "root"
    assert who(connect(key_file=sshd.folder / "locked", passphrase="open sesame")) == "root"
    assert "secret" not in repr(sshd.settings(password="secret", passphrase="secret", sudo_password="secret"))


def test_the_agent_logs_in(connect, sshd, monkeypatch, tmp_path):
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("SSH_AUTH_SOCK", str(sshd.folder / "agent"))
    with subprocess.Popen(["ssh-agent", "-D", "-a", sshd.folder / "agent"], stdout=subprocess.PIPE) as agent:
        try:
            agent.stdout.readline()
            subprocess.run(["ssh-add", "-q", sshd.folder / "key"], check=True)
            assert who(connect(key_file=None, agent=True)) == "root"
        finally:
            agent.terminate()


def test_wrong_credentials_are_refused(connect, sshd, tmp_path):
    make_key(tmp_path / "other")
    for wrong in (
        {"key_file": None, "password": "not-the-password"},
        {"key_file": tmp_path / "other"},
        {"key_file": sshd.folder / "locked", "passphrase": "not-the-password"},
    ):
        with pytest.raises(Refused, match="rejected the login as chaos-free") as caught:
            who(connect(**wrong))
        assert "not-the-password" not in str(caught.value)


def test_a_rejected_login_is_not_repeated_for_every_call(connect, sshd):
    def failures():
        return (sshd.folder / "log").read_text().count("Failed password")

    transport, before = connect(key_file=None, password="wrong"), failures()
    for _ in range(3):
        with pytest.raises(Refused):
            who(transport)
    assert failures() == before + 1


def test_unknown_changed_and_revoked_host_keys_are_refused(connect, sshd, tmp_path):
    known, name = tmp_path / "known_hosts", f"[127.0.0.1]:{sshd.port}"
    for text, message in (
        ("", "is unknown"),
        (f"{name} {make_key(tmp_path / 'other')}", "has changed"),
        (f"{name} {sshd.host_key}@revoked * {sshd.host_key}", "is unknown"),
    ):
        known.write_text(text)
        with pytest.raises(Refused, match=f"host key of .* {message}"):
            who(connect(known_hosts=known))


def test_known_hosts_may_be_hashed_and_hold_other_lines(connect, sshd, tmp_path):
    known = tmp_path / "known_hosts"
    known.write_text((sshd.folder / "known_hosts").read_text())
    subprocess.run(["ssh-keygen", "-H", "-f", known], check=True, capture_output=True)
    text = f"@cert-authority * {sshd.host_key}|1|broken line here\n{known.read_text()}"
    known.write_bytes(codecs.BOM_UTF8 + text.replace("\n", "\r\n").encode())
    assert who(connect(known_hosts=known)) == "root"


def test_ssh_config_names_the_host_and_its_jump_host(connect, sshd, tmp_path):
    config = tmp_path / "config"
    config.write_text(
        "Host ep\n ProxyJump chaos-plain@Gate\n User chaos-asked\n"
        f"Host ep Gate\n HostName 127.0.0.1\n Port {sshd.port}\n IdentityFile {sshd.folder}/key\n"
        f" UserKnownHostsFile {sshd.folder}/known_hosts\n",
        encoding="utf-16",
    )
    unset = dict.fromkeys(("port", "user", "key_file", "known_hosts"))
    assert who(connect(host="ep", config_file=config, sudo=False, **unset)) == "chaos-asked"
    assert "Accepted publickey for chaos-plain" in (sshd.folder / "log").read_text()


def test_ssh_config_includes_apply_where_they_stand(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    (folder := tmp_path / ".ssh/conf d").mkdir(parents=True)
    (folder / "1").write_text("Host ep\n HostName 127.0.0.2\nHost other\n User wrong\n")
    (folder.parent / "elsewhere").write_text("Host *\n Port 1\n")
    (folder.parent / "inner").write_text("Port 2\n")
    (folder.parent / "config").write_text(
        'Include "conf d/*" absent\nUser admin\nHost other\n Include elsewhere\n'
        "Host e?\n include=~/.ssh/inner\n"
    )
    (hop,) = route(SshSettings("ep"))
    assert (hop.address, hop.user, hop.port) == ("127.0.0.2", "admin", 2)
    (folder.parent / "inner").write_text("Include config\n")
    with pytest.raises(InputError, match="loop"):
        route(SshSettings("ep"))


def test_bad_settings_are_input_errors(connect, tmp_path):
    (tmp_path / "loop").write_text("Host *\n ProxyJump 127.0.0.1\n")
    for bad in (
        {"key_file": tmp_path / "none"},
        {"config_file": tmp_path / "loop"},
        {"jump": "a:b"},
        {"port": -1},
    ):
        with pytest.raises(InputError):
            connect(**bad)


def test_a_silent_or_closed_port_is_not_started(connect):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        transport = connect(port=silent.getsockname()[1])
        with pytest.raises(NotStarted, match=r"no answer over SSH .* within 0.3 s"):
            transport.run(["true"], timeout=0.3)
    with pytest.raises(NotStarted, match="Connection refused"):
        who(transport)


def test_a_connection_that_hangs_or_dies_is_replaced(connect, sshd):
    transport = connect()
    who(transport)
    sshd.signal_connections(signal.SIGSTOP)
    with pytest.raises(NotStarted, match="no answer"):
        transport.run(["true"], timeout=0.3)
    assert who(transport) == "root"
    sshd.signal_connections(signal.SIGKILL)
    assert who(transport) == "root"


def test_a_connection_lost_under_a_command_is_unknown(connect):
    # The command's shell is the child of the sshd process that serves this very connection.
    cut = 'kill -9 $(cut -d" " -f4 /proc/$PPID/stat)'
    with pytest.raises(Unknown, match="connection ended"):
        connect(sudo=False).run(["sh", "-c", cut], timeout=30)
