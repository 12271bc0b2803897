"""Tells whether a test draws random numbers."""

import random
import sys
from collections.abc import Callable, Container
from typing import Any

_frame_at = sys._getframe


class Randomness:
    """Watches one test: the shared generators, and the making of new ones by the files in `code`."""

    def __init__(self, code: Container[str]) -> None:
        self._code = code
        self._made_a_generator = False
        self._states = _states()
        self._replaced = [self._replace(random.Random, "__init__")]
        if numpy_random := sys.modules.get("numpy.random"):
            self._replaced.append(self._replace(numpy_random, "default_rng"))

    def stop(self) -> bool:
        """Ends the watch, and says whether anything was drawn."""
        for owner, name, original, ours in self._replaced:
            if getattr(owner, name) is ours:
                setattr(owner, name, original)
        return self._made_a_generator or self._states != _states()[: len(self._states)]

    def _replace(self, owner: object, name: str) -> tuple[object, str, object, object]:
        make_generator: Callable[..., Any] = getattr(owner, name)

        def noted(*arguments: Any, **keywords: Any) -> Any:
            self._made_a_generator |= _frame_at(1).f_code.co_filename in self._code
            return make_generator(*arguments, **keywords)

        setattr(owner, name, noted)
        return owner, name, make_generator, noted


def _states() -> list[object]:
    states: list[object] = [random.getstate()]
    if numpy_random := sys.modules.get("numpy.random"):
        _, keys, position, *_ = numpy_random.get_state()
        states.append((keys.tobytes(), position))
    return states
