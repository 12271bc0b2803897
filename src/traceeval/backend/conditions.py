"""What a graph must not depend on, and the value that each seed gives it."""

from datetime import UTC, datetime
from typing import Self

import attrs

FEWEST_SEEDS = 3
SEEDS_FOR_HASH_ORDER = 8
"""Two members of a set keep their order under all of these once in 128 times."""
SEEDS_FOR_THE_CLOCK = 13
"""After the first, which has the machine's own clock, they go through every month and weekday."""

_PLACES = (
    ("tr_TR", "Asia/Istanbul"),
    ("de_DE", "America/Los_Angeles"),
    ("ja_JP", "Asia/Kolkata"),
    ("en_US", "Pacific/Auckland"),
)
_DATES = (
    *((2027, 1, 1), (2028, 2, 29), (2026, 3, 15), (2029, 4, 30), (2027, 5, 8), (2026, 6, 17)),
    *((2030, 7, 4), (2026, 8, 22), (2029, 9, 9), (2028, 10, 13), (2027, 11, 24), (2030, 12, 31)),
)


@attrs.frozen(kw_only=True)
class Conditions:
    """The time and place in which a tracer is to make a program believe that it runs."""

    clock: int
    """Seconds since 1970 when the program starts. The clock runs on from there."""
    locale: str
    """Language and country: `tr_TR`."""
    time_zone: str
    oversleep: float = 0.25
    """Seconds that its clocks gain whenever it has slept, as if a busy machine had woken it late."""

    @classmethod
    def of(cls, seed: int | None) -> Self | None:
        """Returns the conditions of a seed. Seed 0 and no seed give None, which leaves the machine's own."""
        if not seed:
            return None
        locale, time_zone = _PLACES[(seed - 1) % len(_PLACES)]
        year, month, day = _DATES[(seed - 1) * 5 % len(_DATES)]
        moment = datetime(year, month, day, seed * 7 % 24, seed * 13 % 60, seed * 29 % 60, tzinfo=UTC)
        return cls(clock=int(moment.timestamp()), locale=locale, time_zone=time_zone)
