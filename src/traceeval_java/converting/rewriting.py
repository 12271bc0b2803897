"""Rewrites the assertions of one member in place."""

import bisect
import itertools
import re
from collections.abc import Iterator

from tree_sitter import Node

from traceeval_java.converting import assertj, conditions, frameworks, hamcrest, junit
from traceeval_java.converting.conditions import Value, truth
from traceeval_java.converting.frameworks import UnsupportedError
from traceeval_java.converting.statements import Statements, returns
from traceeval_java.library.declarations import Declaration, Member, TypeDeclaration
from traceeval_java.parsing import syntax
from traceeval_java.parsing.signatures import arguments_of

_WORTH_A_LOOK = re.compile(
    rb"\b(?:assert|assume|fail\b|[aA]rguments\b|setUp\b|tearDown\b|getName\b|super\b|expect|catchThrowable\b)"
)
_SIMPLE_STATEMENTS = ("expression_statement", "local_variable_declaration", "return_statement")
_STATEMENT_LISTS = ("block", "constructor_body", "switch_block_statement_group")
_EAGER = frozenset(
    {"method_invocation", "argument_list", "field_access", "variable_declarator", "assignment_expression"}
    | {"parenthesized_expression", "cast_expression", "instanceof_expression", "object_creation_expression"}
)
"""Expressions that always evaluate all their parts, so that a part can be moved before the statement."""
ROW_TYPE = "java.util.List<Object>"


class Rewriter:
    """Gives the text of any node in one member, with its assertions replaced by plain Java."""

    def __init__(self, member: Member) -> None:
        self.scope: Declaration = member
        self._member = member
        self._source = member.file.source
        span = (member.start, member.node.end_byte)
        self._places = [match.start() for match in _WORTH_A_LOOK.finditer(self._source, *span)]
        self._taken = set(re.findall(r"\w+", syntax.text(member.node)))
        self._inner = {inner.node.id: inner for inner in _inner_members(member)} if self._places else {}
        self._before: Statements | None = None

    def fresh(self, name: str) -> str:
        numbered = (f"{name}{number}" for number in itertools.count(2))
        free = next(found for found in itertools.chain([name], numbered) if found not in self._taken)
        self._taken.add(free)
        return free

    def text(self, node: Node) -> str:
        index = bisect.bisect_left(self._places, node.start_byte)
        if index == len(self._places) or self._places[index] >= node.end_byte:
            return syntax.text(node)
        saved = self.scope, self._before
        if inner := self._inner.get(node.id):
            self.scope = inner
        if node.type not in _EAGER:
            self._before = None
        try:
            return self._rewritten(node)
        finally:
            self.scope, self._before = saved

    def lambda_body(self, node: Node) -> str:
        saved, out = self._before, Statements(self)
        self._before = out
        try:
            if self._assertion(node, out):
                return self._block(out.lines, node)
            self._before = None
            return self.text(node)
        finally:
            self._before = saved

    def _rewritten(self, node: Node) -> str:
        match node.type:
            case kind if kind in _SIMPLE_STATEMENTS:
                return self._statement(node)
            case "assert_statement":  # Test runners turn these on.
                out, (condition, *message) = Statements(self), syntax.parts(node)
                out.check(truth(out.value(condition)), out.message(message[0] if message else None))
                return self._in_place_of(node, out.lines)
            case "lambda_expression":
                body = node.children[-1]
                return self._between(node.start_byte, body.start_byte) + self.lambda_body(body)
            case "block" if expecting := self._expecting_block(node):
                return expecting
            case "method_invocation" if owner := frameworks.owner_of(node, self.scope):
                return self._framework_value(node, owner)
            case "explicit_constructor_invocation" if self._calls_framework_constructor(node):
                return ""
            case "method_reference" if self._refers_to_arguments(node):
                return "java.util.Collections::<Object>singletonList"
            case "type_identifier" if frameworks.outside_class(node, self.scope).endswith(".Arguments"):
                return ROW_TYPE
        return self._with_children_rewritten(node)

    def _with_children_rewritten(self, node: Node) -> str:
        pieces, position = [], node.start_byte
        for child in node.named_children:
            pieces += [self._between(position, child.start_byte), self.text(child)]
            position = child.end_byte
        return "".join(pieces) + self._between(position, node.end_byte)

    def _between(self, start: int, end: int) -> str:
        return self._source[start:end].decode()

    def _statement(self, node: Node) -> str:
        out = Statements(self)
        in_loop_header = (
            node.parent and node.parent.type == "for_statement" and node.type != "expression_statement"
        )
        self._before = None if in_loop_header else out
        if node.type != "expression_statement" or not self._assertion(syntax.parts(node)[0], out):
            rewritten = self._with_children_rewritten(node)
            if not out.lines:
                return rewritten
            out.lines.append(rewritten)
        return self._in_place_of(node, out.lines)

    def _in_place_of(self, statement: Node, lines: list[str]) -> str:
        if statement.parent and statement.parent.type in _STATEMENT_LISTS:
            return ("\n" + self._indent(statement)).join(lines)
        return self._block(lines, statement)

    def _block(self, lines: list[str], place: Node) -> str:
        if len(lines) < 2:
            return " ".join(["{", *lines, "}"])
        indent = "\n" + self._indent(place)
        return f"{indent}    ".join(["{", *lines]) + indent + "}"

    def _indent(self, node: Node) -> str:
        line = self._between(node.start_byte - node.start_point[1], node.start_byte)
        return line[: len(line) - len(line.lstrip())]

    def _assertion(self, expression: Node, out: Statements) -> bool:
        """Adds the statements for it, if the expression is a framework's call whose value is not used."""
        chain = [expression]
        while chain[0].type == "method_invocation" and (before := chain[0].child_by_field_name("object")):
            if before.type != "method_invocation":
                break
            chain.insert(0, before)
        owner, name = frameworks.owner_of(chain[0], self.scope), syntax.name(chain[0])
        if owner.startswith("org.testng."):
            raise UnsupportedError("TestNG")
        if owner.startswith(frameworks.ASSERTJ) and name.startswith("assert"):
            assertj.rewrite(chain, out)
        elif not owner or len(chain) > 1 or owner.endswith(".Arguments"):
            return False
        elif name in ("assertThat", "assumeThat"):
            hamcrest.rewrite(expression, out)
        elif name not in ("setUp", "tearDown"):  # TestCase's own are empty.
            junit.rewrite(expression, owner, out)
        return True

    def _framework_value(self, call: Node, owner: str) -> str:
        name, arguments = syntax.name(call), arguments_of(call)
        if owner.endswith(".Arguments") and name in ("of", "arguments"):
            return conditions.list_of(Value(self.text(argument)) for argument in arguments)
        if name == "getName" and self._member.name == "toString":  # A test's label, for a runner to print.
            return "getClass().getSimpleName()"
        if name == "assertDoesNotThrow" and (body := arguments[0].child_by_field_name("body")):
            if body.type != "block":
                return f"({self.text(body)})"
        elif self._before and name == "catchThrowable":
            return self._before.thrown_by(arguments[0]).text
        elif (
            self._before and name.startswith("assert") and (value := junit.rewrite(call, owner, self._before))
        ):
            return value
        raise UnsupportedError(f"{name} inside an expression")

    def _refers_to_arguments(self, reference: Node) -> bool:
        """`Arguments::of`. It would spread an array, which here fails a cast in `main` instead."""
        holder = reference.named_children[0]
        owner = frameworks.outside_class(holder, self.scope) if holder.type == "identifier" else ""
        return frameworks.is_framework(owner) and owner.endswith(".Arguments")

    def _calls_framework_constructor(self, call: Node) -> bool:
        is_super = syntax.text(call.child_by_field_name("constructor")) == "super"
        return is_super and bool(frameworks.framework_base(self.scope.enclosing[0]))

    def _expecting_block(self, block: Node) -> str | None:
        """A method's body that sets up JUnit 4's `ExpectedException` rule, and then runs the code."""
        if block != self._member.node.child_by_field_name("body"):
            return None
        statements = syntax.parts(block)
        calls = {index: call for index, node in enumerate(statements) if (call := self._rule_call(node))}
        if not calls:
            return None
        first = min(calls)
        rest = [node for index, node in enumerate(statements) if index > first and index not in calls]
        if max(calls) - first >= len(calls) or any(map(returns, rest)):
            raise UnsupportedError("ExpectedException, set up in several places")
        out = Statements(self, [self.text(node) for node in statements[:first]])
        thrown = out.thrown_by(self._block([self.text(node) for node in rest], statements[first]))
        out.check(~conditions.is_null(thrown))
        for call in calls.values():
            name, value = syntax.name(call), out.value(arguments_of(call)[0])
            if name == "expect" and value.type.simple_name == "Class":
                out.check(conditions.instance_of(thrown, value), thrown.text)
            elif name == "expectMessage" and value.type.simple_name == "String":
                out.check(truth(f"{thrown}.getMessage().contains({value.text})"), thrown.text)
            else:
                raise UnsupportedError(f"ExpectedException.{name} with a matcher")
        return self._block(out.lines, block)

    def _rule_call(self, statement: Node) -> Node | None:
        call = syntax.parts(statement)[0] if statement.type == "expression_statement" else statement
        if call.type != "method_invocation" or not syntax.name(call).startswith("expect"):
            return None
        rule = self.scope.file.meanings.type_of(call.child_by_field_name("object"))
        return (
            call if rule.simple_name == "ExpectedException" and not rule.cls and arguments_of(call) else None
        )


def _inner_members(declaration: Declaration) -> Iterator[Member]:
    """The members of the classes written inside it."""
    inside: list[Declaration] = []
    if isinstance(declaration, Member):
        inside += declaration.local_types
    elif isinstance(declaration, TypeDeclaration):
        inside += declaration.contents
    for inner in inside:
        if isinstance(inner, Member):
            yield inner
        yield from _inner_members(inner)
