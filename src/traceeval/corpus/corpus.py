"""A corpus: a sorted sequence of instances that holds only their names in memory."""

import contextlib
import hashlib
import os
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from itertools import chain
from pathlib import Path
from typing import Any, overload

from traceeval.common.languages import canonical_language
from traceeval.common.textfiles import StrPath, read_bytes
from traceeval.common.textfiles.versions import read_stored
from traceeval.corpus.ids import find_copies
from traceeval.corpus.instance import Instance
from traceeval.corpus.layout import (
    MARKER,
    VARIANT_KINDS,
    VARIANT_MARK,
    VARIANTS,
    Layout,
    locate,
    subfolders,
    variant_kind,
)
from traceeval.corpus.record import corpus_hash
from traceeval.corpus.splits import Key, read_splits
from traceeval.corpus.table import instance_table
from traceeval.errors import InputError
from traceeval.source.licence import is_allowed

FORMAT = 1

_FAMILY_LINE = re.compile(rb'\n  "family": "([\w-]+)",\n')


def load(path: StrPath) -> "Corpus":
    """Opens a corpus, or the paper's release as a folder or a zip. Instances are read on demand."""
    place = Path(path).expanduser()
    layout = locate(place)
    check_marker(layout.root)
    return Corpus(place, layout)


def check_marker(root: Path) -> None:
    """Refuses a corpus whose marker file has a format that this release cannot read. It may have none."""
    if (root / MARKER).exists():
        read_stored(root / MARKER, FORMAT)


class Corpus(Sequence[Instance]):
    """A sorted sequence of instances, each read from disk when it is needed.

    Index it by position, slice, `"language/id"` or id. Variants are left out unless they are selected.
    """

    def __init__(self, path: Path, layout: Layout, keys: Sequence[Key] | None = None) -> None:
        self.path = path
        self.layout = layout
        if keys is not None:
            self._keys = keys

    @cached_property
    def _keys(self) -> Sequence[Key]:
        return self._listing[0]

    @cached_property
    def _listing(self) -> tuple[list[Key], dict[Key, str]]:
        """The instances on disk, and the folders that only copy one of them, each with its original's id."""
        keys: list[Key] = []
        copies: dict[Key, str] = {}
        for language, folder in sorted(self.layout.languages.items()):
            ids = sorted(subfolders(folder))
            copied = find_copies(language, folder, ids)
            keys += [(language, id) for id in ids if id not in copied]
            copies |= {(language, id): original for id, original in copied.items()}
        return keys, copies

    def flaws(self, split: str | None = None) -> dict[str, str]:
        """What is amiss, for each `language/id` that is a copy, or that a split lists in vain."""
        keys, copies = self._listing
        flaws = {
            "/".join(key): f"It is a copy of {original}, so it is not counted; remove it."
            for key, original in copies.items()
        }
        for name, members in self.splits.items():
            for key in sorted(members.difference(keys, copies)) if split in (None, name) else ():
                flaws["/".join(key)] = (
                    f"The {name} split lists it and the corpus lacks it; restore it, or build it again."
                )
        return flaws

    def __len__(self) -> int:
        return len(self._keys)

    def __iter__(self) -> Iterator[Instance]:
        return map(self._instance, self._keys)

    @overload
    def __getitem__(self, which: int | str) -> Instance: ...
    @overload
    def __getitem__(self, which: slice) -> "Corpus": ...
    def __getitem__(self, which: int | str | slice) -> "Instance | Corpus":
        if isinstance(which, slice):
            return self.with_keys(self._keys[which])
        if not isinstance(which, str):
            return self._instance(self._keys[which])
        language, _, id = which.strip().rpartition("/")
        languages = [canonical_language(language)] if language else list(self.layout.languages)
        named = [self._instance((language, id)) for language in languages if id not in ("", ".", "..")]
        found = [instance for instance in named if os.path.isdir(self._folder((instance.language, id)))]
        if len(found) != 1:
            cause = "several languages; write language/id" if found else "no language"
            raise KeyError(f"{self.path} has the instance {which!r} in {cause}.")
        return found[0]

    @property
    def languages(self) -> dict[str, int]:
        """How many instances each language has."""
        return dict(Counter(language for language, _ in self._keys))

    @property
    def originals(self) -> "Corpus":
        """These instances without the variants among them."""
        return self.with_keys([key for key in self._keys if not self._is_variant(key)])

    @cached_property
    def families(self) -> dict[str, "Corpus"]:
        """The originals of each family, by `language/family`. Finding them opens every `instance.json`."""
        members: dict[str, list[Key]] = {}
        for key in self.originals._keys:
            if family := self._family(key):
                members.setdefault(f"{key[0]}/{family}", []).append(key)
        return {name: self.with_keys(keys) for name, keys in members.items()}

    def folders(self) -> Iterator[str]:
        """The folder of each instance."""
        return map(self._folder, self._keys)

    @property
    def hash(self) -> str:
        """Changes when any of these instances does."""
        return corpus_hash((instance.key, instance.claimed_hash) for instance in self)

    @cached_property
    def splits(self) -> Mapping[str, frozenset[Key]]:
        """Each split's members, as pairs of language and id. Empty before `split`."""
        return read_splits(self.layout)

    def split_of(self, instance: Instance) -> str | None:
        return self._split_of((instance.language, instance.id))

    @property
    def unassigned(self) -> "Corpus":
        """The instances in no split: added since `split`, or left out by it as near-duplicates."""
        return self.with_keys([key for key in self._keys if self._split_of(key) is None])

    def select(
        self,
        *,
        split: str | None = None,
        languages: str | Iterable[str] | None = None,
        variants: str | Iterable[str] | None = None,
        min_hardness: float | None = None,
        licences: str | Iterable[str] | None = None,
    ) -> "Corpus":
        """The instances that meet every condition, and then their `variants`: `renamed`, `twin`, `longer`."""
        keys = self._keys
        if split is not None and (split := split.strip().lower()) != "all":
            if split not in self.splits:
                fix = f"choose {', '.join(self.splits)} or all" if self.splits else "run `traceeval split`"
                raise InputError(f"{self.path} has no split {split!r}; {fix}.")
            members = self.splits[split]
            keys = [key for key in keys if self._original(key) in members]
        if wanted := {canonical_language(language) for language in _several(languages)}:
            if absent := wanted.difference(self.layout.languages):
                present = ", ".join(self.layout.languages)
                raise InputError(f"{self.path} has no {min(absent)} instances; choose from {present}.")
            keys = [key for key in keys if key[0] in wanted]
        chosen = self.with_keys(keys)
        if min_hardness is not None:
            chosen = chosen.filter(lambda one: one.hardness is not None and one.hardness >= min_hardness)
        if allowed := _several(licences):
            chosen = chosen.filter(lambda one: is_allowed(one.licence, allowed))
        return chosen._and_variants(_several(variants))

    def filter(self, keep: Callable[[Instance], object]) -> "Corpus":
        return self.with_keys([key for key in self._keys if keep(self._instance(key))])

    def sample(self, count: int, *, seed: int = 0) -> "Corpus":
        """Draws at most `count` originals, with their selected variants. A larger sample contains a smaller.

        Families are drawn whole, so the first is taken even if it has more than `count` members.
        """
        if count < 0:
            raise InputError(f"A sample of {count} cannot be taken; give 0 or more.")
        drawn: set[Key] = set()
        for group in self._draws(seed) if count else ():
            if drawn and len(drawn) + len(group) > count:
                break
            drawn.update(group)
        return self.with_keys([key for key in self._keys if self._original(key) in drawn])

    def shuffled(self, *, seed: int = 0) -> "Corpus":
        """Returns these instances in the order that `sample` draws them, each variant after its original."""
        places = {key: place for place, key in enumerate(chain.from_iterable(self._draws(seed)))}
        return self.with_keys(sorted(self._keys, key=lambda key: (places[self._original(key)], key)))

    def _draws(self, seed: int) -> Iterator[Sequence[Key]]:
        """The originals in random order, a family at a time. Until a family comes up, only those are read."""
        for key in sorted(set(map(self._original, self._keys)), key=lambda key: _lot(seed, key)):
            family = self._instance(key).family
            members = self.families.get(f"{key[0]}/{family}") if family else None
            if members is None or key not in members._keys:
                yield [key]
            # A family is drawn by its first member alone, so a large one is no likelier than a small.
            elif key == min(members._keys):
                yield sorted(members._keys)

    def to_pandas(self) -> Any:
        """A `DataFrame` with one row for each instance: where it is from, and its size."""
        return instance_table(self, self.split_of)

    def to_parquet(self, output: StrPath) -> dict[str, int]:
        """Writes these instances and their variants to a new folder. Returns the rows of each split."""
        from traceeval.corpus.parquet.exporting import to_parquet

        return to_parquet(self, output)

    def _and_variants(self, kinds: list[str]) -> "Corpus":
        if unknown := set(kinds).difference(VARIANT_KINDS):
            raise InputError(f"There is no variant {min(unknown)!r}; use {' or '.join(VARIANT_KINDS)}.")
        if not kinds:
            return self
        keys = set(self._keys)
        wanted = (
            key for key in self._variant_keys if self._is_variant(key) and variant_kind(key[1]) in kinds
        )
        return self.with_keys(sorted(keys.union(key for key in wanted if self._original(key) in keys)))

    @cached_property
    def _variant_keys(self) -> frozenset[Key]:
        home = self.layout.root / VARIANTS
        return frozenset((name, id) for name in subfolders(home) for id in subfolders(home / name))

    def _is_variant(self, key: Key) -> bool:
        return VARIANT_MARK in key[1] and key in self._variant_keys

    def _original(self, key: Key) -> Key:
        return (key[0], key[1].rpartition(VARIANT_MARK)[0]) if self._is_variant(key) else key

    def _split_of(self, key: Key) -> str | None:
        original = self._original(key)
        return next((name for name, members in self.splits.items() if original in members), None)

    def _instance(self, key: Key) -> Instance:
        return Instance(*key, self._folder(key))

    def _folder(self, key: Key) -> str:
        language, id = key
        if self._is_variant(key):
            return f"{self.layout.root}/{VARIANTS}/{language}/{id}"
        return f"{self.layout.languages.get(language) or self.layout.root / language}/{id}"

    def _family(self, key: Key) -> str | None:
        """An instance's family. A file that is laid out as we write it need not be parsed for that."""
        with contextlib.suppress(OSError):
            stored = read_bytes(f"{self._folder(key)}/instance.json")
            if line := _FAMILY_LINE.search(stored):
                return line[1].decode()
            if stored.startswith(b'{\n  "format"') and b'"family"' not in stored:
                return None
        return self._instance(key).family

    def with_keys(self, keys: Sequence[Key] | None) -> "Corpus":
        """Another selection from the same folder. `None` selects all its originals."""
        return Corpus(self.path, self.layout, keys)

    def _repr_html_(self) -> str:
        from traceeval.corpus.display import corpus_html

        return corpus_html(self)

    def __repr__(self) -> str:
        counts = ", ".join(f"{count:,} {language}" for language, count in self.languages.items())
        return f"<Corpus {self.path}: {counts or 'empty'}>"


def _several(names: str | Iterable[str] | None) -> list[str]:
    return [name.strip() for name in ([names] if isinstance(names, str) else names or ())]


def _lot(seed: int, key: Key) -> bytes:
    return hashlib.sha256(f"{seed} {key[0]}/{key[1]}".encode(errors="backslashreplace")).digest()
