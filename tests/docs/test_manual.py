"""The manual is true: its references are current, its links lead somewhere, and its examples run."""

import re
import runpy
import shlex
import subprocess
import sys
import tomllib

import pytest
import typer.main
from markdown_it import MarkdownIt

from chaos.cli import app
from tests.command import ROOT, run

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]


def tokens(page):
    return MarkdownIt().enable("table").parse(page.read_text())


def examples(language):
    return [
        pytest.param(token.content, id=f"{page.stem}:{token.map[0] + 1}")
        for page in PAGES
        for token in tokens(page)
        if token.type == "fence" and token.info == language
    ]


def test_the_references_are_what_the_source_gives():
    pages = runpy.run_path(str(ROOT / "docs/generate.py"))["pages"]()
    assert [path.name for path, text in pages.items() if path.read_text() != text] == [], "Run: make docs"


def anchors(page):
    titles = re.findall(r"(?m)^#+ (.*)", page.read_text())
    return {re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_each_link_leads_somewhere(page):
    links = (
        child.attrs.get("href") or child.attrs.get("src")
        for token in tokens(page)
        for child in token.children or ()
    )
    broken = []
    for link in (link for link in links if link and "://" not in link):
        file, _, anchor = link.partition("#")
        target = page.parent / file if file else page
        if not target.exists() or (anchor and anchor not in anchors(target)):
            broken.append(link)
    assert broken == []


def test_each_page_is_in_the_readme_and_each_that_the_source_names_exists():
    readme = (ROOT / "README.md").read_text()
    assert [page.name for page in PAGES[1:] if f"({page.relative_to(ROOT).as_posix()})" not in readme] == []
    files = (
        path for folder in ("chaos", "experiments", "pools", "bench") for path in (ROOT / folder).rglob("*.*")
    )
    text = "".join(path.read_text() for path in files if path.suffix in (".py", ".toml", ".html", ".txt"))
    assert {name for name in re.findall(r"docs/[\w/-]+\.md", text) if not (ROOT / name).exists()} == set()


@pytest.mark.parametrize("source", examples("python"))
def test_each_python_example_loads(source, tmp_path, monkeypatch):
    """An experiment checks its own values. The users' files that one names are made for it."""
    monkeypatch.chdir(tmp_path)
    for name in re.findall(r'"([\w/]+\.sub)"', source):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text("executable = /bin/true\nqueue\n")
    for name in re.findall(r'"([\w/]+\.dag)"', source):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text("JOB a {\nexecutable = /bin/true\n}\n")
    (path := tmp_path / "example.py").write_text(source)
    assert any(not name.startswith("__") for name in runpy.run_path(str(path)))


@pytest.mark.parametrize("text", examples("toml"))
def test_each_toml_example_parses(text):
    assert tomllib.loads(text)


@pytest.mark.parametrize("script", examples("sh"))
def test_each_command_line_is_one_that_the_harness_takes(script):
    commands = typer.main.get_command(app).commands
    for line in script.replace("\\\n", " ").splitlines():
        words = shlex.split(line, comments=True)
        if words[:1] in (["htcondor-chaos"], [".venv/bin/htcondor-chaos"]):
            known = {flag for one in commands[words[1]].params for flag in (*one.opts, *one.secondary_opts)}
            own = words[: words.index("--")] if "--" in words else words
            assert {word for word in own if re.match(r"--?[a-z]", word)} <= known, line
        elif words[:1] == ["make"]:
            assert re.search(rf"(?m)^{words[1]}:", (ROOT / "Makefile").read_text()), line


@pytest.mark.pool
@pytest.mark.matrix
@pytest.mark.xdist_group("heal")
def test_the_tutorial_word_for_word(tmp_path):
    said = ""
    for token in (token for token in tokens(ROOT / "docs/tutorial.md") if token.type == "fence"):
        if token.info == "python":
            (tmp_path / "lost_shadow.py").write_text(token.content)
        for line in token.content.splitlines() if token.info == "text" else ():
            assert line in said
        for line in token.content.splitlines() if token.info == "sh" else ():
            if line.startswith("htcondor-chaos "):
                command = [sys.executable, "-m", "chaos", *shlex.split(line, comments=True)[1:]]
                done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False)
                assert done.returncode == line.endswith("# exits 1"), done.stdout + done.stderr
                said = done.stdout


@pytest.mark.pool
@pytest.mark.matrix
@pytest.mark.parametrize(
    "page", ["how-to/write-an-experiment", "how-to/add-your-own-checks", "background/architecture"]
)
def test_the_example_experiments_pass(page, tmp_path):
    fences = (token.content for token in tokens(ROOT / f"docs/{page}.md") if token.info == "python")
    for number, source in enumerate(source for source in fences if "experiment = " in source):
        (path := tmp_path / f"example{number}.py").write_text(source)
        ran = run(tmp_path / f"run{number}", path)
        assert ran.status == 0, ran.output
