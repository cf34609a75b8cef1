"""What the shell offers for a word. No experiment file is run to find out."""

from pathlib import Path

from chaos.model.shipped import builtin_pools


def _paths(incomplete: str, suffix: str) -> list[str]:
    folder, slash, _ = incomplete.rpartition("/")
    try:
        found = sorted(Path(folder + slash).iterdir())
    except OSError:
        return []
    wanted = (path for path in found if path.suffix == suffix or (incomplete and path.is_dir()))
    return [f"{folder}{slash}{path.name}" for path in wanted]


def _starting(incomplete: str, words: list[str]) -> list[str]:
    return [word for word in dict.fromkeys(words) if word.startswith(incomplete)]


def experiments(incomplete: str) -> list[str]:
    from chaos.engine.discovery import known_experiments

    names = list(known_experiments())
    groups = [name.rpartition("/")[0] for name in names if "/" in name]
    return _starting(incomplete, ["all", *names, *groups]) or _starting(incomplete, _paths(incomplete, ".py"))


def pools(incomplete: str) -> list[str]:
    names = [*builtin_pools(), *(path.stem for path in Path("pools").glob("*.toml"))]
    return _starting(incomplete, names) or _starting(incomplete, _paths(incomplete, ".toml"))
