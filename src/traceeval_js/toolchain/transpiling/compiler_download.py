"""Gets TypeScript's compiler from npm. The wheel's build hook loads this file alone, without the core."""

import shutil
import subprocess
import tarfile
import tempfile
from pathlib import Path

VERSION = "5.9.3"
FOLDER_NAME = f"typescript-{VERSION}"
BUILT = Path(__file__).resolve().parents[2] / "built"
COMPILER = "typescript.cjs"

_KEPT = {
    "package/lib/typescript.js": COMPILER,
    "package/LICENSE.txt": "LICENSE.txt",
    "package/ThirdPartyNoticeText.txt": "ThirdPartyNoticeText.txt",
}
_TIMEOUT_SECONDS = 600


class DownloadError(Exception):
    """Reports that the compiler could not be fetched. The message is a clause with the cause and the fix."""


def download(folder: Path) -> None:
    """Puts the compiler in `folder`, whole or not at all. Any number of processes may try at once."""
    npm = shutil.which("npm")
    if npm is None:
        raise DownloadError("npm was not found; install Node.js 20 or later, which comes with it")
    folder.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder.parent, prefix=".draft-") as scratch:
        command = [npm, "pack", "--ignore-scripts", "--no-dry-run", "--silent", f"typescript@{VERSION}"]
        draft = Path(scratch, "files")
        draft.mkdir()
        try:
            subprocess.run(
                command,
                cwd=scratch,
                stdin=subprocess.DEVNULL,
                capture_output=True,
                check=True,
                timeout=_TIMEOUT_SECONDS,
            )
        except subprocess.SubprocessError:
            raise DownloadError(
                f"npm could not fetch it; check that `npm pack typescript@{VERSION}` works"
            ) from None
        with tarfile.open(Path(scratch, f"{FOLDER_NAME}.tgz")) as archive:
            for member in archive:
                if member.name in _KEPT and (content := archive.extractfile(member)):
                    (draft / _KEPT[member.name]).write_bytes(content.read())
        try:
            draft.rename(folder)
        except OSError:
            if not (folder / COMPILER).is_file():
                raise
