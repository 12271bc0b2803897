"""The few declarations that rewritten code relies on. Each is written only if it is used."""

from traceeval_js.converting.checks import TEMPORARIES
from traceeval_js.converting.pieces import Piece, piece
from traceeval_js.converting.testfile import ParsedFile

_PROGRESS = """\
const {progress} = {{ running: 0, finished: 0 }};
process.on('exit', () => {{
  if ({progress}.running > 0 || {progress}.finished === 0) {{
    console.error('The test never finished.');
    process.exitCode = 1;
  }}
}});"""

_TALLIES = """\
const {tallies} = [];
process.on('exit', () => {{
  for (const {{ started, passed, planned, ended }} of {tallies}) {{
    if (passed !== started || ended > 1 || (planned === undefined ? ended === 0 : passed !== planned)) {{
      console.error('The test failed or never finished:', {{ started, passed, planned, ended }});
      process.exitCode = 1;
    }}
  }}
}});"""


def prelude(file: ParsedFile) -> list[Piece]:
    """Returns the pieces that declare the modules and variables which rewritten assertions use."""
    name = file.name
    loading = "import {} from 'node:{}';" if file.is_esm else "const {} = require('node:{}');"
    return [
        *(
            piece(loading.format(name(module), module), name(module))
            for module in ("assert", "events", "util")
        ),
        *(piece(name(variable), name(variable), frame=("let ", ";")) for variable in TEMPORARIES),
        piece(f"const {name('caught')} = {{}};", name("caught")),
        piece(_PROGRESS.format(progress=name("progress")), name("progress")),
        piece(_TALLIES.format(tallies=name("tallies")), name("tallies")),
    ]


def tally(file: ParsedFile, variable: str, *, must_end: bool, subtests: int = 0, context: str = "") -> Piece:
    """The record that stands in for a framework's `t`. Subtests count toward a plan."""
    fields = f"started: {subtests}, passed: {subtests}, ended: {int(not must_end)}"
    fields += f", context: {context}" if context else ""
    return piece(f"const {variable} = {{ {fields} }};\n{file.name('tallies')}.push({variable});", variable)
