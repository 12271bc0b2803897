import json

import traceeval
from tests.building.helpers import build_from, candidate
from tests.curation.helpers import add
from tests.support import command
from traceeval.building.gate import reasons


def test_it_is_counted_from_the_data(tmp_path, monkeypatch):
    build_from([candidate("lib.trunk()"), candidate("lib.leaf()")], tmp_path, monkeypatch)
    corpus = tmp_path / "corpus"
    add(corpus, "a|b<i>", 3, language="java")
    sheet = json.loads(command("datasheet", corpus, "--json").stdout)
    assert (sheet["instances"], sheet["hash"]) == (4, traceeval.load(corpus).hash)
    assert sheet["licences"] == {"MIT": 3, "NOASSERTION": 1}
    assert sheet["languages"]["python"]["rejected"] == {reasons.TOO_FEW_EDGES: 1}
    assert sheet["languages"]["java"]["sizes"]["lines"] == {"least": 41, "median": 41, "most": 41}
    page = command("datasheet", corpus).stdout
    assert "| tried | 3 | 2 |" in page
    assert "3 probe, 1 untraced, 1 settrace" in page
    assert r"a\|b&lt;i&gt;" in page
    assert "not witnessed on this input" in page
