"""report.html in headless Chromium."""

import re

import pytest

from chaos.report.files import write_reports
from tests.report import made

pytestmark = pytest.mark.xdist_group("chromium")


@pytest.fixture
def report(tmp_path):
    write_reports(tmp_path, made.outage(tmp_path))
    return tmp_path


def test_the_verdict_comes_first_and_then_the_failed_case(visit, report):
    page = visit(report)
    assert page.locator("body").inner_text().startswith("FAIL 1 pass, 1 fail")
    assert page.locator(".case > summary strong").all_inner_texts() == ["trial[vanilla]", "quiet[dag]"]
    assert page.locator("header .command").inner_text() == "htcondor-chaos run all"


def test_bars_and_fault_windows_line_up(visit, report):
    page = visit(report)
    lane = page.locator("[data-node=ep1] .slot > div").first.bounding_box()
    for selector, span in {".lost": (5, 50), ".windows .fault": (20, 70)}.items():
        box = page.locator(f"[data-node=ep1] {selector}").bounding_box()
        edges = [100 * (x - lane["x"]) / lane["width"] for x in (box["x"], box["x"] + box["width"])]
        assert edges == pytest.approx(span, abs=0.5)


def test_a_mark_opens_the_lines_that_prove_its_finding(visit, report):
    page = visit(report)
    assert not page.get_by_text("the line before").is_visible()
    page.locator("[data-node=ep1] a.error").click()
    assert page.get_by_text("the line before").is_visible()
    assert "<script>" in page.locator(".proof").last.inner_text()
    assert (report / page.locator(".excerpt a").last.get_attribute("href")).is_file()


def test_hostile_text_stays_text(visit, report):
    page = visit(report)
    shown = page.locator(".finding .said").first.inner_text()
    assert shown.endswith(made.HOSTILE.replace("\x1b[31m\x01\x00", r"\x1b[31m\x01\x00"))
    assert page.locator("[data-node=ep2] a.error").get_attribute("title").endswith(shown)
    assert (page.locator("script").count(), "owned" in page.title()) == (1, False)


def test_it_reads_without_scripts(visit, report):
    page = visit(report, java_script_enabled=False)
    assert page.locator(".slot .lost").is_visible()
    assert not page.locator(".controls").is_visible()


def luminance(colour):
    parts = [int(part) / 255 for part in re.findall(r"\d+", colour)[:3]]
    linear = [part / 12.92 if part <= 0.04045 else ((part + 0.055) / 1.055) ** 2.4 for part in parts]
    return sum(weight * part for weight, part in zip((0.2126, 0.7152, 0.0722), linear, strict=True))


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_text_has_contrast(visit, report, scheme):
    page = visit(report, color_scheme=scheme)

    def shade(selector, part):
        return luminance(
            page.locator(selector).first.evaluate(f"element => getComputedStyle(element).{part}")
        )

    assert (shade("body", "backgroundColor") > 0.5) == (scheme == "light")
    on_card = [(text, ".case") for text in ("h1", ".verdict", ".quiet", "a[href^='./']")]
    for text, ground in [*on_card, *((one, one) for one in (".badge", ".slot .lost", ".slot .completed"))]:
        darker, lighter = sorted([shade(text, "color"), shade(ground, "backgroundColor")])
        assert (lighter + 0.05) / (darker + 0.05) >= 4.5, text


def test_it_fits_a_phone(visit, report):
    page = visit(report, viewport={"width": 380, "height": 700})
    assert page.evaluate("document.documentElement.scrollWidth") <= 380


def test_one_of_2000_jobs_can_be_found_and_zoomed_to(visit, tmp_path):
    write_reports(tmp_path, made.outage(tmp_path, jobs=2000))
    page = visit(tmp_path)
    assert page.locator("[data-job]").count() == 2001
    assert page.locator(".timeline").bounding_box()["height"] < 500
    assert (tmp_path / "report.html").stat().st_size < 500_000
    page.get_by_label("zoom").fill("5")
    page.get_by_label("Find a job").fill("2.1234")
    box = page.locator(".found").bounding_box()
    assert box["width"] > 40
    assert 0 < box["x"] < page.viewport_size["width"]
    page.locator(".found").click()
    assert "job 2.1234 on ep1 slot1_3: completed" in page.locator("output").inner_text()


def test_cases_can_be_filtered(visit, tmp_path):
    write_reports(tmp_path, made.run(tmp_path, *(made.case(f"trial[{n}]", "pass") for n in range(12))))
    page = visit(tmp_path)
    page.get_by_label("Filter cases").fill("[11]")
    assert page.locator(".case:visible strong").all_inner_texts() == ["trial[11]"]
