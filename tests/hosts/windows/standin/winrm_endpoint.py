"""Plays WinRM's remote shell: NTLM, with sealed messages over HTTP or plain ones over HTTPS."""

import base64
import os
import queue
import re
import ssl
import struct
import threading
import uuid
import xml.etree.ElementTree as ET
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import spnego

from .machine import USER
from .shell import end

_LARGEST_ENVELOPE = 153_600
_SHELL = "http://schemas.microsoft.com/wbem/wsman/1/windows/shell"
_SEALED = "application/HTTP-SPNEGO-session-encrypted"
_BOUNDARY = b"--Encrypted Boundary"
_OCTETS = b"\tContent-Type: application/octet-stream\r\n"
_TIMED_OUT, _PIPE_CLOSED = 2150858793, 232


class _Fault(Exception):
    """Its argument is the WSMan code."""


class _Command:
    def __init__(self, child):
        self.child = child
        self._said = queue.Queue()
        self._open = 2
        for name in ("stdout", "stderr"):
            threading.Thread(target=self._drain, args=(name,), daemon=True).start()

    def _drain(self, name):
        while data := getattr(self.child, name).read1(1 << 16):
            self._said.put((name, data))
        self._said.put((name, None))

    def send(self, stream):
        try:
            self.child.stdin.write(base64.b64decode(stream.text or ""))
            self.child.stdin.close() if stream.get("End") == "true" else self.child.stdin.flush()
        except BrokenPipeError:
            raise _Fault(_PIPE_CLOSED) from None

    def receive(self, seconds):
        try:
            name, data = self._said.get(timeout=seconds)
        except queue.Empty:
            raise _Fault(_TIMED_OUT) from None
        if data:
            return f'<r:Stream Name="{name}">{base64.b64encode(data).decode()}</r:Stream>'
        self._open -= 1
        if self._open:
            return ""
        status = f"<r:ExitCode>{self.child.wait()}</r:ExitCode>"
        return f'<r:CommandState State="{_SHELL}/CommandState/Done">{status}</r:CommandState>'


class WinRmEndpoint(ThreadingHTTPServer):
    def __init__(self, address, shell, password, certificate=None):
        super().__init__(address, _Connection)
        self.shell = shell
        self.sealed = certificate is None
        self._commands = {}
        credentials = shell.machine.folder / "ntlm"  # the only way to tell pyspnego of an account
        credentials.touch(0o600)
        credentials.write_text(f":{USER}:{password}\n")
        os.environ["NTLM_USER_FILE"] = str(credentials)
        if certificate:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(certificate)
            self.socket = context.wrap_socket(self.socket, server_side=True)

    def verify_request(self, request, client_address):
        return self.shell.is_up

    def answer(self, message):
        request = ET.fromstring(message)
        try:
            if len(message) > _LARGEST_ENVELOPE:
                raise _Fault(2150858817)
            status, body = 200, self._act(request)
        except _Fault as fault:
            detail = (
                f'<WSManFault xmlns="http://schemas.microsoft.com/wbem/wsman/1/wsmanfault" Code="{fault}"/>'
            )
            status, body = 500, f"<s:Fault><s:Detail>{detail}</s:Detail></s:Fault>"
        return status, (
            f'<s:Envelope xmlns:s="http://www.w3.org/2003/05/soap-envelope" xmlns:r="{_SHELL}"><s:Header>'
            f"<RelatesTo>{request.findtext('.//{*}MessageID')}</RelatesTo></s:Header>"
            f"<s:Body>{body}</s:Body></s:Envelope>"
        ).encode()

    def _act(self, request):
        shell = request.findtext(".//{*}Selector")
        command = self._commands.get(shell)
        match request.findtext(".//{*}Action").rpartition("/")[2]:
            case "Create":
                shell = str(uuid.uuid4())
                self.shell.machine.put(f"shells/{shell}", "")
                return f'<Selector Name="ShellId">{shell}</Selector>'
            case "Command":
                line = f"{request.findtext('.//{*}Command')} {request.findtext('.//{*}Arguments', '')}"
                self._commands[shell] = _Command(self.shell.start(line.strip()))
                return f"<r:CommandId>{uuid.uuid4()}</r:CommandId>"
            case "Send":
                command.send(request.find(".//{*}Stream"))
            case "Receive":
                return command.receive(int(re.sub(r"\D", "", request.findtext(".//{*}OperationTimeout"))))
            case "Delete":
                if self._commands.pop(shell, None):
                    end(command.child)
                self.shell.machine.path(f"shells/{shell}").unlink()
        return ""


class _Connection(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    _ntlm = None

    def log_message(self, *_):
        pass

    def handle(self):
        with suppress(ConnectionError, ssl.SSLError):
            super().handle()

    def do_POST(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        if challenge := self._challenge():
            self._reply(401, b"", {"WWW-Authenticate": challenge})
        elif not body:
            self._reply(200, b"", {})
        elif not self.server.sealed:
            self._reply(*self.server.answer(body), {"Content-Type": "application/soap+xml"})
        else:
            status, answer = self.server.answer(self._unseal(body))
            kind = f'multipart/encrypted;protocol="{_SEALED}";boundary="Encrypted Boundary"'
            self._reply(status, self._seal(answer), {"Content-Type": kind})

    def _challenge(self):
        if offered := self.headers.get("Authorization"):
            if self._ntlm is None or self._ntlm.complete:
                self._ntlm = spnego.server(protocol="ntlm", options=spnego.NegotiateOptions.use_ntlm)
            try:
                if token := self._ntlm.step(base64.b64decode(offered.split()[1])):
                    return f"Negotiate {base64.b64encode(token).decode()}"
            except spnego.exceptions.SpnegoError:
                self._ntlm = None
        return None if self._ntlm and self._ntlm.complete else "Negotiate"

    def _unseal(self, body):
        sealed = body.partition(_OCTETS)[2].removesuffix(_BOUNDARY + b"--\r\n")
        (length,) = struct.unpack("<i", sealed[:4])
        return self._ntlm.unwrap_winrm(sealed[4 : 4 + length], sealed[4 + length :])

    def _seal(self, message):
        signature, data, _ = self._ntlm.wrap_winrm(message)
        original = f"type=application/soap+xml;Length={len(message)}"
        head = f"\r\n\tContent-Type: {_SEALED}\r\n\tOriginalContent: {original}\r\n"
        sealed = struct.pack("<i", len(signature)) + signature + data
        return b"".join([_BOUNDARY, head.encode(), _BOUNDARY, b"\r\n", _OCTETS, sealed, _BOUNDARY, b"--\r\n"])

    def _reply(self, status, body, headers):
        self.send_response(status)
        for name, value in {**headers, "Content-Length": str(len(body))}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)
