"""What must not reach a run's folder, and what must stay as it is."""

import random
from itertools import pairwise

import pytest

from chaos.logs.secrets import redact, redact_data, redact_stream, secrets_of

AT = "03/21/25 10:00:00 "
PLANTED = [
    AT + "(pid:7) About to exec /scratch/run.sh plain PLANTED 'two words'",
    AT + "Using wrapper /site/wrap to exec /scratch/run.sh PLANTED",
    AT + "About to exec Pre script: /scratch/pre.sh PLANTED",
    AT + "Env = HOME=/scratch ODD=PLANTED",
    AT + "Submitting: /usr/bin/condor_submit -a odd=PLANTED node.sub",
    "\tError from slot1@ep: Failed to execute '/x' with arguments PLANTED: (errno=2: 'No such file')",
    '    "HoldReason": "Failed to execute \'/x\' with arguments a PLANTED",',
    'Arguments = "-x \\"y\\" PLANTED"',
    'Environment = "ODD=PLANTED"',
    '    "Args": "PLANTED",',
    '    <a n="Env"><s>ODD=PLANTED</s></a>',
    "arguments\t= -x PLANTED",
    'STARTER_JOB_ENVIRONMENT = "A=1 API_KEY=PLANTED B=2"',
    "AWS_SECRET_ACCESS_KEY=PLANTED",
    "export DB_PASS='a PLANTED'",
    'apikey="a PLANTED"',
    "MY_TOKEN_2 =PLANTED",
    "  client_secret: PLANTED",
    '{"user": "a", "password": "PLANTED"}',
    '"said": "{\\"token\\": \\"PLANTED\\"}"',
    "hook --password PLANTED --verbose",
    "hook --api-key=PLANTED",
    "hook -token PLANTED",
    "Authorization: Basic PLANTED",
    "redis://:PLANTED@127.0.0.1",
    "cloned with ghp_PLANTED0123456789",
    "-----BEGIN RSA PRIVATE KEY-----\nPLANTED+/\nPLANTED==\n-----END RSA PRIVATE KEY-----",
]


@pytest.mark.parametrize("end", ["\n", "\r\n"])
@pytest.mark.parametrize("text", PLANTED)
def test_a_secret_goes_and_the_lines_around_it_stay(text, end):
    data = f"before\n{text}\nafter\n".replace("\n", end).encode()
    clean = redact(data)
    assert b"PLANTED" not in clean
    assert clean.count(end.encode()) == data.count(end.encode())
    assert clean.split()[0] + clean.split()[-1] == b"beforeafter"
    assert redact(clean) == clean


@pytest.mark.parametrize(
    "text",
    [
        AT + "About to exec /scratch/run.sh ",
        AT + "Trying token request to remote host cm for user (default).",
        AT + "AUTHENTICATE:1004:Failed to authenticate using TOKEN",
        AT + "Failed to read token: permission denied",
        "SEC_PASSWORD_FILE = /etc/condor/pool_password",
        "PWD=/scratch PATH=/usr/bin compat=true bypass=never",
        "use --token --verbose",
    ],
)
def test_what_is_no_secret_stays(text):
    assert redact(text.encode()) == text.encode()


def test_the_cause_of_a_failed_start_stays():
    assert redact(PLANTED[5].encode()).endswith(b"with arguments [redacted]: (errno=2: 'No such file')")


@pytest.mark.parametrize("seed", range(20))
def test_where_the_blocks_are_cut_makes_no_difference(seed):
    chance = random.Random(seed)
    data = "\n".join(chance.sample(PLANTED, len(PLANTED))).encode()
    cuts = [0, *sorted(chance.sample(range(len(data)), 60)), len(data)]
    blocks = (data[start:end] for start, end in pairwise(cuts))
    assert b"".join(redact_stream(blocks)) == redact(data)


def test_a_file_with_no_line_end_is_not_held_whole():
    sizes = [len(piece) for piece in redact_stream(b"x" * (1 << 20) for _ in range(12))]
    assert (sum(sizes), max(sizes) <= 5 << 20) == (12 << 20, True)


def test_a_secret_that_a_macro_copied_is_known_by_its_value():
    config = {"DB_PASSWORD": "PLANTED-1", "HOOK_ARGS": "-p PLANTED-1", "A_KEY": "/etc/a.key", "B_KEY": "POOL"}
    assert secrets_of(config) == {"PLANTED-1"}
    assert redact_data(config, secrets_of(config))["HOOK_ARGS"] == "-p [redacted]"
