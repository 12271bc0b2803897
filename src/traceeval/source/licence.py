"""Identifies a source's licence as an SPDX id. When in doubt it says so, and does not guess."""

import functools
import re
from collections.abc import Iterable
from importlib import import_module
from typing import Any

from traceeval.source.records import Source

UNKNOWN = "NOASSERTION"

_NOTICE = re.compile(
    r"(?:(?:[\w-]+/)*META-INF/|LICEN[CS]ES/.*|(?:[a-z0-9]+[-_.])?)"
    r"(?:(?:UN)?LICEN[CS]E|COPYING|COPYRIGHT|NOTICE)(?:[-_.][\w.-]*)?|LICEN[CS]ES/[^/]+",
    re.IGNORECASE,
)
_CODE = (".py", ".js", ".mjs", ".cjs", ".ts", ".java", ".json", ".class")

_BSD = r"redistribution and use in source and binary forms"
# BSD's conditions and then its disclaimer, with no room between them for a condition of anyone's own.
_TWO_CLAUSES = (
    _BSD + r".{0,200}?redistributions? (of|in) source code must retain.{0,160}?"
    r"redistributions? in binary form must reproduce.{0,220}?provided with the distribution"
)
_NO_ENDORSEMENT = r".{0,200}?to endorse or promote.{0,100}?prior written permission"
_DISCLAIMER = r" (disclaimer )?th(is|e) (\w+ ){0,3}is provided"

# Tried in order on a notice's words. A licence's title outranks the licences that its text mentions.
_BY_TEXT = (
    (UNKNOWN, r"commons clause license condition"),
    ("BUSL-1.1", r"^.{0,600}business source license 1 1"),
    ("SSPL-1.0", r"^.{0,300}server side public license version 1"),
    ("Elastic-2.0", r"^.{0,300}elastic license 2 0"),
    ("CC-BY-NC-4.0", r"^.{0,300}attribution noncommercial 4 0"),
    ("AGPL-3.0-only", r"^.{0,300}gnu affero general public license version 3"),
    ("LGPL-3.0-only", r"^.{0,300}gnu lesser general public license version 3"),
    ("LGPL-2.1-only", r"^.{0,300}gnu lesser general public license version 2 1"),
    ("GPL-3.0-only", r"^.{0,300}gnu general public license version 3"),
    ("GPL-2.0-only", r"^.{0,300}gnu general public license version 2"),
    ("MPL-2.0", r"^.{0,300}mozilla public license (version|v) 2 0"),
    ("EPL-2.0", r"^.{0,300}eclipse public license v 2 0"),
    ("EPL-1.0", r"^.{0,300}eclipse public license v 1 0"),
    ("Apache-2.0", r"^.{0,600}apache licen[cs]e version 2 0"),
    ("PSF-2.0", r"^.{0,600}python software foundation license version 2"),
    ("ZPL-2.1", r"^.{0,300}zope public license zpl version 2 1"),
    ("ZPL-2.0", r"^.{0,300}zope public license zpl version 2 0"),
    ("CC0-1.0", r"^.{0,300}cc0 1 0 universal"),
    ("Unlicense", r"free and unencumbered software released into the public domain"),
    ("JSON", r"permission is hereby granted free of charge.*used for good not evil"),
    ("BSL-1.0", r"boost software license version 1 0"),
    ("MIT", r"permission is hereby granted free of charge to any person obtaining a copy of this software"),
    ("ISC", r"distribute this software for any purpose with or without fee is hereby granted provided"),
    ("0BSD", r"distribute this software for any purpose with or without fee is hereby granted"),
    (
        "BSD-4-Clause",
        _TWO_CLAUSES + r".{0,4}all advertising materials.{0,300}?" + _NO_ENDORSEMENT + _DISCLAIMER,
    ),
    ("BSD-3-Clause", _TWO_CLAUSES + _NO_ENDORSEMENT + _DISCLAIMER),
    ("BSD-2-Clause", _TWO_CLAUSES + _DISCLAIMER),
    (UNKNOWN, _BSD),
    ("Zlib", r"altered source versions must be plainly marked as such"),
)
_BY_NAME = (
    ("MIT", r"(the )?(mit|expat)( x11)?( licen[cs]e)?( mit)?"),
    ("Apache-2.0", r"(the )?apache( software)?( licen[cs]e)?( version)? v?2( 0)?( licen[cs]e)?"),
    ("BSD-3-Clause", r"(the )?(bsd 3( clause)?|3 clause bsd|(new|modified|revised) bsd)( licen[cs]e)?"),
    ("BSD-2-Clause", r"(the )?(bsd 2( clause)?|2 clause bsd|simplified bsd)( licen[cs]e)?"),
    ("ISC", r"isc( licen[cs]e)?( iscl)?"),
)
_OPERATOR = re.compile(r"(\)*\s+(?:AND|OR)\s+\(*|^\(+|\)+$)")
_SAYS_NOTHING = re.compile(
    r"licen[cs]e[ds]?|see|in|file|txt|md|rst|copying|the|osi|approved|style|like|dual|unknown|noassertion"
    r"|https?|www|org|opensource|html|php|software|v"
)


def notice_files(source: Source) -> dict[str, bytes]:
    """Returns the contents of a source's licence and notice files, by path."""
    paths = (path for path in source.paths if _NOTICE.fullmatch(path) and not path.endswith(_CODE))
    return {path: source.read(path) for path in paths}


def identify(declared: str | None, notices: Iterable[bytes]) -> str:
    """The SPDX expression that a package declares; else what its notices say, if nothing contradicts them."""
    declared = (declared or "").rpartition("::")[2].strip()
    if spdx := _from_declaration(declared):
        return spdx
    texts = [notice.decode("utf-16" if b"\0" in notice[:8] else "utf-8", "replace") for notice in notices]
    found = set(filter(None, map(_from_text, [*texts, declared])))
    # A vague "BSD" is settled by a BSD notice. "Proprietary" is not settled by an MIT one.
    known = set(re.findall(r"[a-z]+", " ".join([*texts, *found]).lower()))
    claims = {word for word in re.findall(r"[a-z]+", declared.lower()) if not _SAYS_NOTHING.fullmatch(word)}
    is_borne_out = _from_text(declared) or all(
        word.removesuffix("v") in known or word in known for word in claims
    )
    return " AND ".join(sorted(found)) if found and is_borne_out and UNKNOWN not in found else UNKNOWN


def is_allowed(expression: str | None, allowed: Iterable[str]) -> bool:
    """Whether the allowed licences suffice: for one alternative of an OR, and all parts of an AND."""
    return _is_allowed(expression or UNKNOWN, frozenset(name.lower() for name in allowed))


@functools.lru_cache(maxsize=256)
def _is_allowed(expression: str, names: frozenset[str]) -> bool:
    def holds(part: Any) -> bool:
        if part.isliteral:
            return str(part).lower() in names
        return (any if part.operator.strip() == "OR" else all)(map(holds, part.args))

    parsed = _parsed(expression, validate=False)
    return parsed is not None and holds(parsed)


@functools.cache
def _spdx() -> Any:
    """The SPDX licence list. It takes a moment to load, which most commands need not spend."""
    return import_module("license_expression").get_spdx_licensing()


def _parsed(expression: str, *, validate: bool) -> Any:
    """Parses an SPDX expression. Gives None if it is not one or, under `validate`, has an unknown id."""
    try:
        return _spdx().parse(expression, validate=validate, strict=validate)
    except (import_module("license_expression").ExpressionError, IndexError, TypeError):
        return None


def _words(text: str) -> str:
    return " ".join(re.findall(r"[a-z0-9]+", text.lower()))


def _from_declaration(declared: str) -> str | None:
    def as_id(wording: str) -> str:
        return next((spdx for spdx, pattern in _BY_NAME if re.fullmatch(pattern, _words(wording))), wording)

    # The library would read a bare "GPL" as version 1.
    if not declared or re.search(r"(?<![\w-])GPL(?![- ]?v?\d)", declared, re.IGNORECASE):
        return None
    whole = as_id(declared)
    parsed = _parsed("".join(map(as_id, _OPERATOR.split(whole))), validate=True)
    return None if parsed is None else str(parsed)


def _from_text(text: str) -> str | None:
    words = _words(text)
    return next((spdx for spdx, pattern in _BY_TEXT if re.search(pattern, words)), None)
