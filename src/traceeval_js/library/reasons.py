"""Names the reasons for skipping a test that only JavaScript has."""

GENERATED = "needs a minified or bundled file"
MISSING_FILE = "imports a file that the source lacks (build it, or use its repository)"
DATA_FILE = "imports a file that is not JavaScript"
