import re
import shutil
from urllib.parse import urlencode

import pytest

from tests.reporting.helpers import GOLD, write_instance, write_run
from tests.support import wait_until
from traceeval.answering.records import Failure
from traceeval.reporting import report, save

pytestmark = pytest.mark.heavy

MARKUP = "</script><img src=x onerror=\"document.title='run'\"><!-- \u6a21 $x"
QUIET = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]


LONG = "lib.a_function_whose_name_is_longer_than_any_label_in_a_notebook"
WIDE = {"main": ["lib.f"], "lib.f": [LONG, *(f"lib.n{number}" for number in range(12))]} | {
    f"lib.n{number}": [f"lib.n{number}_{leaf}" for leaf in range(10)] for number in range(12)
}
FAMILY = {
    "java/yes": GOLD,
    "java/no": {"main": ["lib.f"], "lib.f": ["lib.h"]},
    "java/idle": {"main": ["lib.h"]},
}


@pytest.fixture(scope="module")
def address(tmp_path_factory):
    root = tmp_path_factory.mktemp("page")
    keys = [f"python/p{number:03}" for number in range(210)]
    for key in keys:
        write_instance(root / "corpus", key, repository=MARKUP, source=f"# {key}\n{MARKUP}\n")
    for key in ("javascript/wide", "javascript/wide2"):
        write_instance(root / "corpus", key, WIDE, source=f"# {key}\n" + "filler\n" * 400 + f"{LONG}\n")
    for key, gold in FAMILY.items():
        write_instance(root / "corpus", key, gold, family="one", source=f"# {key}\n{MARKUP}\n")
    right = dict.fromkeys(keys, GOLD) | FAMILY | {"javascript/wide": WIDE, "javascript/wide2": WIDE}
    wrong = right | {"python/p007": {"main": ["lib.f", MARKUP]}, "python/p008": {"main": ["lib.f"]}}
    flood = WIDE | {"main": [f"nothing{number}" for number in range(400)]}
    second = {
        "python/p007": Failure.TRUNCATED,
        "java/no": GOLD,
        "javascript/wide": flood,
        "javascript/wide2": flood,
    }
    runs = [
        write_run(root / "corpus", root / "a", wrong, model=MARKUP, text=MARKUP),
        write_run(root / "corpus", root / "b", right | second, model="second"),
    ]
    save(report(runs), root / "report.html")
    return (root / "report.html").as_uri()


@pytest.fixture(scope="module")
def playwright():
    return pytest.importorskip("playwright.sync_api")


@pytest.fixture(scope="module")
def expect(playwright):
    playwright.expect.set_options(timeout=30_000)
    return playwright.expect


@pytest.fixture(scope="module")
def browser(playwright):
    if not (chromium := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("Chromium is not on the PATH.")
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=chromium, args=QUIET)


@pytest.fixture
def page(browser, address):
    opened, problems = browser.new_page(has_touch=True), []
    opened.on("pageerror", lambda error: problems.append(error))
    opened.on("console", lambda message: problems.append(message.text))
    opened.on("request", lambda request: request.url.startswith(address) or problems.append(request.url))
    yield opened
    opened.close()
    assert problems == []


def link(address, program, model=MARKUP):
    return f"{address}#{urlencode({'model': model, 'program': program})}"


def test_programs_can_be_browsed_and_text_stays_text(page, expect, address):
    page.goto(link(address, "python/p007"))
    expect(page.locator("#title")).to_contain_text("python/p007")
    for place in (
        "#source pre",
        "#edges",
        "#reply pre",
        "#drawing .invented",
        "#leaderboard",
        "#differences",
    ):
        assert MARKUP in page.locator(place).text_content()
    drawn = [page.locator(f"#drawing .{kind}").count() for kind in ("matched", "missed", "invented")]
    assert drawn == [1, 2, 1]
    assert (page.locator("img").count(), page.title()) == (0, "traceeval report")

    page.get_by_text("Show more").click()
    page.get_by_role("button", name="python/p209").click()
    expect(page.locator("#source")).to_contain_text("# python/p209")
    page.select_option("#kind", label="No such name")
    expect(page.locator("#list button")).to_have_count(1)
    expect(page.locator("#meaning")).to_contain_text("fits no function")
    page.fill("#search", "nothing of the kind")
    expect(page.locator("#program")).to_be_hidden()


def test_the_address_holds_the_whole_view_through_reload_back_and_links(page, expect, address):
    chosen = {"#run": "second", "#language": "python", "#order": "name", "#search": "p20"}

    def expect_the_chosen_view():
        expect(page.locator("#title")).to_contain_text("second on python/p209")
        expect(page.locator("#title")).to_be_in_viewport()
        expect(page.locator('#list [aria-current="true"]')).to_be_in_viewport()
        assert {control: page.input_value(control) for control in chosen} == chosen
        assert page.locator("#list button").count() == 10

    page.goto(address)
    for control in ("#run", "#language", "#order"):
        page.select_option(control, chosen[control])
    page.locator("#search").press_sequentially(chosen["#search"])
    page.get_by_role("button", name="python/p209").click()
    copied = page.url
    page.reload()
    expect_the_chosen_view()

    page.select_option("#run", index=0)
    expect(page.locator("#title")).to_contain_text(f"{MARKUP} on python/p209")
    page.go_back()
    expect_the_chosen_view()
    page.goto("about:blank")
    page.go_back()
    expect_the_chosen_view()
    page.go_back()
    page.go_back()
    expect(page.locator("#search")).to_have_value("")

    page.evaluate("scrollTo(0, 0)")
    page.goto(copied)
    expect_the_chosen_view()
    page.goto("about:blank")
    page.goto(copied)
    expect_the_chosen_view()


def test_an_address_that_names_nothing_here_says_so_and_opens_nothing_else(page, expect, address):
    for wrong, said in [
        (link(address, "python/absent"), "no answer of .* for the program .python/absent"),
        (link(address, "python/p007", "third"), "no model .third"),
        (f"{address}#%E0%A4%A", "no answer of"),
    ]:
        page.goto(wrong)
        expect(page.locator("#unknown")).to_contain_text(re.compile(said))
        expect(page.locator("#program")).to_be_hidden()
    page.goto(f"{address}#python%2Fp208")
    expect(page.locator("#title")).to_contain_text("python/p208")
    expect(page.locator('#list [aria-current="true"]')).to_be_in_viewport()
    expect(page.locator("#unknown")).to_be_hidden()


def test_java_is_not_javascript_and_arrow_keys_move_through_the_list(page, expect, address):
    page.goto(f"{address}#language=java&order=name")
    expect(page.locator("#list span")).to_have_text(sorted(FAMILY))
    page.locator("#list button").first.focus()
    for key, opened in [("ArrowDown", "no"), ("ArrowDown", "yes"), ("ArrowDown", "yes"), ("ArrowUp", "no")]:
        page.keyboard.press(key)
        expect(page.locator("#title")).to_contain_text(f"java/{opened}")


def test_a_family_is_shown_side_by_side_with_its_contested_edges(page, expect, address):
    page.goto(link(address, "java/yes", "second"))
    expect(page.locator("#family-title")).to_have_text("second on the family java/one: contrast 0.0")
    expect(page.locator("#members pre")).to_contain_text([f"# {key}" for key in sorted(FAMILY)])
    expect(page.locator("#members tr").last.locator("th, td")).to_have_text(
        ["lib.f \u2192 lib.g 0.0", "caller did not run", "not called \u2717 invented", "called \u2713"]
    )
    page.get_by_role("link", name="java/no").click()
    expect(page.locator("#title")).to_contain_text("second on java/no")
    page.select_option("#run", index=0)
    expect(page.locator("#family-title")).to_contain_text("contrast 100.0")
    page.select_option("#language", "python")
    expect(page.locator("#family")).to_be_hidden()


def test_a_large_graph_zooms_where_the_reader_points_and_leads_to_the_source(page, expect, address):
    page.goto(link(address, "javascript/wide"))
    expect(page.locator("#drawing .matched")).to_have_count(sum(map(len, WIDE.values())))
    node = page.locator("#drawing .node", has_text=LONG)
    assert node.locator("text").first.text_content() == LONG.removeprefix("lib.")

    def place():
        box = node.locator("rect").bounding_box()
        return box["height"], box["x"] + box["width"] / 2, box["y"] + box["height"] / 2

    def pinch(x, y):
        session = page.context.new_cdp_session(page)
        for kind, reach in [("touchStart", 10), ("touchMove", 30), ("touchMove", 40)]:
            fingers = [{"x": x - reach, "y": y}, {"x": x + reach, "y": y}]
            session.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": fingers})
        session.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})

    for zoom_in in (page.mouse.click, pinch, lambda x, y: node.press("+")):
        page.click("#zoom-fit")
        height, x, y = place()
        zoom_in(x, y)
        wait_until(lambda height=height: place()[0] > 1.5 * height, 30)
        assert place()[2] == pytest.approx(y, abs=3)
    expect(page.locator("#pointed")).to_have_text(LONG)
    node.press("Enter")
    expect(page.locator("#source .marked")).to_have_text(LONG)
    expect(page.locator("#source .marked")).to_be_in_viewport()


def test_a_cut_list_can_be_shown_whole_and_panes_start_at_the_top_again(page, expect, address):
    page.goto(link(address, "javascript/wide", "second"))
    expect(page.locator("#edges tr")).to_have_count(300)
    page.get_by_text("Show all 401 edges").click()
    expect(page.locator("#edges tr")).to_have_count(401)
    panes = page.locator("#source, #answer")
    panes.evaluate_all("panes => panes.forEach(pane => pane.scrollTop = 500)")
    page.get_by_role("button", name="javascript/wide2").click()
    expect(page.locator("#title")).to_contain_text("wide2")
    assert panes.evaluate_all("panes => panes.map(pane => pane.scrollTop)") == [0, 0]


def test_a_phone_shows_the_score_and_gives_an_edge_the_whole_width(page, expect, address):
    page.set_viewport_size({"width": 390, "height": 800})
    page.goto(address)
    expect(page.locator("#leaderboard b").first).to_be_in_viewport(ratio=1)
    page.goto(link(address, "python/p007"))
    expect(page.locator("#edges tr")).to_have_count(3)
    assert page.locator("#edges td").nth(1).bounding_box()["width"] > 300
    page.goto(link(address, "java/yes"))
    expect(page.locator("#family")).to_be_visible()
    assert page.evaluate("document.documentElement.scrollWidth") <= 390
