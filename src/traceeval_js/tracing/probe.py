"""Inserts the code that keeps the shim's register, `current`, at the number of the running node.

Zero means "read the real stack". That is slow and always right, so it is what the register holds
wherever inserted code cannot follow the program.
"""

from collections.abc import Iterable, Mapping

from tree_sitter import Node

from traceeval_js.analysis.scopes import pattern_parts
from traceeval_js.parsing import syntax
from traceeval_js.parsing.outline import Definition, Module
from traceeval_js.parsing.syntax import field, has_token, parts
from traceeval_js.tracing import hazards
from traceeval_js.tracing.insertions import Insertions

# An `await` under any other node may be quoted in an error message, which must not show our call.
_QUIET_HOLDERS = frozenset(
    {"expression_statement", "return_statement", "arguments", "array", "pair", "template_substitution"}
    | {"if_statement", "while_statement", "do_statement", "switch_statement", "throw_statement"}
    | {"augmented_assignment_expression", "arrow_function", "export_statement"}
)
_PASSES_VALUE_ON = syntax.WRAPPERS | {"binary_expression", "unary_expression", "ternary_expression"}
_ENDS_WITH_SEMICOLON = frozenset(
    {"expression_statement", "lexical_declaration", "variable_declaration", "using_declaration"}
    | {"return_statement", "throw_statement", "export_statement"}
)


class Probe:
    """The insertions for one module."""

    def __init__(
        self,
        module: Module,
        numbers: Mapping[str, int],
        node_count: int,
        handle: str,
        early: hazards.EarlyCallees,
        unguarded: Iterable[Definition] = (),
        counts_calls: bool = False,
    ) -> None:
        """`numbers` has the module's own nodes, and `node_count` is that of the whole program.

        The bodies of the `unguarded` functions are not put inside `try`, and their calls are slower.
        """
        self.insertions = Insertions(handle)
        self._count = f"{handle}.calls++;" if counts_calls else ""
        self._module, self._numbers, self._early = module, numbers, early
        self._node_count = node_count
        self._shim, self._register, self._saved = handle, f"{handle}.current", f"{handle}caller"
        flow = [(node, module.function_around(node)) for node in module.flow]
        self._suspending = {owner for node, owner in flow if suspends(node)}
        self._suspending_unseen = {owner for node, owner in flow if _awaits_implicitly(node)}
        # The ranges of a function that run with the register at zero, whatever is awaited in them.
        self._released: list[tuple[Definition | None, int, int]] = []
        self._unguarded: set[Definition | None] = {
            owner for node, owner in flow if syntax.is_await_using(node)
        }
        flow = [(node, owner) for node, owner in flow if not syntax.is_await_using(node)]
        self._unguarded.update(f for f in module.functions if not hazards.can_stand_in_block(f))
        self._unguarded.update(unguarded)
        self._top_level()
        for definition in module.definitions:
            (self._class if definition.is_class else self._function)(definition)
        for node, owner in flow:
            is_left_bare = node.type == "await_expression" and not _is_quiet(node)
            if is_left_bare and (statement := _statement_in_block(node)) is not None:
                self.insertions.wrap(statement, "", ";" + self._hold(statement, owner))
        for node, owner in flow:
            self._flow(node, owner)

    def keeps_register(self, function: Definition | None) -> bool:
        """Whether it is sure to hand the register back, so that the shim may set it on its behalf."""
        if function is None:
            return None not in self._suspending
        return (
            function not in self._unguarded
            and function not in self._suspending_unseen
            and not function.is_generator
            and all(map(_is_plain, function.parameters))
            and (function.parent is None or function.parent.constructor is not function)
        )

    def _top_level(self) -> None:
        statements = [node for node in parts(self._module.root) if node.type != "hash_bang_line"]
        if code := statements[len(directives_in(statements)) :]:
            start = f"{self._shim}.load(0,{self._number(None)});"
            self.insertions.surround(code[0].start_byte, code[-1].end_byte, start, f";{self._register}=0;")

    def _function(self, function: Definition) -> None:
        number = self._numbers[function.name]
        before, after = self._entry(function, number) + self._count, ""
        if function in self._unguarded:
            before += f"{self._register}={self._saved}=0;"
        else:
            before, after = f"{before}{self._register}={number};try{{", f"}}finally{{{self._exit(number)}}}"
        surround_body(self.insertions, function, before, after)
        for node in pattern_parts(function.parameters):
            if (default := syntax.with_default(node)[1]) is not None:
                self._run_within(function, default)
            elif node.type == "pair_pattern" and (key := field(node, "key")).type == "computed_property_name":
                self._run_within(function, parts(key)[0])

    def _entry(self, function: Definition, number: int) -> str:
        """Witnesses the start of a body, and declares the variable that holds the caller."""
        saved = self._saved
        if function in self._early:
            return f"let {saved}={self._shim}.enterChecked({number});"
        # Written out, because V8 inlines only so much.
        is_new = f"{self._shim}written[{number * (self._node_count + 1)}+{saved}]!==1"
        return f"let {saved}={self._register};if({is_new}){saved}={self._shim}.enter({number});"

    def _exit(self, number: int) -> str:
        return f"{self._register}={self._saved}"

    def _class(self, definition: Definition) -> None:
        if definition.constructor is not None:
            for initializer in definition.instance_initializers:
                self._run_within(definition.constructor, initializer)

    def _run_within(self, function: Definition, expression: Node) -> None:
        if hazards.may_call(expression):
            before = f"{self._shim}.within({self._numbers[function.name]},()=>("
            self.insertions.wrap(expression, before, "))")

    def _flow(self, node: Node, owner: Definition | None) -> None:
        if node.type == "with_statement":
            check_scope(self.insertions, node, self._numbers[self._module.name])
        elif owner not in self._suspending and not (owner and owner.is_generator):
            return
        elif node.type == "await_expression":
            self._await(node, owner)
        elif node.type == "yield_expression":
            self._yield(node, owner)
        elif node.type == "for_in_statement" and has_token(node, "await"):
            self._for_await(node, owner)
        elif node.type in ("catch_clause", "finally_clause"):
            start, end = field(node, "body").byte_range
            self.insertions.surround(start + 1, end - 1, self._hold(node, owner), "")
        elif node.type == "return_statement" and owner and owner.is_async and owner.is_generator:
            for value in parts(node):
                self._suspend(value, owner, "suspendOn")

    def _await(self, node: Node, owner: Definition | None) -> None:
        if _is_quiet(node):
            resume = "resume" if owner else "load"
            self.insertions.wrap(node, f"{self._shim}.{resume}(", f",{self._number(owner, node)})")
        self._suspend(parts(node)[0], owner, "suspendOn")

    def _yield(self, node: Node, owner: Definition | None) -> None:
        resume = f",{self._number(owner, node)},{self._saved}={self._register})"
        if has_token(node, "*"):
            # The generator is left and entered again inside `yield*`, where no code can be added.
            self._released.append((owner, node.start_byte, node.end_byte))
            self.insertions.wrap(node, f"{self._shim}.resume(({self._release(owner)},", ")" + resume)
            return
        keyword, operand = node.children[0], parts(node)
        if operand and syntax.line(operand[0]) == syntax.line(keyword):
            self.insertions.wrap(node, f"{self._shim}.resume(", resume)
            self._suspend(operand[0], owner, "suspendOn" if owner and owner.is_async else "suspend")
        else:
            # The grammar takes the next line for an operand, where the language ends the statement.
            leave = f" {self._shim}.suspend(void 0,{self._saved},{self._saved}=0){resume}"
            end = ";" if operand or _ends_statement(node) else ""
            self.insertions.wrap(keyword, f"{self._shim}.resume(", leave + end)

    def _for_await(self, loop: Node, owner: Definition | None) -> None:
        body, labelled = field(loop, "body"), loop
        while labelled.parent is not None and labelled.parent.type == "labeled_statement":
            labelled = labelled.parent
        release = self._release(owner)
        self._released.append((owner, loop.start_byte, body.start_byte))
        self.insertions.wrap(labelled, f"{{{release};", f";{self._hold(loop, owner)}}}")
        self.insertions.wrap(body, f"{{{self._hold(body, owner)}try{{", f"}}finally{{{release}}}}}")

    def _suspend(self, value: Node, owner: Definition | None, method: str) -> None:
        caller = f"{self._saved},{self._saved}=0" if owner else "0"
        self.insertions.wrap(value, f"{self._shim}.{method}((", f"),{caller})")

    def _hold(self, place: Node, owner: Definition | None) -> str:
        number = self._number(owner, place)
        return f"{self._register}={number};" if owner else f"{self._shim}.load(0,{number});"

    def _release(self, owner: Definition | None) -> str:
        return f"{self._register}={self._saved}=0" if owner else f"{self._register}=0"

    def _number(self, owner: Definition | None, place: Node | None = None) -> int:
        is_released = place is not None and any(
            owner is function and start < place.start_byte < end for function, start, end in self._released
        )
        return 0 if is_released or owner in self._unguarded else self._numbers[(owner or self._module).name]


def surround_body(insertions: Insertions, function: Definition, before: str, after: str) -> None:
    """Adds statements at the start and the end of a function's body."""
    body = function.body
    if body.type == "statement_block":
        directives = directives_in(parts(body))
        start = directives[-1].end_byte if directives else body.start_byte + 1
        insertions.surround(start, body.end_byte - 1, ";" + before, after)
    else:
        insertions.wrap(body, "{" + before + "return ", after + "}")


def check_scope(insertions: Insertions, statement: Node, module: int) -> None:
    """Has the shim look at the object of a `with`, which could catch the shim's own name."""
    place = f"{module},{syntax.line(statement)}"
    insertions.wrap(field(statement, "object"), f"({insertions.handle}.scope(", f",{place}))")


def directives_in(statements: list[Node]) -> list[Node]:
    """Such as `"use strict"`, which must stay first."""
    for count, statement in enumerate(statements):
        if statement.type != "expression_statement" or parts(statement)[0].type != "string":
            return statements[:count]
    return statements


def _is_plain(parameter: Node) -> bool:
    bound, default = syntax.with_default(parameter)
    return bound.type == "identifier" and default is None


def _awaits_implicitly(node: Node) -> bool:
    return (node.type == "for_in_statement" and has_token(node, "await")) or syntax.is_await_using(node)


def suspends(node: Node) -> bool:
    """Whether a function may be left here, to be resumed later."""
    return node.type in ("await_expression", "yield_expression") or _awaits_implicitly(node)


def _is_quiet(node: Node) -> bool:
    holder = node.parent
    while holder is not None and holder.type in _PASSES_VALUE_ON:
        holder = holder.parent
    if holder is not None and holder.type in ("variable_declarator", "assignment_expression"):
        return not holder.named_children[0].type.endswith("_pattern")
    return holder is not None and holder.type in _QUIET_HOLDERS


def _statement_in_block(node: Node) -> Node | None:
    """The simple statement that holds an expression, if another may be written after it."""
    while (holder := node.parent) is not None and holder.type not in syntax.FUNCTIONS:
        if holder.type in ("statement_block", "program"):
            return node if node.type in _ENDS_WITH_SEMICOLON else None
        node = holder
    return None


def _ends_statement(node: Node) -> bool:
    """Whether a semicolon was left out after it, which a closing parenthesis could make necessary."""
    holder = node.parent
    while holder is not None and holder.end_byte == node.end_byte:
        if holder.type in _ENDS_WITH_SEMICOLON:
            return True
        holder = holder.parent
    return False
