"""Makes a program of each `test_` function in the files under tests/."""

from collections.abc import Iterator

from traceeval.backend import Candidate, HarnessOptions, Program, Source
from traceeval_bash.indexer import FUNCTION, SUFFIXES


class TestFunctions:
    language = "bash"
    name = "tests"
    default_max_lines = 400

    def generate(self, source: Source, options: HarnessOptions) -> Iterator[Candidate]:
        scripts = [path for path in source.paths if path.endswith(SUFFIXES) and path != "main.sh"]
        library = {path: source.read(path) for path in scripts if not path.startswith("tests/")}
        for path in scripts:
            if path in library:
                continue
            text = source.read(path).decode(errors="replace")
            tests = [found for found in FUNCTION.finditer(text) if found[1].startswith("test_")]
            shared = FUNCTION.sub(lambda found: "" if found[1].startswith("test_") else found[0], text)
            for test in tests:
                # Under `set -e`, a check that fails ends the program.
                driver = f"set -e\n{shared.strip()}\n\n{test[0]}\n\n{test[1]}\n"
                yield Candidate(
                    program=Program({**library, "main.sh": driver.encode()}),
                    library_files=frozenset(library),
                    file=path,
                    test=test[1],
                    is_whole=True,
                )
