"""The files of a source: where each goes in a program, and which are tests, bundles or the library."""

import re

from traceeval.backend import Source
from traceeval_js.analysis.packages import Packages
from traceeval_js.parsing.syntax import SUFFIXES, is_code

ENTRIES = tuple(f"main{suffix}" for suffix in SUFFIXES)

_TEST_FOLDER = re.compile(r"(^|/)(tests?|specs?|__tests?__|__specs?__)/")
_TEST_NAME = re.compile(r"(^|/)(tests?([._-][^/]*)?|specs?|[^/]+([._-](tests?|spec)|Spec|Test))\.\w+$")
_FIXTURE_FOLDER = re.compile(r"(^|/)(_*fixtures?_*|__mocks__|test[_-]?(helpers?|utils?|data|support))/")
_MAY_BE_LIBRARY = re.compile(r"(^|/)((lib|src|source)/|specs?\.\w+$)")
_TEST_CODE = re.compile(rb"""\b(describe|it|test|suite)(\.\w+)?\(\s*['"`]|['"](node:)?(assert|tape?)['"]""")
_AUXILIARY = re.compile(
    r"(^|/)((examples?|demos?|bench(marks?)?|perf|docs?|scripts|tools|bin|coverage|vendor)/"
    r"|\.|(example|bench(mark)?)s?\.\w+$|[^/]+\.conf(ig)?\.\w+$|(grunt|gulp)file\.)",
    re.I,
)
_BUNDLE_NAME = re.compile(r"[.-](min|bundle)\.\w+$")
_BUNDLER_MARK = re.compile(
    rb"function __webpack_require__\(|\bvar __commonJS ?=|\bvar __toCommonJS ?=|\bparcelRequire ?=|"
    rb"function (createCommonjsModule|getDefaultExportFromCjs) ?\(|"
    rb"""typeof require ?&& ?require;|typeof require ?== ?["']function["'] ?&& ?require;"""
)


def is_generated(path: str, content: bytes) -> bool:
    """Whether the file is minified or bundled."""
    if _BUNDLE_NAME.search(path) or _BUNDLER_MARK.search(content):
        return True
    # A long line of data is no sign of a minifier; one that is full of functions is.
    long_lines = (line for line in content.splitlines() if len(line) > 500)
    return any(line.count(b"function") + line.count(b"=>") + line.count(b"return") > 5 for line in long_lines)


class Layout(Packages):
    """Sorts a source's files into tests, bundles and library code, and reads them.

    All paths here are those of a program, in which the name `main` is taken by the driver.
    """

    def __init__(self, source: Source) -> None:
        self._source = source
        self._prefix = "library/" if set(ENTRIES).intersection(source.paths) else ""
        super().__init__((self._prefix + path for path in source.paths), self.peek)
        self._test_code: dict[str, bool] = {}

    def read(self, path: str) -> bytes:
        return self._source.read(self.source_path(path))

    def peek(self, path: str) -> bytes:
        """Returns a file's content, or nothing if it cannot be read. That is reported once something needs
        it.
        """
        try:
            return self.read(path)
        except OSError:
            return b""

    def source_path(self, path: str) -> str:
        return path.removeprefix(self._prefix)

    def is_test_code(self, path: str) -> bool:
        """Whether the file is a test, a helper of tests or a fixture."""
        if path not in self._test_code:
            self._test_code[path] = bool(_TEST_FOLDER.search(path) or _FIXTURE_FOLDER.search(path)) or (
                bool(_TEST_NAME.search(path))
                and (not _MAY_BE_LIBRARY.search(path) or bool(_TEST_CODE.search(self.peek(path))))
            )
        return self._test_code[path]

    def may_hold_tests(self, path: str) -> bool:
        return is_code(path) and not _FIXTURE_FOLDER.search(path) and self.is_test_code(path)

    def is_library(self, path: str) -> bool:
        return is_code(path) and not self.is_test_code(path) and not _AUXILIARY.search(path)
