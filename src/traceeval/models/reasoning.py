"""Tells a model's drafts from its answer."""

import re

REASONING_MARK = re.compile(r"</?(?:(?i:think)|thinking|thought|reasoning)>|\[/?THINK\]")


def after_reasoning(reply: str) -> str:
    """What follows the last closing mark, which may have no opening one. Nothing, if it never closes."""
    marks = list(REASONING_MARK.finditer(reply))
    if not marks:
        return reply
    return reply[marks[-1].end() :] if marks[-1][0][1] == "/" else ""


def escape_marks(json_text: str) -> str:
    """JSON that says the same and holds no mark. A JavaScript key can be any text, even a mark."""
    return REASONING_MARK.sub(lambda mark: f"\\u{ord(mark[0][0]):04x}{mark[0][1:]}", json_text)
