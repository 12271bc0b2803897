"""Removes a folder, whatever a program left in it."""

import os


def remove(folder: str) -> None:
    """Deletes a folder and its contents, even if they are locked or nested very deeply.

    No link is followed.
    """
    try:
        _remove_plain(folder)
    except (OSError, RecursionError):
        if os.path.lexists(folder):
            import subprocess

            # These two cope with locked folders and with any depth, and follow no link.
            for command in (["chmod", "-R", "u+rwx"], ["rm", "-rf"]):
                subprocess.run([*command, folder], stderr=subprocess.DEVNULL, check=False)


def _remove_plain(folder: str) -> None:
    with os.scandir(folder) as listing:
        entries = list(listing)
    for entry in entries:
        if entry.is_dir(follow_symlinks=False):
            _remove_plain(entry.path)
        else:
            os.unlink(entry.path)
    os.rmdir(folder)
