"""The private folders of one run."""

import os
import stat
from pathlib import Path


class Workspace:
    """The private folders of one run, which are where the program may write. Paths contain no links."""

    def __init__(self, root: Path) -> None:
        self.root = root
        """Also for the tracer's own files, such as its report."""
        self.program = root / "program"
        """The copy of the program's folder, and the working directory."""
        self.tmp = root / "tmp"
        """Its temporary folder and home."""
        for folder in (self.root, self.program, self.tmp):
            folder.mkdir()

    def read(self, name: str) -> bytes | None:
        """A file directly in `root`. None if it is missing, or the program put a link or pipe there."""
        try:
            fd = os.open(self.root / name, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK)
        except OSError:
            return None
        try:
            if not stat.S_ISREG(os.fstat(fd).st_mode):
                return None
            with open(fd, "rb", buffering=0, closefd=False) as stream:
                return stream.read()
        finally:
            os.close(fd)

    def scrub(self, text: str) -> str:
        """Rewrites the private copy's paths as the user knows them: relative to the program."""
        return text.replace(f"file://{self.program}/", "").replace(f"{self.program}/", "")
