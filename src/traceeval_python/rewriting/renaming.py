"""Copies of a program with made-up names and no comments, docstrings or telling messages."""

import ast
import enum
import hashlib
import re
from collections.abc import Iterator, Mapping

from traceeval.backend import Program, Renamed
from traceeval_python.parsing.modules import SUFFIXES, Module, parse_program
from traceeval_python.rewriting.messages import blur_messages
from traceeval_python.rewriting.occurrences import Role, Survey
from traceeval_python.rewriting.vocabulary import foreign_members, new_names

_WORD = re.compile(r"[^\W\d]\w*")
_KEPT = frozenset({"self", "cls", "main", "_"})
_RESERVED = re.compile(r"__.*__|_[a-z_]+_|_[A-Za-z0-9]+__.+|_+")
"""Special names of Python and of `enum`, and mangled ones."""


class _Caution(enum.IntEnum):
    """How names that occur in strings are treated. Each step renames less and breaks less."""

    RENAME_IN_STRINGS = enum.auto()
    KEEP_NAMES_IN_STRINGS = enum.auto()
    KEEP_MEMBERS = enum.auto()


def renamed_copies(program: Program) -> Iterator[Renamed]:
    """Yields renamed copies from the boldest to the most cautious, each first without its
    messages' wording.
    """
    for caution in _Caution:
        yield (blurred := _renamed(program, caution, blurs=True))
        if (plain := _renamed(program, caution, blurs=False)) != blurred:
            yield plain


def _renamed(program: Program, caution: _Caution, *, blurs: bool) -> Renamed:
    modules = parse_program(program)
    sources = b"".join(program.sources(SUFFIXES).values())
    for module in modules:
        _remove_docstrings(module.tree, leave_empty=b"__doc__" in sources)
    if blurs:
        blur_messages(modules)
    survey = Survey(modules)
    variables, members = _choose(survey, modules, caution)
    taken = set(_WORD.findall(sources.decode(errors="replace")))
    new = new_names(variables | members, taken, hashlib.sha256(sources).digest())
    by_role = {Role.VARIABLE: variables, Role.MEMBER: members, Role.FOREIGN: set()}
    tables = {role: {name: new[name] for name in names} for role, names in by_role.items()}
    for node, field, role in survey.occurrences:
        value = getattr(node, field)
        if isinstance(value, list):
            setattr(node, field, [_replace(name, tables[role]) for name in value])
        elif value is not None:
            setattr(node, field, _replace(value, tables[role]))
    if caution is _Caution.RENAME_IN_STRINGS:
        distinctive = {name: new[name] for name in new if _is_distinctive(name, modules)}
        for string in survey.strings:
            string.value = _replace(str(string.value), distinctive)
    paths = {path: _moved(path, tables[Role.VARIABLE]) for path in program.files}
    texts = {module.path: ast.unparse(module.tree) for module in modules if module.parses}
    files = {**program.files, **{path: f"{text}\n".lstrip("\n").encode() for path, text in texts.items()}}
    return Renamed(program=Program({paths[path]: content for path, content in files.items()}), paths=paths)


def _choose(survey: Survey, modules: list[Module], caution: _Caution) -> tuple[set[str], set[str]]:
    """The names to change where they are variables, and where they are members."""
    foreign = foreign_members(survey.packages)
    defined = survey.variables | survey.members
    kept = _KEPT | survey.borrowed | {name for name in defined if _RESERVED.fullmatch(name)}
    texts = [str(string.value) for string in survey.strings]
    if caution is _Caution.RENAME_IN_STRINGS:
        # Such as a key of `**keywords`, or a field in a template.
        quoted = {*texts, *[name for text in texts for name in re.findall(r"[{(.](\w+)", text)]}
        quoted = {name for name in quoted if not _is_distinctive(name, modules)}
    else:
        quoted = {word for text in texts for word in _WORD.findall(text)}
        kept |= {name for name in quoted if _is_distinctive(name, modules) or name in texts}
    keywords = {name for name, receiver in survey.keywords if receiver is None or receiver in foreign}
    members = defined - kept - quoted - keywords - (survey.attributes & foreign)
    # What the program only reads after a dot may be anyone's.
    members -= survey.attributes - survey.members if caution > _Caution.RENAME_IN_STRINGS else set()
    if caution is _Caution.KEEP_MEMBERS:
        return survey.variables - kept - quoted - survey.attributes, set()
    return survey.variables - kept, members


def _is_distinctive(name: str, modules: list[Module]) -> bool:
    """Whether a word in a string is more likely this name than an ordinary word."""
    if any(module.name.startswith(f"{name}.") for module in modules):
        return True
    return len(name) > 2 and ("_" in name.strip("_") or not name.islower())


def _replace(text: str, table: Mapping[str, str]) -> str:
    return _WORD.sub(lambda word: table.get(word[0], word[0]), text)


def _moved(path: str, table: Mapping[str, str]) -> str:
    *folders, file = path.split("/")
    if (stem := file.removesuffix(".py")) != file:
        file = f"{table.get(stem, stem)}.py"
    return "/".join([*[table.get(folder, folder) for folder in folders], file])


def _remove_docstrings(tree: ast.Module, *, leave_empty: bool) -> None:
    """Strings that stand alone as comments go too. A program that reads `__doc__` finds an empty one."""
    for node in ast.walk(tree):
        for field in ("body", "orelse", "finalbody"):
            block = getattr(node, field, None)
            if not isinstance(block, list) or not block:
                continue
            kept = [statement for statement in block if not _is_bare_string(statement)]
            if leave_empty and _is_bare_string(block[0]):
                kept.insert(0, ast.Expr(ast.Constant("")))
            block[:] = kept or ([] if node is tree else [ast.Pass()])


def _is_bare_string(statement: ast.stmt) -> bool:
    match statement:
        case ast.Expr(value=ast.Constant(value=str())):
            return True
    return False
