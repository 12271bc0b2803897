"""What the shim is told about a program. shim/types.d.ts describes the same layout from its side."""

import functools
import itertools
import json
import re
from collections.abc import Callable, Iterable, Mapping
from typing import Any

import attrs

from traceeval.backend import Program
from traceeval_js.parsing import syntax
from traceeval_js.parsing.outline import MOST_SHARED_MODULES, Definition, Module, Outline
from traceeval_js.tracing.breakpoints import breakpoint_of, needs_pause
from traceeval_js.tracing.call_sites import LoggingProbe, stack_readings
from traceeval_js.tracing.hazards import EarlyCallees
from traceeval_js.tracing.insertions import Insertions
from traceeval_js.tracing.probe import Probe, suspends

_MODULE_SYNTAX = re.compile(rb"\b(?:import|export|await)\b|\b(?:const|let)\s+(?:module|exports|require|__)")
_UNITS_PER_BYTE = bytes(0 if 0x80 <= byte < 0xC0 else 2 if byte >= 0xF0 else 1 for byte in range(256))


@attrs.frozen
class Plan:
    """A program as it is prepared for one engine: the data that the shim reads, and the names
    of its nodes.
    """

    encoded: bytes
    handle: str
    nodes: tuple[str, ...]
    """The shim numbers them from 1."""
    node_files: Mapping[str, str]
    aliases: Mapping[str, str]
    texts: Mapping[str, str]
    """What V8 is to compile for each file that parsed."""
    unparsed: Mapping[str, int]
    """The line of the first error in each of the others."""


def make_plan(
    program: Program,
    outline: Outline,
    engine: str,
    written: Outline | None = None,
    *,
    counts_calls: bool = False,
    most_calls: int | None = None,
) -> Plan:
    """Numbers a program's nodes, and prepares its files for one engine.

    `written` is the source's outline, where the program that runs was transpiled from it.

    With `most_calls`, the run logs its calls.
    """
    written = written or outline
    nodes = written.nodes
    numbers = {name: number for number, name in enumerate(nodes, 1)}
    handle = _unused_name(outline)
    logs = most_calls is not None
    early = EarlyCallees.of(outline) if engine == "probe" else None
    setting = _Setting(handle, early, counts_calls, logs, len(nodes))
    files = [
        _prepared(module, setting, tuple(numbers[name] for name in _names_in(module)))
        for module in outline.modules
        if not module.root.has_error
    ]
    tracked = {number for file in files for number in file.tracked}
    tracked.difference_update(*(file.untracked for file in files))
    plan = {
        "handle": handle,
        "nodeCount": len(nodes),
        "countsCalls": counts_calls,
        "log": {"most": most_calls, "tracked": sorted(tracked)} if logs else None,
        "mayImport": any(_may_import(path, content) for path, content in program.files.items()),
        "maySpawn": any(b"child_process" in module.source for module in outline.modules),
    }
    return Plan(
        b'{"files":[%b],%b' % (b",".join(file.encoded for file in files), json.dumps(plan).encode()[1:]),
        handle,
        nodes,
        written.node_files,
        written.aliases,
        {file.path: file.text for file in files},
        {module.path: syntax.line(error) for module in outline.modules if (error := module.error)},
    )


@attrs.frozen
class _Setting:
    """All that a file's part of a plan depends on, besides the file and the numbers of its own nodes."""

    handle: str
    early: EarlyCallees | None
    """None under the inspector, which keeps no register."""
    counts_calls: bool
    logs: bool
    node_count: int


@attrs.frozen
class _Prepared:
    """One file's part of a plan."""

    path: str
    text: str
    encoded: bytes
    tracked: set[int]
    """In a run that logs, the nodes whose inserted code keeps track of their innermost call."""
    untracked: set[int]
    """Those for which it cannot. Several functions may be one node, which is then in both."""


# Each program is planned up to three ways, and the programs of one library share most of their files.
@functools.lru_cache(3 * MOST_SHARED_MODULES)
def _prepared(module: Module, setting: _Setting, own_numbers: tuple[int, ...]) -> _Prepared:
    numbers = dict(zip(_names_in(module), own_numbers, strict=True))
    handle, count = setting.handle, setting.node_count
    tracked, untracked = set[int](), set[int]()
    if setting.early is None and setting.logs:
        insertions = stack_readings(module, numbers, handle)
        file = _with_insertions(module, numbers, insertions, lambda _: False, logs=True)
    elif setting.early is None:
        file = _watched(module, numbers)
    elif setting.logs:
        logging = LoggingProbe(module, numbers, count, handle, setting.early)
        file = _with_insertions(module, numbers, logging.insertions, logging.keeps_register, logs=True)
        tracked.add(numbers[module.name])
        for function in module.functions:
            (tracked if logging.is_tracked(function) else untracked).add(numbers[function.name])
    else:
        probe = Probe(module, numbers, count, handle, setting.early, counts_calls=setting.counts_calls)
        file = _with_insertions(module, numbers, probe.insertions, probe.keeps_register)
    return _Prepared(module.path, file["text"], json.dumps(file).encode(), tracked, untracked)


def _names_in(module: Module) -> list[str]:
    return [module.name, *(function.name for function in module.functions)]


def _unused_name(outline: Outline) -> str:
    names = (f"$te{number}$" for number in itertools.count())
    return next(name for name in names if all(name.encode() not in found.source for found in outline.modules))


@functools.lru_cache(MOST_SHARED_MODULES)
def _may_import(path: str, content: bytes) -> bool:
    """Says whether the loader of ES modules could come into play. If it cannot, it need not be hooked."""
    if path.endswith((".mjs", "package.json")):
        return True
    return path.endswith(syntax.SUFFIXES) and _MODULE_SYNTAX.search(content) is not None


def _spans(module: Module) -> list[tuple[int, int]]:
    return [node.byte_range for node in (*(found.node for found in module.definitions), *module.made_up)]


def _with_insertions(
    module: Module,
    numbers: Mapping[str, int],
    insertions: Insertions,
    keeps_register: Callable[[Definition | None], bool],
    *,
    logs: bool = False,
) -> dict[str, Any]:
    source, moved = insertions.apply(module.source)
    # An arrow's last byte may be followed by more of its added body, so an end is where the next byte went.
    spans = [(moved(start), moved(end)) for start, end in _spans(module)]
    units = in_code_units(source, itertools.chain.from_iterable(spans))
    regions = [(units[start], units[end]) for start, end in spans]
    file = _file(module, source, regions, numbers, keeps_register)
    if logs:
        bodies = [moved(found.body.start_byte - 1) for found in module.definitions]
        units = in_code_units(source, bodies)
        facts = {
            span: {"body": units[body], "isAsync": found.is_async, "isGenerator": found.is_generator}
            for found, span, body in zip(module.definitions, regions, bodies, strict=False)
        }
        for region in file["regions"]:
            region |= facts.get((region["start"], region["end"]), {})
        file["isAsync"] = any(suspends(node) and module.function_around(node) is None for node in module.flow)
    return file


def _watched(module: Module, numbers: Mapping[str, int]) -> dict[str, Any]:
    spans = _spans(module)
    stops = [(function, breakpoint_of(function)) for function in module.functions]
    units = in_code_units(module.source, itertools.chain(*spans, (stop.offset for _, stop in stops)))
    regions = [(units[start], units[end]) for start, end in spans]
    return _file(module, module.source, regions, numbers, lambda _: False) | {
        "breakpoints": [
            {
                "offset": units[stop.offset],
                "node": numbers[function.name],
                "functionStart": units[function.node.start_byte],
                "needsPause": needs_pause(function),
                "passedOnResuming": stop.in_loop and function.is_generator,
            }
            for function, stop in stops
        ]
    }


def _file(
    module: Module,
    source: bytes,
    spans: list[tuple[int, int]],
    numbers: Mapping[str, int],
    keeps_register: Callable[[Definition | None], bool],
) -> dict[str, Any]:
    regions: list[dict[str, int]] = []
    for definition, (start, end) in itertools.zip_longest(module.definitions, spans):
        # A made-up function is see-through, as is a class that declares no constructor.
        is_class = definition is None or definition.is_class
        function = definition and (definition.constructor if is_class else definition)
        regions.append(
            {
                "start": start,
                "end": end,
                "node": numbers[function.name] if function else 0,
                "isClass": is_class,
                "keepsRegister": not is_class and keeps_register(definition),
            }
        )
    return {
        "path": module.path,
        "text": source.decode(),
        "node": numbers[module.name],
        "keepsRegister": keeps_register(None),
        "regions": sorted(regions, key=lambda region: (region["start"], -region["end"])),
    }


def in_code_units(source: bytes, offsets: Iterable[int]) -> dict[int, int]:
    """tree-sitter counts bytes, and V8 counts UTF-16 units."""
    if source.isascii():
        return {offset: offset for offset in offsets}
    units = {0: 0}
    for start, end in itertools.pairwise(sorted({0, *offsets})):
        units[end] = units[start] + sum(source[start:end].translate(_UNITS_PER_BYTE))
    return units
