"""Both reports in Chromium."""

import shutil
from xml.etree import ElementTree

import pytest

from tests.report.html.hostile import MARKUP, SECRET, SPELT, run_before_and_after
from tests.support.project import Project

PAGES = ["pytest.html", "report.html"]
OFFLINE = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]
IN_BOTH = [
    *("question", "agent", "model", "says", "old_answer", "new_answer", "tool", "argument"),
    *("value", "result_key", "result", "error", "invented", "not_json", "statement", "reasoning"),
]
ONLY_IN_THE_REPORT = ["message", "prompt", "description_True", "optional", "enum"]

# The lowest contrast of any text of ours with the nearest background behind it, as WCAG counts it.
LOWEST_CONTRAST = """() => {
  const parts = colour => colour.match(/[\\d.]+/g).map(Number);
  const light = colour => parts(colour).slice(0, 3).map(part => part / 255)
    .map(c => c <= 0.04045 ? c / 12.92 : ((c + 0.055) / 1.055) ** 2.4)
    .reduce((sum, c, index) => sum + c * [0.2126, 0.7152, 0.0722][index], 0.05);
  const behind = element => {
    const colour = getComputedStyle(element).backgroundColor;
    return parts(colour)[3] === 0 ? behind(element.parentElement) : colour;
  };
  const ratios = [...document.querySelectorAll(".agenttrace *")]
    .filter(e => [...e.childNodes].some(node => node.nodeType === 3 && node.data.trim()))
    .map(e => light(getComputedStyle(e).color) / light(behind(e)));
  return Math.min(...ratios.map(ratio => Math.max(ratio, 1 / ratio)));
}"""


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("hostile"))
    run_before_and_after(project)
    assert project.command("report", "-o", "report.html").ret == 0
    return project.path


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("chromium is not on PATH")
    with pytest.importorskip("playwright.sync_api").sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=OFFLINE)


@pytest.fixture
def visit(browser, folder):
    page = browser.new_page(offline=True)
    requests, errors = [], []
    page.on("request", lambda request: requests.append(request.url))
    page.on("pageerror", lambda error: errors.append(error))

    def visit(name):
        page.goto((folder / name).as_uri())
        return page

    yield visit
    assert page.evaluate("window.hacked") is None
    assert (len(requests), errors) == (1, [])
    page.close()


@pytest.mark.parametrize("name", PAGES)
def test_every_field_stays_legible_text_in_light_and_dark(visit, name):
    page = visit(name)
    page.evaluate("document.querySelectorAll('details').forEach(one => one.open = true)")

    text = page.locator(".agenttrace").first.inner_text().replace('\\"', '"')
    fields = IN_BOTH + ONLY_IN_THE_REPORT * (name == "report.html")
    assert [field for field in fields if f"{field}:{MARKUP}{SPELT}" not in text] == []
    assert text.replace("\n", "").replace("\t", "").isprintable()
    assert f"test_breaks[id:{MARKUP}]" in page.inner_text("body")
    assert page.locator("img[onerror]").count() == 0
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
    backgrounds = set()
    for scheme in ("light", "dark"):
        page.emulate_media(color_scheme=scheme)
        assert page.evaluate(LOWEST_CONTRAST) >= 4.5
        panel = page.locator(".panel").first
        backgrounds.add(panel.evaluate("panel => getComputedStyle(panel).backgroundColor"))
    assert len(backgrounds) == 2


def test_pytest_html_has_a_diff_a_timeline_and_calls_that_open(visit):
    page = visit("pytest.html")
    failed = page.locator("tbody.failed")

    old, new = (side.bounding_box() for side in failed.locator(".side.changed.call").all())
    assert (old["y"], old["x"] + old["width"]) == (new["y"], pytest.approx(new["x"]))
    assert "limit: int → str" in failed.locator(".notes").first.inner_text()
    bars = failed.locator(".timeline i.round, .timeline i.call").all()
    starts = [bar.bounding_box()["x"] for bar in bars]
    assert len(starts) == 4
    assert starts == sorted(starts) != starts[::-1]
    arguments = failed.locator(".tree .call dd").first
    assert not arguments.is_visible()
    failed.locator(".tree .call summary").first.click()
    assert '"limit": "10"' in arguments.inner_text()

    # The passing test's run has replaced its baseline, and its row starts closed.
    assert page.locator("agenttrace-panel").count() == 2
    passed = page.locator("tbody.passed", has_text="test_passes")
    assert passed.locator(".panel").count() == 0
    passed.locator(".col-result").click()
    assert passed.locator(".summary-line").inner_text() == "Calls: 1 changed, 1 added."


def test_the_report_has_changes_then_coverage_then_trends_and_fits_a_phone(visit):
    page = visit("report.html")

    assert page.locator("h2").all_inner_texts() == ["Changed behaviour", "Coverage", "Trends"]
    badges = page.locator("#changes > .group > summary .badge")
    assert badges.all_inner_texts() == ["passed → failed", "passed in both"]
    assert f"on branch:{MARKUP}" in page.title()
    dots = page.locator(".plot", has_text="Failed tests").locator("circle").all()
    assert [dot.text_content()[11:] for dot in dots] == ["aaaaaaa: 0", "bbbbbbb: 1"]
    assert dots[0].bounding_box()["y"] > dots[1].bounding_box()["y"]
    page.set_viewport_size({"width": 390, "height": 800})
    assert page.evaluate("document.documentElement.scrollWidth") == 390


@pytest.mark.parametrize("name", [*PAGES, "junit.xml"])
def test_no_report_holds_a_secret(folder, name):
    assert SECRET not in (folder / name).read_text(encoding="utf-8")


def test_junit_xml_gets_the_diff_and_the_verdicts_as_text(folder):
    text = ElementTree.parse(folder / "junit.xml").find(".//failure").text

    for part in ("Trace against the last passing run", "int → str", f"reasoning:{MARKUP}{SPELT}"):
        assert part in text
