"""Reads Jelly's JSON, which names a JavaScript function by where it starts and ends."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from typing import Any, NamedTuple

from traceeval.errors import InputError
from traceeval.graph_formats.edges import seen_through
from traceeval.index import Node, Span


class _Function(NamedTuple):
    id: int
    start: tuple[int, int]
    """The line and the column."""
    end: tuple[int, int]

    @property
    def span(self) -> Span:
        return Span(self.start[0], self.end[0])


def is_jelly(parsed: object) -> bool:
    """Whether parsed JSON has Jelly's layout."""
    return isinstance(parsed, dict) and parsed.keys() >= {"fun2fun", "functions", "files"}


def read_jelly(parsed: Any, place: str, nodes: Sequence[Node]) -> dict[str, list[str]]:
    """Each caller's callees, named after the `nodes` at their places. `place` names the file in errors."""
    try:
        in_file = _functions_by_file(parsed)
        edges = [(int(caller), int(callee)) for caller, callee in parsed["fun2fun"]]
    except (KeyError, TypeError, AttributeError, ValueError, OverflowError):
        raise InputError(
            f"{place} is Jelly's JSON, but a function or edge is damaged; write it again."
        ) from None
    nodes_in: defaultdict[str, list[Node]] = defaultdict(list)
    for node in nodes:
        if node.spans:
            nodes_in[node.file].append(node)
    if not nodes_in:
        raise InputError(
            f"{place} is Jelly's JSON, which gives places and no names; score it against a recording, "
            "a corpus, or a folder with the program and its callgraph.json."
        )
    ours = {path: file for path in in_file if (file := _same_file(path, nodes_in))}
    if not ours:
        raise InputError(
            f"{place} has none of the gold's files, such as {next(iter(nodes_in))}; "
            "run Jelly in the root of the same sources, with `-b .`."
        )
    names: dict[int, str] = {}
    modules = set()
    for path, functions in in_file.items():
        # The module spans its whole file, and is listed after a function that does so too.
        module = max(functions, key=lambda each: (each.end, -each.start[0], -each.start[1], each.id))
        modules.add(module.id)
        if path in ours:
            own = nodes_in[ours[path]]
            names.update((module.id, node.name) for node in own if node.kind == "top_level")
            names |= _names([each for each in functions if each != module], own, path, place)
    # Loading a module is no call.
    return seen_through(names, (edge for edge in edges if edge[1] not in modules))


def _functions_by_file(parsed: Any) -> dict[str, list[_Function]]:
    functions, files = parsed["functions"], dict(enumerate(parsed["files"]))
    in_file = defaultdict(list)
    for id, location in enumerate(functions) if isinstance(functions, list) else functions.items():
        if "?" not in location:  # Jelly's mark for code that it made up.
            file, line, column, last_line, last_column = map(int, location.split(":"))
            function = _Function(int(id), (line, column), (last_line, last_column))
            in_file[files[file].replace("\\", "/")].append(function)
    return in_file


def _same_file(path: str, files: Collection[str]) -> str | None:
    """The gold's name for a file. Jelly's paths start at its base folder, which may be above or below."""
    if path in files:
        return path
    if "node_modules" in path.split("/"):
        return None
    if within := [file for file in files if path.endswith(f"/{file}")]:
        return max(within, key=len)
    around = [file for file in files if file.endswith(f"/{path}")]
    return around[0] if len(around) == 1 else None


def _names(functions: list[_Function], nodes: list[Node], path: str, place: str) -> dict[int, str]:
    """Names the functions of one file. Those that share their first and last lines pair off in order."""
    theirs: defaultdict[Span, list[_Function]] = defaultdict(list)
    for function in sorted(functions, key=lambda each: (each.start, -each.end[0], -each.end[1])):
        theirs[function.span].append(function)
    ours: defaultdict[Span, list[Node]] = defaultdict(list)
    for node in nodes:
        for span in node.spans if node.kind != "top_level" else ():
            ours[span].append(node)
    written = [span for span, group in ours.items() if any(node.kind != "constructor" for node in group)]
    if 2 * sum(span not in theirs for span in written) > len(written):
        raise InputError(
            f"{place} has the functions of {path} on other lines than the gold; analyse the same sources."
        )
    names: dict[int, str] = {}
    classes = []
    for span, group in theirs.items():
        here = ours.get(span, [])
        plain = [node.name for node in here if node.kind != "constructor"]
        if len(group) == len(plain):
            names.update(zip((each.id for each in group), plain, strict=True))
        elif len(group) == len(with_classes := list(_with_classes(here))):
            names.update((each.id, name) for each, name in zip(group, with_classes, strict=True) if name)
        elif not plain:
            classes += group
        else:  # A name that fits no node makes its edges wrong, where a guess might make them right.
            names.update((each.id, f"{path}@{each.start[0]}:{each.start[1]}") for each in group)
    # Jelly puts a constructor at its class's place. A class that declares none stays see-through.
    named = set(names.values())
    for node in nodes:
        for span in node.spans if node.kind == "constructor" and node.name not in named else ():
            if around := [
                each for each in classes if each.start[0] <= span.first <= span.last <= each.end[0]
            ]:
                names[max(around, key=lambda each: each.start).id] = node.name
    return names


def _with_classes(nodes: list[Node]) -> Iterator[str | None]:
    """What Jelly lists for classes that are written on one line: each class, and then its members."""
    constructors = {node.owner: node.name for node in nodes if node.kind == "constructor"}
    seen = set()
    for node in nodes:
        if node.owner and node.owner not in seen:
            seen.add(node.owner)
            yield constructors.get(node.owner)
        if node.kind != "constructor":
            yield node.name
