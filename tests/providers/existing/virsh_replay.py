"""virsh_replay.py HISTORY ARGUMENT...: the real virsh, with the test driver's state kept between calls.

The driver forgets everything when virsh ends, so each call first repeats the changes made so far.
"""

import shlex
import subprocess
import sys
from pathlib import Path

history, options, command = Path(sys.argv[1]), sys.argv[2:5], shlex.join(sys.argv[5:])
earlier = history.read_text().splitlines()
script = "; ".join([*earlier, "echo NOW", command])
result = subprocess.run(["virsh", *options, script], stdout=subprocess.PIPE, text=True, check=False)
print(result.stdout.partition("NOW")[2])
if result.returncode == 0 and sys.argv[5] not in ("domstate", "domifaddr", "dumpxml", "net-dumpxml"):
    history.write_text("\n".join([*earlier, command]))
sys.exit(result.returncode)
