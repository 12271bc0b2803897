"""What the manual names exists."""

import inspect
import re
from importlib import import_module

import click
import pytest

import traceeval
from tests.manual.pages import PAGES, ROOT, blocks, prose
from traceeval.cli import cli

each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
API = (ROOT / "docs" / "api.md").read_text()


def anchors(page):
    titles = re.findall(r"(?m)^#+ (.*)", prose(page))
    return {re.sub(r"[^\w\- ]", "", title.lower()).replace(" ", "-") for title in titles}


@each_page
def test_links_lead_somewhere(page):
    for target in re.findall(r"\]\((?!https?:)([^)]+)\)", re.sub(r"`[^`]*`", "", prose(page))):
        path, _, anchor = target.partition("#")
        linked = page.parent / path if path else page
        assert linked.exists(), target
        assert not anchor or anchor in anchors(linked), target


def test_the_readme_lists_every_page():
    assert [page.name for page in PAGES[1:] if f"(docs/{page.name})" not in PAGES[0].read_text()] == []


@each_page
def test_examples_that_are_not_run_still_parse(page):
    for block in blocks(page):
        assert block.kind, f"say what kind of block this is: {block.text}"
        if block.kind == "python":
            compile(block.text, page.name, "exec")
        for name, *arguments in block.commands() if block.kind == "sh" else ():
            command = cli.get_command(click.Context(cli), name)
            command.make_parser(click.Context(command)).parse_args(arguments)


def test_the_api_page_has_every_public_name():
    assert [name for name in traceeval.__all__ if not re.search(rf"`{name}\b", API)] == ["__version__"]


@pytest.mark.parametrize(
    ("name", "listed"), re.findall(r"(?m)^\| `([\w.]+)\((.*?)\)`", API.partition("## Classes")[0])
)
def test_the_api_page_has_each_functions_parameters(name, listed):
    module, _, function = f"traceeval.{name}".rpartition(".")
    parameters = inspect.signature(getattr(import_module(module), function)).parameters
    assert set(re.findall(r"\w+", listed)) == set(parameters) - {"_"}


@pytest.mark.parametrize(
    ("name", "rows"), re.findall(r"(?m)^\| `([A-Z]\w+)` \|.*\n\| ---.*\n((?:\|.*\n)+)", API)
)
def test_the_api_page_lists_members_that_exist(name, rows):
    kind = getattr(traceeval, name)
    known = {name, *dir(kind), *inspect.signature(kind).parameters}
    for row in rows.splitlines():
        assert set(re.findall(rf"`(?:{name}\.)?(\w+)[^`]*`", row.split(" | ")[0])) <= known
