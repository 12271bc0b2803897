import shutil

import pytest

from tests.reporting.helpers import GOLD, write_instance, write_run
from traceeval.answering.records import Failure
from traceeval.reporting import report, save

pytestmark = pytest.mark.heavy

MARKUP = "</script><img src=x onerror=\"document.title='run'\"><!-- \u6a21 $x"
QUIET = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]


@pytest.fixture(scope="module")
def address(tmp_path_factory):
    root = tmp_path_factory.mktemp("page")
    keys = [f"python/p{number:03}" for number in range(210)]
    for key in keys:
        write_instance(root / "corpus", key, repository=MARKUP, source=f"# {key}\n{MARKUP}\n")
    right = dict.fromkeys(keys, GOLD)
    wrong = right | {"python/p007": {"main": ["lib.f", MARKUP]}, "python/p008": {"main": ["lib.f"]}}
    runs = [
        write_run(root / "corpus", root / "a", wrong, model=MARKUP, text=MARKUP),
        write_run(root / "corpus", root / "b", right | {"python/p007": Failure.TRUNCATED}, model="second"),
    ]
    save(report(runs), root / "report.html")
    return (root / "report.html").as_uri()


@pytest.fixture(scope="module")
def playwright():
    return pytest.importorskip("playwright.sync_api")


@pytest.fixture
def page(playwright, address):
    if not (chromium := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("Chromium is not on the PATH.")
    with playwright.sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=chromium, args=QUIET)
        opened, problems = browser.new_page(), []
        opened.on("pageerror", lambda error: problems.append(error))
        opened.on("console", lambda message: problems.append(message.text))
        opened.on("request", lambda request: request.url.startswith(address) or problems.append(request.url))
        yield opened
        browser.close()
    assert problems == []


def test_programs_can_be_browsed_and_text_stays_text(page, playwright, address):
    expect = playwright.expect
    page.goto(address)
    expect(page.locator("#title")).to_contain_text("python/p007")
    expect(page.locator("#leaderboard .whisker")).to_have_count(5)
    for place in ("#source pre", "#edges", "#reply pre", "#drawing .invented", "#leaderboard"):
        assert MARKUP in page.locator(place).text_content()
    assert [page.locator(f"#drawing .{kind}").count() for kind in ("matched", "missed", "invented")] == [
        1,
        2,
        1,
    ]
    assert (page.locator("img").count(), page.title()) == (0, "traceeval report")

    page.select_option("#run", label="second")
    expect(page.locator("#remarks")).to_contain_text("truncated")
    page.get_by_text("Show more").click()
    page.get_by_role("button", name="python/p209").click()
    expect(page.locator("#source")).to_contain_text("# python/p209")
    page.reload()
    expect(page.locator("#source")).to_contain_text("# python/p209")

    page.select_option("#run", index=0)
    page.select_option("#kind", label="No such name")
    expect(page.locator("#list button")).to_have_count(1)
    page.fill("#search", "nothing of the kind")
    expect(page.locator("#program")).to_be_hidden()
