"""A project's code with the probe written into it, and the plan that tells the shim what its numbers mean.

The probe goes into the files themselves, so it passes through whatever transpiler the project uses.
"""

import itertools
import json
from collections.abc import Collection
from functools import cached_property
from typing import Any

from traceeval.backend import Program
from traceeval_js.analysis.indexer import nodes_of
from traceeval_js.parsing import syntax
from traceeval_js.parsing.outline import Definition, Module, outline
from traceeval_js.tracing.hazards import EarlyCallees
from traceeval_js.tracing.plan import in_code_units
from traceeval_js.tracing.probe import Probe


class ProbedCode:
    """The code of one project or workspace, ready to be recorded."""

    def __init__(self, code: Program, test_files: Collection[str]) -> None:
        self._test_files = test_files
        self._outline = whole = outline(code)
        self.nodes = nodes_of(whole.modules)
        # A `jest.mock` factory may refer to no outer name that does not start with "mock".
        handles = (f"mock$te{number}$" for number in itertools.count())
        self.handle = next(
            name for name in handles if all(name.encode() not in text for text in code.files.values())
        )
        positions = {node.name: position for position, node in enumerate(self.nodes)}
        self.positions = [-1]
        """For each of the shim's numbers, the position of its node."""
        # The shim knows a frame once its number has started, so two definitions must not share one.
        self._numbers: dict[str, int] = {}
        for module in whole.modules:
            definitions: list[Module | Definition] = [module, *module.functions]
            for definition in definitions:
                self.positions.append(positions[definition.name])
                definition.name = str(len(self._numbers) + 1)
                self._numbers[definition.name] = len(self._numbers) + 1
        early = EarlyCallees.of(whole)
        self._keeps_register = [False] * len(self.positions)
        self.files = {module.path: self._probed(module, early) for module in whole.modules}

    def marked(self, content: bytes, method: str, argument: str) -> bytes:
        """A file that has no probe, made to tell the shim when it has been loaded."""
        call = f'\n;if(typeof {self.handle}=="object"){self.handle}.{method}({json.dumps(argument)});\n'
        return content + call.encode()

    @cached_property
    def plan(self) -> dict[str, Any]:
        """Returns the plan that the shim reads, in the layout that shim/types.d.ts describes."""
        return {
            "handle": self.handle,
            "nodeCount": len(self._numbers),
            "positions": self.positions,
            "keepsRegister": self._keeps_register,
            "files": [
                {
                    "path": module.path,
                    "node": self._numbers[module.name],
                    "isLibrary": module.path not in self._test_files,
                    "hasCode": self._start(module) in self.files[module.path],
                }
                for module in self._outline.modules
            ],
        }

    @cached_property
    def plan_with_functions(self) -> dict[str, Any]:
        """The plan for the second witness, which has to find each function in the unchanged source."""
        pairs = zip(self.plan["files"], self._outline.modules, strict=True)
        return self.plan | {
            "files": [file | {"functions": self._functions(module)} for file, module in pairs]
        }

    def _functions(self, module: Module) -> list[list[int]]:
        spans = {
            # A body that is an expression may itself be a function, so it counts from just before it.
            self._numbers[function.name]: (
                function.node.start_byte,
                function.body.start_byte - (function.body.type != "statement_block"),
                function.node.end_byte,
            )
            for function in module.functions
        }
        units = in_code_units(module.source, itertools.chain(*spans.values()))
        return [[number, *(units[offset] for offset in span)] for number, span in spans.items()]

    def _start(self, module: Module) -> bytes:
        return f"{self.handle}.load(0,{self._numbers[module.name]});".encode()

    def _probed(self, module: Module, early: EarlyCallees) -> bytes:
        if (error := module.error) is not None:
            return self.marked(module.source, "unparsed", f"{module.path}:{syntax.line(error)}")
        # Before 5.2, TypeScript puts a class's fields after `super()` only if that is not inside `try`.
        derived = (one.constructor for one in module.definitions if one.constructor and one.heritage)
        unguarded = derived if syntax.is_typescript(module.path) else ()
        probe = Probe(module, self._numbers, len(self._numbers), self.handle, early, unguarded)
        for node in module.flow:
            if node.type == "yield_expression" and syntax.has_token(node, "*"):
                number = self._numbers[(module.function_around(node) or module).name]
                probe.insertions.wrap(syntax.parts(node)[0], f"{self.handle}.delegate(", f",{number})")
        for function in (None, *module.functions):
            self._keeps_register[self._numbers[(function or module).name]] = probe.keeps_register(function)
        start = self._start(module)
        text = probe.insertions.apply(module.source)[0].replace(start, self._stand_in + start, 1)
        if syntax.is_typescript(module.path) and start in text:
            # It follows the comments at the top, where jest looks for its own directions.
            first = next(node for node in syntax.parts(module.root) if node.type != "hash_bang_line")
            text = text[: first.start_byte] + b"// @ts-nocheck\n" + text[first.start_byte :]
        return text

    @cached_property
    def _stand_in(self) -> bytes:
        """Lets a file run where the shim is not, as in a process that a test starts."""
        names = ("suspend", "suspendOn", "resume", "load", "scope", "delegate", "built", "unparsed")
        same = dict.fromkeys(names, "v=>v")
        methods = same | {"enter": "_=>0", "enterChecked": "_=>0", "within": "(_,f)=>f()"}
        members = ",".join(f"{name}:{method}" for name, method in methods.items())
        code = f"{self.handle}={{{members}}};{self.handle}written=[]"
        return f'if(typeof {self.handle}!="object")(()=>0).constructor("{code}")();'.encode()
