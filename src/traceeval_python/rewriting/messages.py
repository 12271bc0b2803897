"""Takes the wording out of messages, by which a reader could tell which library a renamed copy is."""

import ast
import re

from traceeval_python.parsing.modules import ENTRY, Module
from traceeval_python.tracing.shim.naming import is_stub

_SENTENCE = re.compile(r"[A-Za-z]{2,} [A-Za-z]+ [A-Za-z]{2,}|https?://\w")
_WORDING = re.compile(r"(%(?:\(\w*\))?[-#0 +.\d]*[a-zA-Z%]|\{[^{}]*\})|[A-Za-z]+(?:[ '][A-Za-z]+)*")
_SPEAKERS = frozenset({"warn", "warning", "error", "exception", "critical", "info", "debug", "fail"})


def blur_messages(modules: list[Module]) -> None:
    """Changes the trees. A message stays if the driver quotes it, and any message keeps its placeholders."""
    quoted = [
        words
        for module in modules
        if module.path == ENTRY
        for string in _strings(module.tree)
        for words in re.findall(r"[A-Za-z]+(?: [A-Za-z]+)+|^[A-Za-z]{5,}$", str(string.value))
    ]
    for module in modules:
        for string in _messages(module.tree) if module.path != ENTRY else ():
            text = str(string.value)
            if not any(words in text or text.strip() in words for words in quoted):
                string.value = _WORDING.sub(lambda found: found[1] or "text", text)


def _messages(tree: ast.Module) -> list[ast.Constant]:
    """Sentences anywhere, and any text with a space in it that is raised, asserted, logged or warned of."""
    found = {string for string in _strings(tree) if _SENTENCE.search(str(string.value))}
    stubs = {
        node.body[0]
        for node in ast.walk(tree)
        if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef) and is_stub(node)
    }
    for node in ast.walk(tree):
        match node:
            case ast.Raise(ast.expr() as said) | ast.Assert(_, ast.expr() as said) if node not in stubs:
                pass
            case ast.Call(ast.Attribute(_, name) | ast.Name(name), [said, *_]) if name in _SPEAKERS:
                pass
            case _:
                continue
        found.update(string for string in _strings(said) if " " in str(string.value))
    return list(found)


def _strings(tree: ast.AST) -> list[ast.Constant]:
    return [node for node in ast.walk(tree) if isinstance(node, ast.Constant) and isinstance(node.value, str)]
