import time

import pytest

from chaos.logs import stamps
from chaos.logs.time_format import own_format, restamped
from tests.logs import written as w

FORMATS = [
    "%d/%m/%y %H:%M:%S ",
    '"%d.%m.%Y %T "',
    "%F %T ",
    "%a %b %e %H:%M:%S %Y ",
    "%d/%m %H:%M:%S",
    "[%Y%m%d-%H%M%S] ",
]


@pytest.mark.parametrize("setting", FORMATS)
@pytest.mark.parametrize("size", [7, 4096])
def test_a_sites_own_timestamps_read_as_stock_ones(setting, size):
    moments = [w.START + days * 86400 for days in (0, 11, 14)]
    data = "".join(
        f"{time.strftime(setting.strip(chr(34)), time.gmtime(one))}(pid:3) said\nno time\n" for one in moments
    ).encode()
    pieces = (data[at : at + size] for at in range(0, len(data), size))
    lines = b"".join(restamped(pieces, own_format(setting))).splitlines()
    assert [stamps.parse(line).universal(0, w.START) for line in lines[::2]] == moments
    assert [line.endswith(b" (pid:3) said") for line in lines[::2]] == [True] * 3
    assert lines[1::2] == [b"no time"] * 3


@pytest.mark.parametrize("setting", ["", '"%m/%d/%y %H:%M:%S "', "%D %T", "%H:%M:%S", "%s"])
def test_stock_and_dateless_formats_are_left_alone(setting):
    assert own_format(setting) is None
