"""Estimates what each function could reach, from the names that it calls. It ranks, and labels nothing."""

import re
from collections import defaultdict
from collections.abc import Mapping
from itertools import takewhile
from pathlib import PurePosixPath

import attrs

from traceeval.backend import Indexer, Node, Program, Target
from traceeval.errors import InputError

_WORD = re.compile(r"[\w$]+")
_FEW_WITH_ONE_NAME = 4
"""Where more functions bear a called name and nothing points to one of them, the call leads nowhere."""


@attrs.define(eq=False)
class Function:
    """A node of the source, with the functions that it may call."""

    node: Node
    callees: list["Function"] = attrs.Factory(list)
    may_call_indirectly: bool = False
    """Whether it calls a computed value, or mentions a function of its file without calling it."""

    @property
    def lines(self) -> int:
        return sum(span.last - span.first + 1 for span in self.node.spans)

    def reach(self, budget: int) -> list["Function"]:
        """The other functions that it may lead to, nearest first, as far as `budget` lines hold them."""
        found, seen, lines = [self], {self}, self.lines
        for function in found:
            for callee in function.callees:
                if callee not in seen:
                    if (lines := lines + callee.lines) > budget:
                        return found[1:]
                    seen.add(callee)
                    found.append(callee)
        return found[1:]


class CallMap:
    """The functions of some files. Each file is indexed alone, so that an odd one costs only itself."""

    def __init__(self, files: Mapping[str, bytes], indexer: Indexer) -> None:
        self.functions: list[Function] = []
        self._named: defaultdict[str, list[Function]] = defaultdict(list)
        self._ending: defaultdict[tuple[str, str], list[Function]] = defaultdict(list)
        self._words: dict[str, set[str]] = {}
        calls = [call for path, content in files.items() for call in self._read(path, content, indexer)]
        for caller, name in calls:
            caller.callees += self._resolve(caller, name)

    def find(self, target: Target) -> Function | None:
        """A target's name may start otherwise than its node's here, since programs lay files out anew."""

        def likeness(function: Function) -> tuple[int, int]:
            letters = zip(reversed(function.node.name), reversed(target.node), strict=False)
            return len(list(takewhile(lambda pair: pair[0] == pair[1], letters))), -len(function.node.name)

        return max(self._ending[target.file, target.node.rpartition(".")[2]], key=likeness, default=None)

    def _read(self, path: str, content: bytes, indexer: Indexer) -> list[tuple[Function, str]]:
        """Takes note of a file's functions, and returns the names that each calls."""
        try:
            index = indexer.index(Program({path: content}))
        except InputError:
            return []
        lines = [line.decode(errors="replace") for line in content.splitlines()]
        self._words[path] = set(_WORD.findall("\n".join(lines)))
        own = {node.name: Function(node) for node in index.nodes if node.kind != "top_level" and node.spans}
        names = {function.node.called_as for function in own.values()}
        around: list[Function] = []
        for function in sorted(own.values(), key=lambda one: (one.node.spans[0].first, -one.lines)):
            node, span = function.node, function.node.spans[0]
            self.functions.append(function)
            self._ending[path, node.name.rpartition(".")[2]].append(function)
            if node.called_as:
                self._named[node.called_as].append(function)
            body = _WORD.findall("\n".join(lines[span.first - 1 : span.last]))
            function.may_call_indirectly = not names.isdisjoint(set(body) - {node.called_as})
            around = [outer for outer in around if outer.node.spans[0].last >= span.last]
            if around:  # An inner function is there to be called.
                around[-1].callees.append(function)
            around.append(function)
        calls = [(own[site.caller], site.called_as) for site in index.call_sites if site.caller in own]
        for caller, name in calls:
            caller.may_call_indirectly |= not name
        return list(dict.fromkeys(calls))

    def _resolve(self, caller: Function, name: str) -> list[Function]:
        """Guesses which functions a call by this name means.

        It prefers those in the caller's class or file, and then those whose class or file the caller's file
        mentions. Failing that, it takes all of that name if they are few.
        """
        named = [one for one in self._named.get(name, ()) if one is not caller]
        here = [one for one in named if one.node.file == caller.node.file]
        return (
            [one for one in here if one.node.owner == caller.node.owner]
            or here
            or [one for one in named if _home(one.node) in self._words[caller.node.file]]
            or (named if len(named) <= _FEW_WITH_ONE_NAME else [])
        )


def _home(node: Node) -> str:
    """The word by which other files would refer to a function's class, or else to its file."""
    return re.split(r"\W", node.owner)[-1] if node.owner else PurePosixPath(node.file).stem
