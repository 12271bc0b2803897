"""Reads the manual's pages."""

import re
import shlex
import textwrap
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]

_BLOCK = re.compile(r"(?ms)(?:^<!-- not run: ([^\n]+) -->\n\n?)?^ *```(\w*)\n(.*?)^ *```$")


class Block(NamedTuple):
    why_not_run: str
    kind: str
    text: str

    def commands(self):
        """The arguments of each `traceeval` command in it."""
        lines = self.text.replace("\\\n", " ").splitlines()
        return [shlex.split(line, comments=True)[1:] for line in lines if line.startswith("traceeval ")]


def blocks(page):
    return [Block(why, kind, textwrap.dedent(text)) for why, kind, text in _BLOCK.findall(page.read_text())]


def prose(page):
    return _BLOCK.sub("", page.read_text())
