"""The example library, through the real gate."""

from pathlib import Path

import traceeval
from tests.java.converting.support import needs_jdk


@needs_jdk
def test_the_example_library_builds(tmp_path):
    library = Path(__file__).parents[3] / "examples/libraries/java"
    instances = list(traceeval.build(library, tmp_path / "corpus", limit=1, jobs=1))
    assert len(instances) == 1
    assert any(caller.startswith("ledger.Ledger:") for caller, _ in instances[0].graph.edges)
