"""Takes the secrets out of a configuration file or a script, and leaves it able to run."""

import re
from collections.abc import Collection

from chaos.logs.secrets import SECRET_NAME, redact_text

MARK = "[redacted]"
_ASSIGNMENT = re.compile(
    r"([\s#]*(?:(?:export|local|readonly)\s+)?([\w.]+)[ \t]*(@?)=[ \t]*)(.*?)(\s*)", re.DOTALL
)
# It says where the secret is, or whether there is one.
_HARMLESS = re.compile(r"""(?i)["']?(|true|false|/[\w./$()-]+/[\w.$()-]+|\$[\w({][\w(){}./ <"$-]*)["']?""")
_NAMES_A_KEY = re.compile(r"(?i)(\w+\.)?SEC_\w+_KEY")
_CREDENTIAL = re.compile(rb"PRIVATE KEY( BLOCK)?-----|\A\s*eyJ[\w-]{8,}\.|\A\s*\S+\s*\Z")
_LOGIN = re.compile(r"""((?<!\S)(?:-u|--user)[ =]["']?[^\s:"']+:)(?!\$)[^\s"']+""")
SECRET_FILE = re.compile(
    r"(?i).*(passw|secret|token|cred|keytab|x509up|netrc|pgpass|\bid_[a-z0-9]+$|key\b|\bkeys\b|\.(pem|p12|pw)$).*"
)


def is_credential(data: bytes) -> bool:
    """A key, a token, or one lone word, which may well be a password."""
    return _CREDENTIAL.search(data) is not None


def _without_secrets(line: str, known: Collection[str]) -> str:
    return _LOGIN.sub(rf"\1{MARK}", redact_text(line, known))


def scrub(text: str, known: Collection[str] = ()) -> tuple[str, list[int]]:
    """Returns the numbers of the lines that it changed, too. No line is added or removed."""
    lines = text.splitlines(keepends=True)
    # A private key is known only across lines.
    masked = redact_text(text).splitlines(keepends=True) if "PRIVATE KEY-----" in text else lines
    clean, block, continued = [], None, False
    for line, mask in zip(lines, masked, strict=True):
        found = _ASSIGNMENT.fullmatch(line)
        if block is not None:
            block = None if line.strip() == f"@{block}" else block
            clean.append(line if block is None else f"{MARK}\n")
        elif continued:
            continued = line.rstrip().endswith("\\")
            clean.append("\n")
        elif not (found and SECRET_NAME.search(found[2])):
            clean.append(_without_secrets(mask, known))
        elif found[3]:
            block = found[4]
            clean.append(line)
        elif _HARMLESS.fullmatch(found[4]) or _NAMES_A_KEY.fullmatch(found[2]):
            clean.append(line)
        else:
            quote = found[4][0] if found[4][0] in "\"'" else ""
            continued = found[4].endswith("\\")
            clean.append(f"{found[1]}{quote}{MARK}{quote}{found[5]}")
    changed = [number for number, pair in enumerate(zip(lines, clean, strict=True), 1) if pair[0] != pair[1]]
    return "".join(clean), changed
