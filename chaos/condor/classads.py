"""Text as ClassAd syntax."""

import json

try:
    import classad2
except ImportError:  # There is no wheel for this machine, such as a Mac.
    classad2 = None


def quote(text: str) -> str:
    """A string literal. JSON's differ only in how they spell rare control characters."""
    return str(classad2.quote(text)) if classad2 else json.dumps(text, ensure_ascii=False)


def batch_name(tag: str) -> str:
    """Marks a user's own DAG as ours: DAGMan hands its batch name down to every node and nested DAG."""
    return f"chaos-{tag}"
