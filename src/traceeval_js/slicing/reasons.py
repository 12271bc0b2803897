"""Why a test gives no program, beyond the reasons that all languages share."""

TYPESCRIPT = "TypeScript and JSX are not yet supported"
GENERATED = "needs a minified or bundled file"
MISSING_FILE = "imports a file that the source lacks (build it, or use its repository)"
NEEDS_BUNDLER = "needs an ES module whose imports lack file extensions (add them)"
DATA_FILE = "imports a file that is not JavaScript"
