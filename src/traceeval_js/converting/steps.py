"""Writes the code that calls one test and its hooks in order, and waits as its framework would."""

import attrs
from tree_sitter import Node

from traceeval_js.converting.checks import unsupported
from traceeval_js.converting.contexts import ContextUse
from traceeval_js.converting.registrations import WITH_CONTEXT, Registration
from traceeval_js.converting.testfile import ParsedFile
from traceeval_js.parsing.shapes import own_nodes, parameters
from traceeval_js.parsing.syntax import field, has_token, parts, text, with_default

# `done` is a bound built-in, so that it adds no node. A second call of it fails.
_WITH_DONE = """\
{{
  const signal = new {events}.EventEmitter();
  const signalled = {events}.once(signal, 'done');
  signal.once('done', signal.on.bind(signal, 'done', {assertion}.fail));
  {call};
  {assertion}.ifError((await signalled)[0] || null);
}}"""


def context_use(file: ParsedFile, registration: Registration) -> ContextUse | None:
    """Returns how a test or hook uses its `t`, or None if it takes none."""
    function, context = registration.function, registration.context
    return file.context_use((function.id, text(context))) if function and context else None


def may_return_promise(function: Node) -> bool:
    body = field(function, "body")
    if has_token(function, "async") or body.type != "statement_block":
        return True
    return any(node.type == "return_statement" and parts(node) for node in own_nodes(body))


@attrs.define
class Steps:
    """Collects the lines of a driver that call the hooks and the test, one after another."""

    file: ParsedFile
    lines: list[str] = attrs.Factory(list)
    is_async: bool = False
    _may_be_running: bool = False

    def call(self, name: str, registration: Registration, code: str, given: list[str], takes: int) -> None:
        """Adds the lines that call one test or hook, and wait for it.

        `given` are the arguments from a table or a macro, which fill `takes` parameters.
        """
        function, fresh = registration.function, self.file.name
        assert function is not None
        if self._may_be_running:
            self._wait(f"await {fresh('events')}.once(process, 'beforeExit');")
            self._may_be_running = False
        use = context_use(self.file, registration)
        is_counted = use is not None and use.is_counted
        declared = [
            node for node in parameters(function) if node.type != "rest_pattern" and not with_default(node)[1]
        ]
        if registration.context:
            if is_counted or len(parameters(function)) > 1:
                given = [fresh("tally") if is_counted else "undefined", *given]
            takes += 1
        takes_done = len(declared) > takes and registration.framework not in ("tape", "ava")
        if takes_done and (registration.framework == "vitest" or declared[takes].type != "identifier"):
            raise unsupported("a test's context or fixtures")
        if takes_done:
            given = [*given, "signal.emit.bind(signal, 'done')"]
        if _uses_this(function, code):
            name, given = f"{name}.call", [fresh("shared"), *given]
        call = f"{name}({', '.join(given)})"
        must_end = registration.role == "test" and registration.must_end and is_counted
        if takes_done:
            self._wait(_WITH_DONE.format(events=fresh("events"), assertion=fresh("assert"), call=call))
        elif must_end and may_return_promise(function):
            returned = fresh("returned")
            self._wait(f"const {returned} = {call};")
            self._wait(f"if ({returned}?.then) await {returned}, {fresh('tally')}.ended ||= 1;")
        elif may_return_promise(function):
            self._wait(f"await {call};")
        else:
            self.lines.append(f"{call};")
        self._may_be_running = must_end and registration.framework in WITH_CONTEXT

    def _wait(self, line: str) -> None:
        self.lines.append(line)
        self.is_async = True

    def code(self, *, is_watched: bool) -> str:
        """A watched test fails the program unless it runs at least once, and every time to its end."""
        progress = self.file.name("progress")
        lines = self.lines
        if self.is_async:
            lines = [f"{progress}.running++;", *lines, f"{progress}.running--;", f"{progress}.finished++;"]
            return "\n".join(["(async () => {", *(indented(line) for line in lines), "})();"])
        return "\n".join([*lines, f"{progress}.finished++;"] if is_watched else lines)


def indented(code: str) -> str:
    """Indents code by one level. Only the first line moves if the others could be inside a string."""
    if "`" in code or "\\\n" in code:  # Its lines may be inside a string.
        return "  " + code
    return "\n".join("  " + line if line else line for line in code.split("\n"))


def _uses_this(function: Node, code: str) -> bool:
    if function.type == "arrow_function" or "this" not in code:
        return False
    return any(node.type == "this" for node in own_nodes(field(function, "body"), through_arrows=True))
