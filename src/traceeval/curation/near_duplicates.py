"""Finds vendored, forked and renamed code by MinHash, without comparing all pairs."""

import re
import zlib
from collections.abc import Iterable, Iterator
from functools import lru_cache

import numpy as np
from networkx.utils import UnionFind
from numpy.typing import NDArray

SIMILAR = 0.6
"""The share of token runs that two programs must have in common."""

_RUN = 10
_RUNS_AT_ONCE = 512
_BANDS, _ROWS = 32, 4
SKETCH_SIZE = _BANDS * _ROWS
_WINDOW = 128
"""A crowded bucket is sorted, and compared in overlapping windows of this size."""

# Deliberately the same for all languages: a wrong guess at a comment is wrong in both copies alike.
_TOKEN = re.compile(
    r"""\s*+(?:\"\"\".*?\"\"\"|'''.*?'''|/\*.*?\*/|(?://|\#)[^\n]*
    |([^\W\d][\w$]*|\d[\w.]*|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'|\S))""",
    re.VERBOSE | re.DOTALL,
)
_generator = np.random.RandomState(0)
_MULTIPLIERS, _OFFSETS, _POWERS = (
    _generator.randint(0, 2**63, size, dtype=np.uint64) * np.uint64(2) + np.uint64(1)
    for size in (SKETCH_SIZE, SKETCH_SIZE, _RUN)
)

Sketches = NDArray[np.uint32]


def sketch(texts: Iterable[str]) -> Sketches:
    """Computes the MinHash sketch of a program's files.

    It ignores names, comments, docstrings, layout and the order of files.
    """
    files = [least for text in texts if (least := _least_hashes(text)) is not None]
    least = np.minimum.reduce(files) if files else _OFFSETS
    return (least >> np.uint64(24)).astype(np.uint32)


@lru_cache(maxsize=1024)  # Instances of one library have many files in common.
def _least_hashes(text: str) -> NDArray[np.uint64] | None:
    """The least value of each hash function over a file's runs of tokens. None if it has no run."""
    runs = _hashed_runs(text)
    runs = runs[runs != 0]
    least = np.full(SKETCH_SIZE, np.iinfo(np.uint64).max, np.uint64)
    for start in range(0, len(runs), _RUNS_AT_ONCE):
        hashes = np.multiply.outer(_MULTIPLIERS, runs[start : start + _RUNS_AT_ONCE])
        hashes += _OFFSETS[:, None]
        least = np.minimum(least, hashes.min(axis=1))
    return least if len(runs) else None


@lru_cache(maxsize=1 << 16)
def _code(token: str) -> int:
    """A number for a token that is no name, and -1 for a name."""
    if token[0].isalpha() or token[0] == "_":
        return -1
    return zlib.crc32(token.strip("\"'").encode(errors="replace"))


def _hashed_runs(text: str) -> NDArray[np.uint64]:
    """A name stands for how far back it was last used, which renaming does not change."""
    tokens = list(filter(None, _TOKEN.findall(text.rstrip())))
    if not tokens:
        return np.zeros(0, np.uint64)
    firsts: dict[str, int] = {}
    first_uses = np.fromiter(map(firsts.setdefault, tokens, range(len(tokens))), np.intp, len(tokens))
    order = first_uses.argsort(kind="stable")
    distances = np.zeros(len(tokens), np.int64)
    distances[order[1:]] = (order[1:] - order[:-1]) * (first_uses[order[1:]] != order[1:])
    codes = np.zeros(max(len(tokens), _RUN), np.int64)
    codes[list(firsts.values())] = list(map(_code, firsts))
    fixed = codes[first_uses]
    codes[: len(tokens)] = np.where(fixed < 0, 1 + distances * (distances < 4 * _RUN), fixed)
    runs: NDArray[np.uint64] = np.correlate(codes.astype(np.uint64), _POWERS)
    return runs ^ (runs >> np.uint64(29))


def clusters(sketches: Sketches, owners: NDArray[np.intp]) -> list[list[int]]:
    """Groups of rows that are linked by near-duplicates between different owners."""
    linked: UnionFind[int] = UnionFind()
    seen: set[int] = set()
    for rows in _shared_buckets(sketches, owners):
        if (identity := hash(rows.tobytes())) in seen:
            continue
        seen.add(identity)
        rows = rows[np.lexsort(sketches[rows].T)]
        for start in range(0, max(len(rows) - _WINDOW // 2, 1), _WINDOW // 2):
            for row, other in _links(rows[start : start + _WINDOW], sketches, owners):
                linked.union(row, other)
    return sorted(sorted(members) for members in linked.to_sets())


def _shared_buckets(sketches: Sketches, owners: NDArray[np.intp]) -> Iterator[NDArray[np.intp]]:
    """Rows that agree on a whole band and do not all have one owner."""
    for band in range(_BANDS):
        keys = sketches[:, band * _ROWS : (band + 1) * _ROWS].astype(np.uint64) @ _POWERS[:_ROWS]
        order = np.argsort(keys, kind="stable")
        starts = np.flatnonzero(np.r_[True, keys[order][1:] != keys[order][:-1]])
        ends = np.r_[starts[1:], len(order)]
        mixed = np.minimum.reduceat(owners[order], starts) != np.maximum.reduceat(owners[order], starts)
        for start, end in zip(starts[mixed], ends[mixed], strict=True):
            yield order[start:end]


def _links(rows: NDArray[np.intp], sketches: Sketches, owners: NDArray[np.intp]) -> Iterator[tuple[int, int]]:
    part = sketches[rows]
    similar = (part[:, None] == part[None]).mean(axis=2) >= SIMILAR
    similar &= owners[rows][:, None] != owners[rows][None]
    labels = np.arange(len(rows))
    while ((lowered := np.minimum(labels, np.where(similar, labels, len(rows)).min(axis=1))) != labels).any():
        labels = lowered
    for position in np.flatnonzero(labels != np.arange(len(rows))):
        yield int(rows[position]), int(rows[labels[position]])
