"""Our list of standard-library names. It is data, so no score depends on the running interpreter."""

from functools import cache
from pathlib import Path

from traceeval.common.textfiles import read_text

VERSION = 1
"""Goes up with every change to a list, and stands in each signature."""

_LISTED = ("python", "javascript", "java")
_PYCG_OWNERS = {
    "<builtin>": "builtins",
    **{
        f"<**Py{owner.title()}**>": owner for owner in ("str", "list", "dict", "set", "tuple", "int", "float")
    },
}


@cache
def _members(language: str) -> dict[str, str]:
    """A line of a list is an owner, then its members. `*` stands for any member."""
    text = read_text(Path(__file__).with_name("data") / f"stdlib-{language}.txt")
    return {
        owner: f" {members} " for owner, _, members in (line.partition(" ") for line in text.splitlines())
    }


def has(language: str, name: str) -> bool:
    """Whether a plain, dotted name is on the list."""
    if language not in _LISTED:
        return False
    members = _members(language)
    owner, _, rest = name.partition("(")[0].partition(".")
    if language == "python":
        owner = _PYCG_OWNERS.get(owner, owner)
        if owner == "builtins" and rest:
            owner, _, rest = rest.partition(".")
    elif language == "javascript":
        if owner == "globalThis" and rest:
            owner, _, rest = rest.partition(".")
        owner, rest = owner.removeprefix("node:"), rest.removeprefix("prototype.")
    if not rest:
        return owner in members
    known, member = members.get(owner, ""), rest.partition(".")[0]
    return known == " * " or (member.isidentifier() and f" {member} " in known)
