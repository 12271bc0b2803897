"""Replaces one use of a framework, such as an assertion or `t.end()`, with plain code."""

import itertools
from collections.abc import Callable, Sequence

from tree_sitter import Node

from traceeval.backend.reasons import MOCKS, SkipError
from traceeval_js.converting import checks, matchers, methods, sentences
from traceeval_js.converting.checks import Writer, unsupported
from traceeval_js.converting.contexts import WITHOUT_EFFECT
from traceeval_js.converting.frameworks import Chain, Link, unchain
from traceeval_js.converting.registrations import TIMING
from traceeval_js.converting.testfile import ParsedFile
from traceeval_js.parsing.shapes import enclosing_function
from traceeval_js.parsing.syntax import field, string_value, text

_TIDYING = ("setTimeout", "setConfig", "clearAllMocks", "resetAllMocks", "restoreAllMocks", "useRealTimers")
_SETTINGS = (["use"], ["should"], *([tool, word] for tool in ("jest", "vi") for word in _TIDYING))
_NODE_ASSERTIONS = frozenset(
    {"ok", "equal", "notEqual", "strictEqual", "notStrictEqual", "deepEqual", "notDeepEqual", "fail"}
    | {"deepStrictEqual", "notDeepStrictEqual", "throws", "doesNotThrow", "rejects", "doesNotReject"}
    | {"match", "doesNotMatch", "ifError"}
)


class Assertions:
    """Translates the uses of a test framework in one file into plain code.

    Each method returns the replacement, which may have no steps, or None to leave the node as it is.
    """

    def __init__(self, file: ParsedFile, render: Callable[[Node], str]) -> None:
        self._file = file
        self._render = render

    def replace(self, node: Node) -> Writer | None:
        writer = Writer(self._file.name, self._render)
        chain = self._file.frameworks.chain(node)
        if chain is None or (chain.context and chain.words[:1] == ["context"]):
            return self._should(node, writer) or self._mocha_this(node, writer)
        if chain.context:
            return self._on_context(node, chain, chain.context, writer)
        if chain.words[:1] == ["expect"]:
            return self._expect(node, chain, writer)
        if not chain.links or chain.links[-1].args is None:
            is_sentence = chain.words[:1] == ["should"] and bool(chain.links[0].args)
            if not is_sentence:
                return None
        if chain.words in _SETTINGS and not (chain.words == ["should"] and chain.links[0].args):
            return writer
        if chain.words[0] == "assert":
            return self._assert(node, chain, writer)
        if chain.words[0] == "should":
            return self._should_function(chain, writer)
        return None

    def _on_context(self, node: Node, chain: Chain, context: Node, writer: Writer) -> Writer | None:
        words, name = chain.words, text(context)
        is_namespaced = chain.framework == "node:test" and words[:1] == ["assert"]
        if len(words) != 1 + is_namespaced or (args := chain.links[-1].args) is None:
            return None
        use = self._file.context_use(self._file.variables.named_by(context))
        is_counted = use is None or use.is_counted
        word = words[-1]
        if is_namespaced:
            self._node_assertion(writer, word, args)
        elif word in WITHOUT_EFFECT:
            return writer
        elif word in ("plan", "end", "done"):
            if args and word != "plan":
                writer.check(checks.NO_ERROR, [writer.operand(args[0])])
            if is_counted and word != "plan":
                writer.steps.append(f"{name}.ended++")
            elif is_counted and args:
                writer.steps.append(f"{name}.planned = {self._render(args[0])}")
            return writer
        elif args and (
            word in ("teardown", "tearDown", "after") or (word, string_value(args[0])) == ("on", "end")
        ):
            writer.steps.append(
                f"process.once('beforeExit', {self._render(args[-1 if word == 'on' else 0])})"
            )
            return writer
        elif word in ("skip", "todo") and chain.framework != "tape":
            writer.steps.append(writer.fill("assert.fail('The test skips itself.')"))
            return writer
        else:
            methods.write_method(writer, chain.framework, word, args, is_used=is_used(node))
        return _counted(writer, name) if is_counted else writer

    def _node_assertion(self, writer: Writer, method: str, args: list[Node]) -> None:
        if method not in _NODE_ASSERTIONS:
            raise SkipError(MOCKS, method) if "napshot" in method else unsupported(f"assert.{method}")
        writer.steps.append(f"{writer.name('assert')}.{method}({', '.join(map(self._render, args))})")
        writer.is_promise = method in methods.ASYNCHRONOUS
        writer.value = "undefined"

    def _assert(self, node: Node, chain: Chain, writer: Writer) -> Writer | None:
        if len(chain.links) > 2 or any(link.args is not None for link in chain.links[:-1]):
            return None
        word, args = chain.words[-1], chain.links[-1].args or []
        if chain.framework == "vitest" or self._file.assertion_library(chain.framework, "node") == "chai":
            methods.write_method(writer, "chai", word, args, is_used=is_used(node))
        else:
            self._node_assertion(writer, "ok" if word == "assert" else word, args)
        return writer

    def _expect(self, node: Node, chain: Chain, writer: Writer) -> Writer | None:
        given, links = chain.links[0].args, chain.links[1:]
        tally = writer.name("tally")
        if given is None:
            return self._expect_function(links, tally, writer)
        if not given or not links:
            raise unsupported("expect without a value or a matcher")
        words = [link.word for link in links]
        first = next((word for word in words if word not in matchers.MODIFIERS), "")
        if first.startswith("to") and first[2:3].isupper():
            if first != words[-1]:
                return None
            if links[-1].args is None:
                raise unsupported(f"{first} without a call")
            matchers.write_matcher(writer, given[0], links)
        else:
            library = self._file.assertion_library(chain.framework, "expect.js")
            sentences.Sentence(writer, writer.operand(given[0]), library).write(links)
        function = enclosing_function(node)
        while function is not None and function.id not in self._file.counting:
            function = enclosing_function(function)
        return _counted(writer, tally) if function else writer

    def _expect_function(self, links: Sequence[Link], tally: str, writer: Writer) -> Writer | None:
        if len(links) != 1 or (args := links[0].args) is None:
            return None
        if links[0].word == "assertions" and args:
            writer.steps.append(f"{tally}.planned = {self._render(args[0])}")
        elif links[0].word == "hasAssertions":
            writer.steps.append(
                f"process.on('exit', () => {{ if ({tally}.passed === 0) process.exitCode = 1; }})"
            )
        elif links[0].word in ("fail", "unreachable"):
            writer.steps.append(writer.fill("assert.fail()"))
        elif links[0].word != "extend":  # A test that uses the new matcher is skipped there.
            raise unsupported(f"expect.{links[0].word}")
        return writer

    def _should(self, node: Node, writer: Writer) -> Writer | None:
        """`value.should.equal(...)`"""
        if b"should" not in (node.text or b""):
            return None
        links = unchain(node)[1]
        for position, (link, following) in enumerate(itertools.pairwise(links)):
            if link.word == "should" and link.node and following.word in sentences.OPENERS:
                chain = Chain("should")
                for later in links[position + 1 :]:
                    chain = chain.then(later)
                subject = writer.operand(field(link.node, "object"))
                sentences.Sentence(writer, subject, self._file.assertion_library("", "should")).write(
                    chain.links
                )
                return writer
        return None

    def _should_function(self, chain: Chain, writer: Writer) -> Writer:
        """Translates the forms `should(value).equal(...)` and `should.exist(value)`."""
        first, *links = chain.links
        args = links[-1].args or [] if links else []
        if first.args:
            sentences.Sentence(writer, writer.operand(first.args[0]), "should").write(links)
        elif links[-1].word in ("exist", "exists") and args:
            writer.check(checks.EXISTS, [writer.operand(args[0])], negated="not" in chain.words)
        elif len(links) == 1:
            is_strict = links[0].word == "equal" and chain.framework == "chai"
            self._node_assertion(writer, "strictEqual" if is_strict else links[0].word, args)
        else:
            raise unsupported(".".join(chain.words))
        return writer

    def _mocha_this(self, node: Node, writer: Writer) -> Writer | None:
        start, links = unchain(node)
        if start.type != "this" or len(links) != 2 or links[1].args is None:
            return None
        function = enclosing_function(node, through_arrows=True)
        if function is None or function.id not in self._file.callbacks:
            return None
        if links[0].word == "skip":
            writer.steps.append(writer.fill("assert.fail('The test skips itself.')"))
        return writer if links[0].word in (*TIMING, "skip") else None


def is_used(node: Node) -> bool:
    """Whether the code may go on with the expression's value."""
    parent = node.parent
    while parent is not None and parent.type in ("await_expression", "parenthesized_expression"):
        parent = parent.parent
    return parent is not None and parent.type not in ("expression_statement", "arrow_function")


def _counted(writer: Writer, tally: str) -> Writer:
    """A check that starts and does not pass fails the program, even if something catches its error."""
    writer.steps.insert(0, f"{tally}.started++")
    if writer.is_promise:
        value = writer.name("outcome")
        writer.steps[-1] += f".then(({value}) => ({tally}.passed++, {value}))"
    else:
        writer.steps.append(f"{tally}.passed++")
    return writer
