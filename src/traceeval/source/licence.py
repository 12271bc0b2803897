"""Identifies a source's licence as an SPDX id. When in doubt it says so, and does not guess."""

import re
from collections.abc import Iterable

from traceeval.source.records import Source

UNKNOWN = "NOASSERTION"

_NOTICE = re.compile(
    r"(?:(?:[\w-]+/)*META-INF/|LICEN[CS]ES/.*|(?:[a-z0-9]+[-_.])?)"
    r"(?:(?:UN)?LICEN[CS]E|COPYING|COPYRIGHT|NOTICE)(?:[-_.][\w.-]*)?|LICEN[CS]ES/[^/]+",
    re.IGNORECASE,
)
_CODE = (".py", ".js", ".mjs", ".cjs", ".ts", ".java", ".json", ".class")

# Tried in order on a notice's words. A licence's title outranks the licences that its text mentions.
_BY_TEXT = (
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
    ("CC0-1.0", r"^.{0,300}cc0 1 0 universal"),
    ("Unlicense", r"free and unencumbered software released into the public domain"),
    ("JSON", r"permission is hereby granted free of charge.*used for good not evil"),
    ("BSL-1.0", r"boost software license version 1 0"),
    ("MIT", r"permission is hereby granted free of charge to any person obtaining a copy of this software"),
    ("ISC", r"distribute this software for any purpose with or without fee is hereby granted provided"),
    ("0BSD", r"distribute this software for any purpose with or without fee is hereby granted"),
    ("BSD-4-Clause", r"redistribution and use in source and binary forms.*all advertising materials"),
    ("BSD-3-Clause", r"redistribution and use in source and binary forms.*to endorse or promote"),
    ("BSD-2-Clause", r"redistribution and use in source and binary forms"),
    ("Zlib", r"altered source versions must be plainly marked as such"),
)
_BY_NAME = (
    ("MIT", r"(the )?(mit|expat)( x11)?( licen[cs]e)?( mit)?"),
    ("Apache-2.0", r"(the )?apache( software)?( licen[cs]e)?( version)? v?2( 0)?( licen[cs]e)?"),
    ("BSD-3-Clause", r"(the )?(bsd 3( clause)?|3 clause bsd|(new|modified|revised) bsd)( licen[cs]e)?"),
    ("BSD-2-Clause", r"(the )?(bsd 2( clause)?|2 clause bsd|simplified bsd)( licen[cs]e)?"),
    ("ISC", r"isc( licen[cs]e)?( iscl)?"),
)
_IDS = [*(spdx for spdx, _ in _BY_TEXT), "MIT-0", "WTFPL", "Python-2.0", "BlueOak-1.0.0", "Artistic-2.0"]
_KNOWN_IDS = {spdx.lower(): spdx for id in _IDS for spdx in (id, id.replace("-only", "-or-later"))}
_OPERATOR = re.compile(r"\s+(AND|OR)\s+")


def notice_files(source: Source) -> dict[str, bytes]:
    paths = (path for path in source.paths if _NOTICE.fullmatch(path) and not path.endswith(_CODE))
    return {path: source.read(path) for path in paths}


def identify(declared: str | None, notices: Iterable[bytes]) -> str:
    """What the package declares, where that is unambiguous; else what its notices say."""
    if declared and (spdx := _from_declaration(declared.strip().strip("()"))):
        return spdx
    texts = [notice.decode("utf-16" if b"\0" in notice[:8] else "utf-8", "replace") for notice in notices]
    for group in (texts, [declared or ""]):
        if found := sorted(set(filter(None, map(_from_text, group)))):
            return " AND ".join(found)
    return UNKNOWN


def is_allowed(expression: str | None, allowed: Iterable[str]) -> bool:
    """Whether the allowed licences suffice: for one alternative of an OR, and all parts of an AND."""
    names = {name.lower() for name in allowed}
    return any(
        names.issuperset(alternative.lower().split(" and "))
        for alternative in (expression or UNKNOWN).split(" OR ")
    )


def _words(text: str) -> str:
    return " ".join(re.findall(r"[a-z0-9]+", text.lower()))


def _from_declaration(declared: str) -> str | None:
    parts = _OPERATOR.split(declared.rpartition("::")[2].strip())
    for position in range(0, len(parts), 2):
        words = _words(parts[position])
        named = (spdx for spdx, pattern in _BY_NAME if re.fullmatch(pattern, words))
        spdx = _KNOWN_IDS.get(parts[position].lower()) or next(named, None)
        if spdx is None:
            return None
        parts[position] = spdx
    return " ".join(parts)


def _from_text(text: str) -> str | None:
    words = _words(text)
    return next((spdx for spdx, pattern in _BY_TEXT if re.search(pattern, words)), None)
