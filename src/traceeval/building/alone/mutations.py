"""Makes up other values for a driver's literals: near the old one, at an edge, or from another test."""

import random
import re
from collections.abc import Sequence

from traceeval.backend.inputs import Scalar

Value = Scalar | tuple[str, ...]

_TOKEN = re.compile(r"\w+|\s+|.", re.DOTALL)
_MOST_ITEMS, _LARGEST = 24, 2**30
_BORROWED_SHARE = 0.5


def mutated(value: Value, known: Sequence[Scalar], chance: random.Random) -> Value:
    """Draws a changed value of the same type. `known` are the literals of this driver and its neighbours."""
    if isinstance(value, tuple):
        return _list(value, chance)
    if isinstance(value, bool):
        return not value
    others = [other for other in known if type(other) is type(value) and other != value]
    if isinstance(value, str):
        return _text(value, [str(other) for other in others], chance)
    if others and chance.random() < _BORROWED_SHARE / 2:
        return chance.choice(others)
    numbers = (0, 1, -1, value + 1, value - 1, -value, value // 2, value * 2, value * 10 + 7)
    return type(value)(chance.choice([one for one in numbers if one != value and abs(one) < _LARGEST]))


def _list(items: tuple[str, ...], chance: random.Random) -> tuple[str, ...]:
    at = chance.randrange(len(items) or 1)
    longer = (items * 3)[: max(_MOST_ITEMS, len(items))]
    return chance.choice(((), items[at : at + 1], items[:at] + items[at + 1 :], items[::-1], longer))


def _text(text: str, others: list[str], chance: random.Random) -> str:
    tokens = _TOKEN.findall(text)
    at = chance.randrange(len(tokens) or 1)
    before, token, after = "".join(tokens[:at]), "".join(tokens[at : at + 1]), "".join(tokens[at + 1 :])
    if others and chance.random() < _BORROWED_SHARE:
        # Text that looks like the old one is most likely to mean something in its place.
        other = max(chance.choices(others, k=4), key=lambda other: _likeness(text, other))
        return chance.choice((other, other, before + chance.choice(_TOKEN.findall(other) or [""]) + after))
    changed = ("", token * 2, token.swapcase(), "0" if token.isdigit() else "7", f"{token} ")
    return chance.choice(("", before, before + token, *(before + one + after for one in changed)))


def _likeness(first: str, second: str) -> float:
    return len(set(first) & set(second)) / (len(set(first) | set(second)) or 1)
