"""reg.exe of the synthetic machine. It knows `unload HKU\\HIVE` and `delete ...\\ProfileList\\KEY /f`."""

import json
import sys
from pathlib import Path

if __name__ == "__main__":
    file, verb, name = Path("machine.json"), sys.argv[1], sys.argv[2].rpartition("\\")[2]
    state = json.loads(file.read_text(encoding="utf-8-sig"))
    if name not in state["hives" if verb == "unload" else "profile_keys"]:
        sys.exit("ERROR: The system was unable to find the specified registry key or value.")
    if name in state["held_hives"]:
        sys.exit("ERROR: Access is denied.")
    if verb == "unload":
        state["hives"].remove(name)
    else:
        del state["profile_keys"][name]
        state["profiles"].pop(name, None)
    file.write_text(json.dumps(state))
