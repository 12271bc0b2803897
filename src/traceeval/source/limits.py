"""How large a source or a program's folder may be. Real libraries are far below these."""

from traceeval.errors import InputError

MIB = 1 << 20
MAX_ARCHIVE_BYTES = 512 * MIB
MAX_TOTAL_BYTES = 2048 * MIB
MAX_FILE_BYTES = 256 * MIB
MAX_FILES = 200_000
MAX_DEPTH = 64


class Tally:
    """Counts entries as they are met, and refuses as soon as a limit is passed."""

    def __init__(self, what: str) -> None:
        self._what = what
        self._files = 0
        self._bytes = 0

    def add(self, path: str, size: int) -> None:
        self._files += 1
        self._bytes += size
        if path.count("/") >= MAX_DEPTH:
            raise too_large(self._what, f"the nesting limit of {MAX_DEPTH} folders, at {path[:60]}...")
        if size > MAX_FILE_BYTES:
            raise too_large(self._what, f"the file size limit of {MAX_FILE_BYTES // MIB} MiB, at {path}")
        if self._files > MAX_FILES:
            raise too_large(self._what, f"the file count limit of {MAX_FILES:,}")
        if self._bytes > MAX_TOTAL_BYTES:
            raise too_large(self._what, f"the unpacked size limit of {MAX_TOTAL_BYTES // MIB} MiB")


def too_large(what: str, limit: str) -> InputError:
    return InputError(f"{what} is over {limit}; give a folder that holds just the code and its tests.")


def check_archive_size(what: str, size: int) -> None:
    """Refuses an archive that is over the size limit. `what` names it in the error."""
    if size > MAX_ARCHIVE_BYTES:
        raise too_large(what, f"the archive size limit of {MAX_ARCHIVE_BYTES // MIB} MiB")
