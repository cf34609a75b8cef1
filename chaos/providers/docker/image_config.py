"""Takes out of an image's configuration what would make another pool than the pool file describes."""

import re

from chaos.transports.docker import DockerTransport

_OF_ANY_FILE = r"CCB_ADDRESS|PRIVATE_NETWORK_NAME|SLOT\d+(?:_\d+)?_USER|NOBODY_SLOT_USER"
# The timers in any other file are the site's own, and `timers = "stock"` keeps them.
_MINICONDOR = "00-minicondor"
_TIMERS = r"\w+_(?:INTERVAL|DELAY)"


def without_foreign(path: str, text: str) -> tuple[str, list[str]]:
    """The file's text, and the names that it no longer sets."""
    names = f"{_OF_ANY_FILE}|{_TIMERS}" if path.endswith(f"/{_MINICONDOR}") else _OF_ANY_FILE
    setting = re.compile(rf"^[ \t]*((?:\w+\.)?(?:{names}))[ \t]*=(?:.*\\\r?\n)*.*", re.I | re.M)
    # The other lines keep their numbers.
    kept = setting.sub(lambda found: re.sub(r"(?m)^(.*?)\\?\r?$", r"# \1", found[0]), text)
    return kept, [name.upper() for name in setting.findall(text)]


def neutral_files(shell: DockerTransport) -> tuple[dict[str, bytes], list[str]]:
    """The files to put in place of the image's, and the names that they leave out."""
    listed = shell.run(["condor_config_val", "-config"], timeout=120).text
    files, names = {}, []
    for path in re.findall(r"(?m)^\s+(/.*[^|\s])\s*$", listed):
        text = shell.run(["cat", path], timeout=60).stdout.decode(errors="surrogateescape")
        kept, dropped = without_foreign(path, text)
        if dropped:
            files[path] = kept.encode(errors="surrogateescape")
            names += dropped
    return files, list(dict.fromkeys(re.sub(r"SLOT\d+(_\d+)?_", "SLOTn_", name) for name in names))
