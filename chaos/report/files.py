"""Writes the reports that go beside `result.json`."""

from pathlib import Path

from chaos.model.errors import ChaosError
from chaos.model.results import RunResult
from chaos.report.junit import run_document
from chaos.report.page import run_page

JUNIT_FILE = "junit.xml"
PAGE_FILE = "report.html"
SUMMARY_FILE = "summary.md"


def put(path: Path, data: bytes) -> None:
    """In one step, so that a CI server never reads half a file."""
    draft = path.with_name(f".{path.name}")
    try:
        draft.write_bytes(data)
        draft.replace(path)
    except OSError as error:
        raise ChaosError(f"{path}: can't be written: {error.strerror}.") from None


def write_reports(folder: Path, result: RunResult) -> None:
    """`junit.xml` and `report.html`, from the result and whatever evidence the folder holds."""
    put(folder / JUNIT_FILE, run_document(result))
    put(folder / PAGE_FILE, run_page(folder, result))
