"""Fetches one revision of a git repository. Nothing is checked out, so no hook or filter runs."""

import os
import re
import shutil
import subprocess
import tempfile
from datetime import UTC, datetime
from pathlib import Path

from traceeval.errors import InputError, UnavailableError
from traceeval.source.archive import unpack
from traceeval.source.records import Origin
from traceeval.source.repository import repository_name

_HOST = re.compile(r"(?:git\+)?((?:https?|ssh|git|file)://[^/]*|\w[\w.-]*@\w[\w.-]*:)(.*)", re.DOTALL)
# Repositories often keep their tests out of archives, and git's settings must not change the bytes.
_VERBATIM = "* -export-ignore -export-subst -text -eol -ident -filter -working-tree-encoding\n"
_SHA256_DIGITS = 64
_COMMITTED = re.compile(r"^committer .* (\d{1,11}) [+-]\d+$", re.MULTILINE)


def is_git_url(spec: str) -> bool:
    """Says whether what the user typed as a source is the address of a git repository."""
    return _HOST.match(spec) is not None


def without_credentials(text: str) -> str:
    """Removes the user name and password from every URL in a text."""
    return re.sub(r"(?<=://)[^/\s]*@", "", text)


def fetch_git(spec: str, folder: Path) -> Origin:
    """Puts the files of one revision in `folder`, and returns their origin.

    `spec` is a URL, perhaps followed by `@` or `#` and a branch, tag or commit.
    """
    host, path, revision = split_url(spec)
    url, shown = host + path, without_credentials(host + path)
    if revision and not re.fullmatch(r"\w[\w./+@-]*", revision):
        raise InputError(f"{revision!r} is no git revision; give a branch, tag or commit after the @.")
    with tempfile.TemporaryDirectory(prefix="traceeval-git-") as scratch:
        store = Path(scratch, "store")
        run_git(store, "init", "--bare", "--template=")
        # A store can fetch only from a repository with its own kind of object ids.
        first_id = run_git(store, "ls-remote", "--", url, "HEAD", "refs/heads/*").stdout.partition("\t")[0]
        if len(first_id) == _SHA256_DIGITS:
            shutil.rmtree(store)
            run_git(store, "init", "--bare", "--template=", "--object-format=sha256")
        commit = _fetch_commit(store, url, shown, revision or "HEAD")
        (store / "info").mkdir(exist_ok=True)
        (store / "info" / "attributes").write_text(_VERBATIM)
        archived = run_git(store, "archive", "--format=tar", f"--output={store / 'tree.tar'}", commit)
        if archived.returncode:
            raise InputError(f"{shown} could not be read ({complaint_of(archived)}); check the repository.")
        unpack(store / "tree.tar", folder, name=shown)
        committed = date_of(store, commit)
    name = path.rstrip("/").removesuffix("/.git").rpartition("/")[2].removesuffix(".git")
    upstream = shown if repository_name(url) else None
    return Origin("git", name or "repository", commit, upstream, commit=commit, committed=committed)


def split_url(spec: str) -> tuple[str, str, str]:
    """A git URL's host, its path, and the revision after it, which may be empty."""
    parts = _HOST.match(spec)
    assert parts is not None
    path, _, revision = parts[2].partition("#" if "#" in parts[2] else "@")
    return parts[1], path, revision


def date_of(store: Path, commit: str) -> str | None:
    """The day in UTC on which a commit was made."""
    # Unlike `git log`, this starts no program that the repository's settings name.
    found = _COMMITTED.search(run_git(store, "cat-file", "commit", commit).stdout)
    return datetime.fromtimestamp(int(found[1]), UTC).date().isoformat() if found else None


def remote_of(folder: Path) -> str | None:
    """Where a folder was cloned from, if it is the top of a clone of a remote repository."""
    if not (folder / ".git" / "config").is_file() or not shutil.which("git"):
        return None
    config = str(folder.resolve() / ".git" / "config")
    command = ["git", "config", "--file", config, "--get", "remote.origin.url"]
    url = subprocess.run(command, capture_output=True, text=True, cwd="/", check=False).stdout.strip()
    return without_credentials(url) if repository_name(url) else None


def commit_of(folder: Path) -> str | None:
    """The commit that is checked out, if a folder is the top of a git checkout."""
    if not (folder / ".git").exists() or not shutil.which("git"):
        return None
    return (
        run_git(folder.resolve() / ".git", "rev-parse", "--verify", "--quiet", "HEAD").stdout.strip() or None
    )


def _fetch_commit(store: Path, url: str, shown: str, revision: str) -> str:
    wanted = "FETCH_HEAD"
    if run_git(store, "fetch", "--depth=1", "--no-tags", "--", url, revision).returncode:
        # A shortened commit id can be found only in the whole history.
        fetched = run_git(store, "fetch", "--tags", "--", url, "+refs/heads/*:refs/heads/*")
        if fetched.returncode:
            raise InputError(f"{shown} could not be fetched ({complaint_of(fetched)}); check the URL.")
        wanted = revision
    resolved = run_git(store, "rev-parse", "--verify", "--quiet", f"{wanted}^{{commit}}")
    if resolved.returncode:
        raise InputError(f"{shown} has no revision {revision}; give a branch, tag or commit that it has.")
    return resolved.stdout.strip()


def run_git(store: Path, *arguments: str) -> "subprocess.CompletedProcess[str]":
    """Runs a git command on a repository's store, without a prompt. A failure is in the result."""
    if not shutil.which("git"):
        raise UnavailableError("A git URL needs git, which was not found; install it, or give a folder.")
    return subprocess.run(
        ["git", f"--git-dir={store}", "-c", "protocol.ext.allow=never", *arguments],
        env={**os.environ, "GIT_TERMINAL_PROMPT": "0"},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        errors="replace",
        check=False,
    )


def complaint_of(result: "subprocess.CompletedProcess[str]") -> str:
    """Why a git command failed, in its own words."""
    lines = result.stderr.strip().splitlines() or ["git gave no reason"]
    first = next((line for line in lines if line.startswith("fatal: ")), lines[0])
    return without_credentials(first.removeprefix("fatal: "))
