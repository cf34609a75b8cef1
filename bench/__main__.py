"""Measures the parts that are named, or all. Exits 1 if a target is missed."""

import sys

from bench import busy, cost, fidelity, jumping, logs, pools, soak

PARTS = {
    "clock": pools.clock,
    "jump": jumping.measure,
    "fidelity": fidelity.measure,
    "busy": busy.measure,
    "cost": cost.case,
    "logs": logs.measure,
    "scale": pools.scale,
    "suite": cost.suite,
    "soak": soak.measure,
}

if unknown := set(sys.argv[1:]) - PARTS.keys():
    sys.exit(f"There is no part {unknown.pop()}. Choose from: {', '.join(PARTS)}.")
missed = False
for part in sys.argv[1:] or PARTS:
    for what, measured, target, met in PARTS[part]():
        verdict = "MISSED" if not met else "met" if target else ""
        print(f"{what:<58} {measured:<26} {target:<10} {verdict}".rstrip(), flush=True)
        missed |= not met
sys.exit(missed)
