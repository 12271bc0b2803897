"""Puts one test, its hooks and the set-up that it needs together as a script."""

from collections.abc import Mapping, Sequence

from tree_sitter import Node

from traceeval.backend.reasons import SkipError
from traceeval_js.analysis.resolution import relative_specifier
from traceeval_js.converting import prelude
from traceeval_js.converting.pieces import Piece, dedented, needed, piece, written
from traceeval_js.converting.registrations import Registration
from traceeval_js.converting.rewriting import Rewriter, quoted
from traceeval_js.converting.steps import Steps, context_use, indented
from traceeval_js.converting.suites import Case, Level
from traceeval_js.converting.testfile import ParsedFile
from traceeval_js.parsing.shapes import parameters
from traceeval_js.parsing.syntax import TYPED_PARAMETERS, parts

_NAMES = {"test": "runTest", "before_all": "setUp", "before_each": "setUp"}
_STRICT = ("'use strict';", '"use strict";')


class Drivers:
    """Writes a script for each test of one file."""

    def __init__(self, file: ParsedFile, rewriter: Rewriter, global_providers: Mapping[str, str]) -> None:
        """`global_providers` tells which set-up file defines each global variable."""
        self._file = file
        self._rewriter = rewriter
        self._prelude = prelude.prelude(file)
        for name, path in global_providers.items():
            if path != file.path and name not in file.variables.top_level:
                specifier = quoted(relative_specifier(file.location, path))
                self._prelude.append(
                    piece(f"import {specifier};" if file.is_esm else f"require({specifier});", name)
                )

    def write(self, case: Case) -> str:
        """Returns the script for one test. Raises `SkipError` if it cannot be written."""
        called = _in_order(case)
        for obstacle in [level.obstacle for level in case.levels] + [one.obstacle for _, one in called]:
            if obstacle:
                raise SkipError(obstacle.reason, obstacle.detail)
        blocks = [[*self._tallies(level), *level.setup] for level in case.levels]
        steps, counts = Steps(self._file), {"setUp": 0, "tearDown": 0, "runTest": 0}
        for depth, registration in called:
            stem = _NAMES.get(registration.role, "tearDown")
            counts[stem] += 1
            name = self._file.name(stem + (str(counts[stem]) if counts[stem] > 1 else ""))
            code = self._function(registration)
            blocks[depth].append(piece(f"const {name} = {code};"))
            steps.call(name, registration, code, *self._arguments(registration, case.row))
        blocks[-1] += self._runner(case, steps, "".join(one.code for block in blocks for one in block))
        frames = [level.frame_piece for level in case.levels]
        # Where the statements are themselves the test, any call among them may be a check.
        pieces = [*self._prelude, *frames, *(one for block in blocks for one in block)]
        kept = needed(pieces, every_call=case.test is None)
        blocks = [[one for one in block if one in kept] for block in blocks]
        directive = [blocks[0].pop(0)] if blocks[0] and blocks[0][0].code in _STRICT else []
        blocks[0][:0] = [*directive, *(one for one in self._prelude if one in kept)]
        return "\n".join(_nested(case.levels, blocks)) + "\n"

    def _tallies(self, level: Level) -> list[Piece]:
        return [
            prelude.tally(self._file, name, must_end=use.calls_end, subtests=use.subtests, context="{}")
            for name, use in level.contexts.items()
            if use.is_counted
        ]

    def _function(self, registration: Registration) -> str:
        function, callback = registration.function, registration.callback
        assert function is not None
        assert callback is not None
        use, replaced = context_use(self._file, registration), {}
        if use and not use.is_counted and len(listed := parameters(function)) == 1 and callback == function:
            holder = listed[0].parent
            written = holder if holder is not None and holder.type in TYPED_PARAMETERS else listed[0]
            replaced[written] = "()" if holder == function else ""
        return dedented(self._rewriter.code(callback, replaced), callback, self._file.content)

    def _arguments(self, registration: Registration, row: Node | None) -> tuple[list[str], int]:
        code = self._rewriter.code
        if registration.table is None:
            return [code(node) for node in registration.extra], len(registration.extra)
        if row is not None and row.type == "array":
            return [code(node) for node in parts(row)], len(parts(row))
        every = len(parameters(registration.function)) if registration.function else 0
        return [f"...[{code(row) if row else self._file.name('row')}].flat()"], every

    def _runner(self, case: Case, steps: Steps, code_so_far: str) -> list[Piece]:
        file, test = self._file, case.test
        context = "{}" if test and test.framework in ("ava", "tap") and ".context" in code_so_far else ""
        use = context_use(file, test) if test else None
        must_end = bool(test and test.must_end and use and use.is_counted)
        tally = prelude.tally(file, file.name("tally"), must_end=must_end, context=context)
        shared = piece(f"const {file.name('shared')} = {{}};", file.name("shared"))
        is_looped = test is not None and test.table is not None and case.row is None
        code = steps.code(is_watched=is_looped or any(level.frame for level in case.levels))
        if test and test.table and is_looped:
            rows = self._rewriter.code(test.table)
            code = f"for (const {file.name('row')} of {rows}) {{\n{indented(code)}\n}}"
        return [tally, shared, *([piece(code)] if code else [])]


def _in_order(case: Case) -> list[tuple[int, Registration]]:
    """The hooks and the test as they are called, each with the depth at which it is written."""
    hooks = [(depth, hook) for depth, level in enumerate(case.levels) for hook in level.hooks]
    inner_first = sorted(hooks, key=lambda entry: -entry[0])
    test = [(len(case.levels) - 1, case.test)] if case.test else []
    each = case.test is not None
    return [
        *(entry for entry in hooks if entry[1].role == "before_all"),
        *(entry for entry in hooks if entry[1].role == "before_each" and each),
        *test,
        *(entry for entry in inner_first if entry[1].role == "after_each" and each),
        *(entry for entry in inner_first if entry[1].role == "after_all"),
    ]


def _nested(levels: Sequence[Level], blocks: Sequence[Sequence[Piece]]) -> list[str]:
    """A suite's statements join those above them, unless one would hide a name that is in use there."""
    code: list[str] = []
    for depth in reversed(range(len(levels))):
        code = [*written(blocks[depth]), *code]
        above = {name for block in blocks[:depth] for one in block for name in one.uses | one.declares}
        above.update(name for level in levels[:depth] for name in level.frame_piece.uses)
        hides = any(above & one.declares for one in blocks[depth])
        in_loop = any(level.frame for level in levels[:depth]) and any(one.declares for one in blocks[depth])
        if frame := levels[depth].frame or (("(() => {", "})();") if hides or in_loop else None):
            code = [frame[0], *map(indented, code), frame[1]]
    return code
