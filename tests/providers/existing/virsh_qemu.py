"""virsh_qemu.py STATE ARGUMENT...: what libvirt's QEMU driver does and its test driver doesn't.

STATE is a JSON file with the domain's `state`, and how many presses of the power button its guest ignores
(`deaf`). If it names a `journal`, the guest goes off once that says it was shut down from inside.
"""

import json
import sys
from pathlib import Path

file, verb = Path(sys.argv[1]), sys.argv[5]
domain = json.loads(file.read_text())
if "journal" in domain and "shutdown /s" in Path(domain["journal"]).read_text():
    domain["state"] = "shut off"
if verb == "domstate":
    print(domain["state"])
elif verb == "shutdown" and domain.get("deaf"):
    domain["deaf"] -= 1
else:
    changes = {
        ("shut off", "start"): "running",
        ("crashed", "reset"): "paused",
        ("paused", "resume"): "running",
        ("running", "shutdown"): "shut off",
    }
    domain["state"] = changes.get((domain["state"], verb)) or sys.exit("Requested operation is not valid")
file.write_text(json.dumps(domain))
