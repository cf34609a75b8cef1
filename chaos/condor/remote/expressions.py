"""Evaluates ClassAd expressions with HTCondor's own library."""

from typing import Optional

from chaos.hosts.remote.serve import operation

try:
    import classad2 as classad
except ImportError:  # 23.0 and older
    import classad


@operation
def number(expression: str) -> Optional[float]:
    try:
        value = classad.ExprTree(expression).eval()
    except Exception:  # each release of the bindings raises its own kind for bad syntax
        return None
    # Undefined and error are enumerations, which an isinstance() would take for numbers.
    return float(value) if type(value) in (int, float) else None
