"""Names that mean something to the standard library, and new names that mean nothing."""

import builtins
import contextlib
import functools
import hashlib
import importlib
import itertools
import keyword
import sys
import types
from collections.abc import Iterable

_ALWAYS = ("builtins", "collections", "collections.abc", "functools", "io", "re", "types")
# Only these are imported to be looked at: some others act when they are imported.
_WHEN_IMPORTED = frozenset(
    """abc argparse array ast asyncio calendar codecs configparser contextlib contextvars csv dataclasses
    datetime decimal difflib enum fractions gzip hashlib html.parser inspect ipaddress json logging
    numbers os pathlib pickle pprint queue random reprlib shlex socket sqlite3 string struct tempfile
    textwrap threading time traceback typing unittest.mock urllib.parse uuid warnings weakref
    xml.etree.ElementTree zipfile""".split()  # noqa: SIM905
)
_SYLLABLES = [consonant + vowel for consonant in "bdfgklmnprstvz" for vowel in "aeiou"]


def foreign_members(imported: set[str]) -> frozenset[str]:
    """The attributes that objects of the standard library may have, given the packages imported."""
    modules = [*_ALWAYS, *[name for name in _WHEN_IMPORTED if name.partition(".")[0] in imported]]
    return frozenset().union(*map(_members, modules))


@functools.cache
def _members(module_name: str) -> frozenset[str]:
    names: set[str] = set()
    with contextlib.suppress(ImportError):
        for cls in list(vars(importlib.import_module(module_name)).values()):
            if isinstance(cls, type):
                names.update(dir(cls))
                # Those that are set on instances.
                if isinstance(constructor := vars(cls).get("__init__"), types.FunctionType):
                    names.update(constructor.__code__.co_names)
    return frozenset(names)


def new_names(names: Iterable[str], taken: set[str], salt: bytes) -> dict[str, str]:
    """Made-up words that keep each name's leading underscores and capitals."""
    taken = {word.lower() for word in (*taken, *keyword.kwlist, *dir(builtins), *sys.stdlib_module_names)}
    chosen = {}
    for name in sorted(names):
        for attempt in itertools.count():
            digest = hashlib.sha256(b"%s %s %d" % (salt, name.encode(), attempt)).digest()
            word = "".join(_SYLLABLES[byte % len(_SYLLABLES)] for byte in digest[:3])
            if word not in taken:
                break
        taken.add(word)
        stem = name.lstrip("_")
        styled = word.upper() if stem[1:] and stem.isupper() else word.title() if stem[:1].isupper() else word
        chosen[name] = name.removesuffix(stem) + styled
    return chosen
