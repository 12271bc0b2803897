import csv
import io
import json
import re

import pytest

from tests.reporting.helpers import GOLD, command, write_instance, write_run
from traceeval.reporting import render, report

MODEL = "=1+1 <b>a|b</b> 50%_\\input{x} $y$\n\x1b[31m\u6a21\u578b\ud83d"
REPOSITORY = "[r](javascript:1) & </script>"


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    root = tmp_path_factory.mktemp("formats")
    for key in ("python/a", "python/b"):
        write_instance(root / "corpus", key, repository=REPOSITORY)
    return write_run(root / "corpus", root / "run", {"python/a": GOLD, "python/b": {}}, model=MODEL)


@pytest.fixture(scope="module")
def made(run):
    return report(run, baselines=False)


def test_every_format_has_the_score_and_its_signature(run, tmp_path):
    files = [tmp_path / f"report.{suffix}" for suffix in ("html", "json", "csv", "md", "tex", "txt")]
    result = command("report", run.folder, *(f"-o{file}" for file in files))
    for text in (result.stdout, *(file.read_text(encoding="utf-8") for file in files)):
        assert re.search(r"66\.7|0\.6666", text)
        assert "profile:resolved" in text
        assert "\x1b" not in text


def test_the_same_run_gives_the_same_bytes(run, made):
    assert render(report(run, baselines=False), "html") == render(made, "html")


def test_json_keeps_names_as_they_are(made):
    assert json.loads(render(made, "json"))["entries"][0]["name"] == MODEL


def test_no_cell_of_the_csv_is_a_formula(made):
    rows = list(csv.DictReader(io.StringIO(render(made, "csv"))))
    assert all(row["model"].startswith("'=1+1") and row["signature"] for row in rows)
    assert [row["name"] for row in rows if row["group"] == "repository"] == [REPOSITORY]


def test_markdown_has_no_markup_from_names(made):
    text = render(made, "markdown")
    assert "<" not in text
    assert r"\[r\](javascript:1) &amp;" in text
    scores = [line for line in text.split("## ")[1].splitlines() if line.startswith("|")]
    assert len({len(re.findall(r"(?<!\\)\|", line)) for line in scores}) == 1


def test_latex_has_no_commands_from_names(made):
    text = render(made, "latex")
    assert r"50\%\_\textbackslash{}input\{x\} \$y\$" in text
    assert not re.search(r"\\input|(?<!\\)[%$_]|^\[", text, re.MULTILINE)


def test_the_page_has_no_markup_from_names_and_fetches_nothing(made):
    text = render(made, "html")
    assert "<b>a|b" not in text
    assert text.count("</script>") == 3
    assert not re.search(r"\b(src|href)=|url\(|@import", text)


def test_the_page_says_when_it_shows_a_sample(made):
    text = render(made, "html", programs=1)
    assert "An evenly spaced 1 of 2 programs" in text
    assert text.count('"key":') == 1
