"""Comments and blank lines, put between any two tokens, change no graph, index or baseline."""

import io
import os
import random
import tokenize
from pathlib import Path

import pytest

import traceeval
from tests.java.helpers import needs_java
from traceeval.backend import Program
from traceeval.backend.registry import installed
from traceeval.source.folder import read_program
from traceeval_java.parsing import syntax as java
from traceeval_js.parsing import syntax as javascript

SUITE = Path(__file__).parents[1] / "conformance"
SEEDS = range(int(os.environ.get("TRACEEVAL_TEST_SEEDS", 1)))
LANGUAGES = ["python", "javascript", pytest.param("java", marks=needs_java)]
WORDS = "é } ; ) lambda function( 'it"
WHOLE = {"string", "template_string", "regex", "string_literal", "character_literal", "hash_bang_line"}
WHOLE |= {"jsx_element", "jsx_self_closing_element"}
# In JavaScript, a line break in these places ends a statement or is an error.
NO_BREAK_AFTER = {"return", "throw", "yield", "break", "continue", "async", "using", "await"}
NO_BREAK_BEFORE = {"=>", "++", "--"}
# TypeScript has many more such places, so its line breaks go only after these.
BREAK_IN_TYPESCRIPT_AFTER = {";", ",", "{", "(", "=>"}


def tokens_of(node):
    if node.type in WHOLE or not node.children:
        yield node
    else:
        for child in node.children:
            yield from tokens_of(child)


def gaps_between_braces(source, syntax, path):
    """Each offset after a token, with what may be put there."""
    tree = syntax.parse(source, path) if syntax is javascript else syntax.parse(source)
    is_typescript = path.endswith(("ts", "tsx"))
    tokens = [token for token in tokens_of(tree) if token.text]
    for token, following in zip(tokens, [*tokens[1:], tokens[-1]], strict=True):
        if token.text.startswith((b"//", b"#!")):
            continue
        fillers = [f" /* {WORDS} */"]
        if is_typescript and token.text.decode() not in BREAK_IN_TYPESCRIPT_AFTER:
            fillers += [f" // {WORDS}\n"] * (token.text == b"}" and source[token.end_byte :][:1] == b"\n")
        elif token.text.decode() not in NO_BREAK_AFTER and following.text.decode() not in NO_BREAK_BEFORE:
            fillers += [f" // {WORDS}\n", "\n\n", f" /** {WORDS}\n */ "]
        yield token.end_byte, fillers


def gaps_in_python(source):
    lines, depth = source.decode().splitlines(keepends=True), 0
    for token in tokenize.generate_tokens(io.StringIO(source.decode()).readline):
        depth += (token.string in tuple("([{")) - (token.string in tuple(")]}"))
        is_line_end = token.type == tokenize.NEWLINE and token.string
        if is_line_end or (depth and token.type == tokenize.OP and "f'" not in token.line.replace('"', "'")):
            row, column = token.start if is_line_end else token.end
            offset = len(("".join(lines[: row - 1]) + lines[row - 1][:column]).encode())
            yield offset, [f"  # {WORDS}\n", "\n\n", f"\n# {WORDS}\n"]


def commented(program, language, chance):
    files = dict(program.files)
    for path, source in program.sources(installed().tracer(language).suffixes).items():
        syntax = {"java": java, "javascript": javascript}.get(language)
        gaps = gaps_between_braces(source, syntax, path) if syntax else gaps_in_python(source)
        for offset, fillers in reversed(list(gaps)):
            if chance.random() < 0.5:
                source = source[:offset] + chance.choice(fillers).encode() + source[offset:]
        files[path] = source
    return Program(files)


def pairs(language, seed):
    for case in sorted((SUITE / language).iterdir()):
        program = read_program(case)
        yield case, program, commented(program, language, random.Random(f"{seed} {case.name}"))


def read_statically(program, language):
    index = installed().indexers[language].index(program)
    return (
        sorted((node.name, node.kind, node.called_as or "", node.aliases) for node in index.nodes),
        sorted((site.caller, site.called_as, site.conditional) for site in index.call_sites),
        index.classes,
        installed().static_baselines[language].predict(program).edges,
    )


@pytest.mark.heavy
@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("language", LANGUAGES)
def test_the_index_and_the_baseline(language, seed):
    for case, plain, changed in pairs(language, seed):
        assert read_statically(changed, language) == read_statically(plain, language), case.name


@pytest.mark.parametrize("every", [12, pytest.param(1, marks=pytest.mark.heavy)])
@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("language", LANGUAGES)
def test_the_graph(language, seed, every):
    # This one prints the text of its own functions, and checks it.
    cases = [pair for pair in pairs(language, seed) if pair[0].name != "function_metadata"]
    for case, _, changed in cases[::every]:
        for engine in installed().tracer(language).engines:
            graph = traceeval.trace(changed, language=language, engine=engine).graph
            assert graph.to_dict() == traceeval.CallGraph.load(case / "callgraph.json").to_dict(), case.name
