from pathlib import Path

from tests.javascript.converting.support import output
from traceeval.backend import Candidate, HarnessOptions, Origin, Source
from traceeval.source.folder import list_source
from traceeval_js.converting.generator import TestsGenerator

EXAMPLE = Path(__file__).parents[3] / "examples" / "libraries" / "javascript"


def test_every_test_of_the_example_library_gives_a_passing_program():
    source = Source(EXAMPLE, list_source(EXAMPLE), Origin("folder", "signpost"))
    found = list(TestsGenerator().generate(source, HarnessOptions(max_lines=400)))
    assert [type(one) for one in found] == [Candidate] * 10
    assert {output(one) for one in found} == {""}
