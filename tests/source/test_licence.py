from pathlib import Path

import pytest

from tests.support import write
from traceeval.backend.sources import open_source
from traceeval.source.licence import identify, is_allowed, notice_files

MIT = (Path(__file__).parents[2] / "LICENSE").read_text()
BSD = """Redistribution and use in source
and binary forms ... 1. Redistributions of source code must retain ...
2. Redistributions in binary form must reproduce ... provided with the distribution.
{} THIS SOFTWARE IS PROVIDED"""
THIRD = "3. Neither ... to endorse or promote ... prior written permission."


@pytest.mark.parametrize(
    ("declared", "notices", "spdx"),
    [
        ("mit", [], "MIT"),
        ("The Apache Software License, Version 2.0", [], "Apache-2.0"),
        ("License :: OSI Approved :: MIT License", [], "MIT"),
        ("(MIT OR GPL-3.0-or-later)", [], "MIT OR GPL-3.0-or-later"),
        ("BSD", [], "NOASSERTION"),
        ("BSD", [BSD.format("")], "BSD-2-Clause"),
        ("BSD", [BSD.format(THIRD)], "BSD-3-Clause"),
        ("BSD", [BSD.format(f"3. All advertising materials ... {THIRD}")], "BSD-4-Clause"),
        ("BSD", [BSD.format("3. It is not for sale.")], "NOASSERTION"),
        (None, [BSD.format(f"{THIRD} 4. Changed files must say so.")], "NOASSERTION"),
        ("ZPL 2.1", [f"Zope Public License (ZPL) Version 2.1 {BSD.format(THIRD)}"], "ZPL-2.1"),
        (None, [MIT], "MIT"),
        (MIT, [], "MIT"),
        (None, [MIT + "shall be used for Good, not Evil."], "JSON"),
        (None, [MIT, "GNU GENERAL PUBLIC LICENSE\n Version 3"], "GPL-3.0-only AND MIT"),
        ("(MIT OR Apache-2.0) AND GPL-3.0-only", [], "(MIT OR Apache-2.0) AND GPL-3.0-only"),
        ("(MIT License OR Apache 2.0) AND ISC", [], "(MIT OR Apache-2.0) AND ISC"),
        ("ISC License (ISCL)", [], "ISC"),
        ("BUSL-1.1", [MIT], "BUSL-1.1"),
        ("MIT AND CC-BY-NC-4.0", [MIT], "MIT AND CC-BY-NC-4.0"),
        ("MIT AND LicenseRef-Ours", [MIT], "NOASSERTION"),
        ("Other/Proprietary License", [MIT], "NOASSERTION"),
        ("UNLICENSED", [MIT], "NOASSERTION"),
        ("GPL", [MIT], "NOASSERTION"),
        ("GPLv3", ["GNU GENERAL PUBLIC LICENSE\n Version 3"], "GPL-3.0-only"),
        ("SEE LICENSE IN LICENSE.md", [MIT], "MIT"),
        ("()", [], "NOASSERTION"),
        (None, [MIT, "Business Source License 1.1"], "BUSL-1.1 AND MIT"),
        (None, ["All rights reserved."], "NOASSERTION"),
    ],
)
def test_identify(declared, notices, spdx):
    for encoding in ("utf-8", "utf-16"):
        assert identify(declared, [notice.encode(encoding) for notice in notices]) == spdx


def test_a_filter_needs_every_part_of_one_alternative():
    assert is_allowed("MIT OR GPL-3.0-only", ["mit"])
    assert not is_allowed("GPL-3.0-only AND MIT", ["MIT"])
    assert is_allowed("GPL-3.0-only AND MIT", ["MIT", "GPL-3.0-only"])
    assert not is_allowed("(MIT OR Apache-2.0) AND GPL-3.0-only", ["MIT"])
    assert is_allowed("(MIT OR Apache-2.0) AND GPL-3.0-only", ["MIT", "GPL-3.0-only"])
    assert is_allowed("NOASSERTION", ["NOASSERTION"])
    assert not is_allowed(None, ["MIT"])


def test_notices_are_found(tmp_path):
    notices = {
        "LICENSE.txt",
        "MIT-LICENSE",
        "COPYING",
        "META-INF/NOTICE",
        "src/main/java/META-INF/LICENSE.txt",
    }
    write(tmp_path, dict.fromkeys([*notices, "license.py", "docs/license.rst"], ""))
    with open_source(tmp_path) as source:
        assert set(notice_files(source)) == notices
