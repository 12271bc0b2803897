"""Keeps the probe out of sight of the program's own trace and profile functions."""

import os
import sys
from collections.abc import Callable
from types import FrameType
from typing import Any

_FOLDER = os.path.dirname(__file__) + os.sep
_CALLED_BY_PROBE = (sys._getframe, id)
_Observer = Callable[[FrameType, str, Any], Any]


class _Filtered:
    def __init__(self, observer: _Observer) -> None:
        self.observer = observer

    def __call__(self, frame: FrameType, event: str, argument: Any) -> Any:
        if frame.f_code.co_filename.startswith(_FOLDER):
            return None
        if event.startswith("c_") and argument in _CALLED_BY_PROBE:
            return None
        return self.observer(frame, event, argument)


def hide_shim_from(sources: list[bytes]) -> None:
    """Does nothing unless the program may set such a function."""
    if any(b"settrace" in source or b"setprofile" in source for source in sources):
        _filter("settrace", "gettrace")
        _filter("setprofile", "getprofile")


def _filter(setter: str, getter: str) -> None:
    real_set, real_get = getattr(sys, setter), getattr(sys, getter)

    def install(observer: _Observer | None, /) -> None:
        real_set(None if observer is None else _Filtered(observer))

    def installed() -> Any:
        observer = real_get()
        return observer.observer if type(observer) is _Filtered else observer

    setattr(sys, setter, install)
    setattr(sys, getter, installed)
