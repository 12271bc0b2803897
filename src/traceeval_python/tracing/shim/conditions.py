"""Makes a program believe that it runs at another time and place, and notices when it reads the clock."""

import _datetime  # type: ignore[import-not-found]
import gc
import os
import sys
import time
from collections.abc import Callable
from typing import Any

from .report import READ_THE_CLOCK, Witness

_real_ns, _localtime = time.time_ns, time.localtime
_sleep, _monotonic_ns, _counter_ns = time.sleep, time.monotonic_ns, time.perf_counter_ns
_GIGA = 10**9


def impose(conditions: tuple[int, str, str, float] | None, report: Witness) -> None:
    """Gives the program another clock, locale and time zone.

    Without `conditions`, it only watches the clock.
    """
    shift, late, has_noted = 0, 0, False
    if conditions:
        clock, locale, zone, oversleep = conditions
        shift = clock * _GIGA - _real_ns()
        os.environ.update(TZ=zone, LANG=f"{locale}.UTF-8", LC_ALL=f"{locale}.UTF-8", LANGUAGE=locale)
        time.tzset()

    def now_ns() -> int:
        nonlocal has_noted
        if not has_noted:
            has_noted = True
            report.note(READ_THE_CLOCK)
        return _real_ns() + shift + late

    def now() -> float:
        return now_ns() / _GIGA

    def of_seconds(convert: Callable[[float], Any]) -> Callable[..., Any]:
        return lambda seconds=None, /: convert(now() if seconds is None else seconds)

    def sleep_late(seconds: float, /) -> None:
        nonlocal late
        _sleep(seconds)
        late += round(oversleep * _GIGA)

    asctime, strftime = time.asctime, time.strftime
    replacements: dict[str, Callable[..., Any]] = {
        "time": now,
        "time_ns": now_ns,
        "asctime": lambda *moment: asctime(*(moment or [_localtime(now())])),
        "strftime": lambda layout, *moment: strftime(layout, *(moment or [_localtime(now())])),
        **{name: of_seconds(getattr(time, name)) for name in ("localtime", "gmtime", "ctime")},
    }
    if conditions:
        replacements |= {
            "sleep": sleep_late,
            "monotonic": lambda: (_monotonic_ns() + late) / _GIGA,
            "monotonic_ns": lambda: _monotonic_ns() + late,
            "perf_counter": lambda: (_counter_ns() + late) / _GIGA,
            "perf_counter_ns": lambda: _counter_ns() + late,
        }
    for name, function in replacements.items():
        setattr(time, name, _BuiltIn(name, function))

    def datetime_now(cls: Any, tz: Any = None) -> Any:
        return _from_timestamp.__get__(None, cls)(now(), tz)

    # These types cannot be assigned to, and a subclass in their place would show.
    members = gc.get_referents(vars(_datetime.datetime))[0]
    members["now"] = classmethod(datetime_now)
    members["utcnow"] = classmethod(lambda cls: _utc_from_timestamp.__get__(None, cls)(now()))
    gc.get_referents(vars(_datetime.date))[0]["today"] = classmethod(lambda cls: cls.fromtimestamp(now()))
    getattr(sys, "_clear_internal_caches", getattr(sys, "_clear_type_cache", None))()  # type: ignore[misc]


_from_timestamp = vars(_datetime.datetime)["fromtimestamp"]
_utc_from_timestamp = vars(_datetime.datetime)["utcfromtimestamp"]


class _BuiltIn:
    """Wraps a function so that, like a built-in one, it takes no `self` when a class holds it."""

    def __init__(self, name: str, function: Callable[..., Any]) -> None:
        self.__name__ = self.__qualname__ = name
        self._function = function

    def __call__(self, *arguments: Any) -> Any:
        return self._function(*arguments)

    def __repr__(self) -> str:
        return f"<built-in function {self.__name__}>"

    def __reduce__(self) -> str:
        return self.__name__

    __module__ = "time"
