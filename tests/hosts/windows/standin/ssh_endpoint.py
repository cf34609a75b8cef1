"""Plays Windows OpenSSH: password logins, and commands with no terminal."""

import logging
import socketserver
import threading
from contextlib import suppress

import paramiko

from .machine import USER
from .shell import end

logging.getLogger("paramiko").addHandler(logging.NullHandler())


class SshEndpoint(socketserver.ThreadingTCPServer):
    daemon_threads = allow_reuse_address = True

    def __init__(self, address, shell, password):
        super().__init__(address, None)
        self.key = paramiko.ECDSAKey.generate()
        self.shell = shell
        self.password = password

    def verify_request(self, request, client_address):
        return self.shell.is_up

    def finish_request(self, request, client_address):
        with paramiko.Transport(request) as transport, suppress(paramiko.SSHException, EOFError, OSError):
            transport.add_server_key(self.key)
            transport.start_server(server=_Login(self))
            transport.join()


class _Login(paramiko.ServerInterface):
    def __init__(self, endpoint):
        self._endpoint = endpoint

    def check_auth_password(self, username, password):
        right = (username, password) == (USER, self._endpoint.password)
        return paramiko.AUTH_SUCCESSFUL if right else paramiko.AUTH_FAILED

    def check_channel_request(self, kind, chanid):
        return paramiko.OPEN_SUCCEEDED if kind == "session" else paramiko.OPEN_FAILED_UNKNOWN_CHANNEL_TYPE

    def check_channel_exec_request(self, channel, command):
        _spawn(_attend, channel, self._endpoint.shell.start(command.decode()))
        return True


def _spawn(work, *arguments):
    def attempt():
        with suppress(OSError, EOFError):
            work(*arguments)

    thread = threading.Thread(target=attempt, daemon=True)
    thread.start()
    return thread


def _copy(read, write):
    while data := read(1 << 16):
        write(data)


def _feed(channel, child):
    with child.stdin:
        _copy(channel.recv, child.stdin.write)


def _attend(channel, child):
    try:
        _spawn(_feed, channel, child)
        errors = _spawn(_copy, child.stderr.read1, channel.sendall_stderr)
        _copy(child.stdout.read1, channel.sendall)
        errors.join()
        channel.send_exit_status(child.wait() & 0xFF)
        channel.close()
    finally:
        end(child)
