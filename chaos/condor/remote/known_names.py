"""Prints those of its arguments that HTCondor's programs hold as a string.

The table of defaults isn't enough: many settings that HTCondor reads have no default.
"""

import glob
import os
import shutil
import sys


def programs() -> bytes:
    root = os.path.dirname(os.path.dirname(os.path.realpath(shutil.which("condor_master") or "")))
    patterns = (
        "*bin/condor_*",
        "libexec/condor/*",
        "libexec/condor_*",
        "lib*/libcondor*",
        "lib*/*/libcondor*",
    )
    contents = []
    for path in {os.path.realpath(p) for pattern in patterns for p in glob.glob(os.path.join(root, pattern))}:
        if os.path.isfile(path):
            with open(path, "rb") as file:
                # Scripts are left out, since condor_upgrade_check names the very settings that are gone.
                contents.append(file.read() if file.read(4) == b"\x7fELF" else b"")
    return b"".join(contents).upper()


if __name__ == "__main__":
    text = programs()
    print("\n".join(name for name in sys.argv[1:] if name.encode() + b"\0" in text))
