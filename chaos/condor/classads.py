"""Text as ClassAd syntax."""

_ESCAPES = {ord('"'): '\\"', ord("\\"): "\\\\"} | {code: f"\\{code:03o}" for code in range(1, 32)}


def quote(text: str) -> str:
    """A string literal."""
    return f'"{text.translate(_ESCAPES)}"'


def batch_name(tag: str) -> str:
    """Marks a user's own DAG as ours: DAGMan hands its batch name down to every node and nested DAG."""
    return f"chaos-{tag}"
