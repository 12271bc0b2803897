"""Reads from git's history what is new in a source."""

import re
import tempfile
from datetime import UTC, date, datetime, time
from pathlib import Path

import attrs

from traceeval.errors import InputError, TraceEvalError
from traceeval.source.changes import Changes, FileChanges
from traceeval.source.git import commit_of, complaint_of, date_of, run_git, split_url
from traceeval.source.records import Source

_BLAMED_LINE = re.compile(r"^author-time (-?\d+)$.*?^committer-time (-?\d+)$.*?^\t([^\n]*)$", re.M | re.S)
_DELETION = re.compile(r"^@@ -\S+ \+(\d+),0 @@", re.M)


def with_changes(source: Source, spec: str, since: date, suffixes: tuple[str, ...]) -> Source:
    """The source that was opened from `spec`, with the changes to its files that have these suffixes."""
    url, commit, prefix = _repository_of(source, spec)
    name = source.origin.name
    with tempfile.TemporaryDirectory(prefix="traceeval-history-") as scratch:
        # A store of our own has none of the settings through which a checkout could run a program.
        store = Path(scratch, "store")
        _output(store, name, "clone", "--bare", "--quiet", "--template=", "--", url, str(store))
        if run_git(store, "cat-file", "-e", commit).returncode:
            _output(store, name, "fetch", "--quiet", "--", url, commit)
        history = _History(store, name, commit, since)
        touched = history.touched()
        files = {
            path: history.changes_in(prefix + path) if prefix + path in touched else None
            for path in source.paths
            if path.endswith(suffixes)
        }
        committed = date_of(store, commit)
    if not any(each and (each.new or each.cuts) for each in files.values()):
        raise TraceEvalError(
            f"No code of {name} has changed since {since}, and its commit is of {committed}; "
            "give an earlier date or a later revision."
        )
    origin = attrs.evolve(source.origin, commit=commit, committed=committed)
    return attrs.evolve(source, origin=origin, changes=Changes(since, files))


def _repository_of(source: Source, spec: str) -> tuple[str, str, str]:
    """Where the history is, the source's commit, and the source's folder within the repository."""
    origin = source.origin
    if origin.kind == "git" and origin.commit:
        return "".join(split_url(spec.strip())[:2]), origin.commit, ""
    root = source.root.resolve()
    for top in (root, *root.parents) if origin.kind == "folder" else ():
        if commit := commit_of(top):
            return str(top), commit, "".join(f"{part}/" for part in root.relative_to(top).parts)
    fix = f"its repository, {origin.upstream}" if origin.upstream else "a git URL or a checkout"
    raise InputError(f"{origin.name} has no git history, so --since cannot tell what is new; give {fix}.")


class _History:
    """The commits that lead to one commit, on either side of the start of a day in UTC."""

    def __init__(self, store: Path, name: str, commit: str, since: date) -> None:
        self._store, self._name, self._commit = store, name, commit
        self._start = int(datetime.combine(since, time(), UTC).timestamp())
        shallow = store / "shallow"
        for oldest in shallow.read_text().split() if shallow.is_file() else ():
            # Git credits all that came before such a commit to that commit.
            if (date_of(store, oldest) or "") >= since.isoformat():
                raise InputError(
                    f"{name}'s history does not go back to {since}; run `git fetch --unshallow`."
                )
        before = f"--min-age={self._start - 1}"
        self._earlier = self._git("rev-list", "-1", "--first-parent", before, commit).strip()

    def touched(self) -> set[str]:
        """The files that differ from what they were before the day."""
        if self._earlier:
            listed = self._git(
                "diff-tree", "-r", "-z", "--name-only", "--diff-filter=d", self._earlier, self._commit
            )
        else:
            listed = self._git("ls-tree", "-r", "-z", "--name-only", self._commit)
        return set(listed.split("\0"))

    def changes_in(self, path: str) -> FileChanges:
        """Code that was only moved, reindented or rebased keeps the date on which it was written."""
        blame = self._git(
            "blame", "--line-porcelain", "-w", "-M", "-C", "--no-textconv", self._commit, "--", path
        )
        lines = [
            (min(int(written), int(made)), text.strip())
            for written, made, text in _BLAMED_LINE.findall(blame)
        ]
        new = (number for number, (when, text) in enumerate(lines, 1) if text and when >= self._start)
        plain = ("-p", "-U0", "-w", "--ignore-blank-lines")
        patch = self._earlier and self._git(
            "diff-tree", *plain, self._earlier, self._commit, "--", f":(literal){path}"
        )
        cuts = map(int, _DELETION.findall(patch))
        return FileChanges(tuple(text for _, text in lines), frozenset(new), frozenset(cuts))

    def _git(self, *arguments: str) -> str:
        return _output(self._store, self._name, *arguments)


def _output(store: Path, name: str, *arguments: str) -> str:
    result = run_git(store, *arguments)
    if result.returncode:
        raise InputError(
            f"The history of {name} could not be read ({complaint_of(result)}); check it with git."
        )
    return result.stdout
