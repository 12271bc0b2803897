"""Gives a run the clock, locale and time zone of its seed, and says how many seeds a program needs."""

import re

from traceeval.backend import Conditions
from traceeval.backend.conditions import FEWEST_SEEDS
from traceeval_js.parsing.outline import Outline

_SEEDS_FOR_EVERY_PLACE = 5
_KNOWS_ITS_PLACE = re.compile(rb"\b(?:Intl|toLocale\w+|localeCompare|new Date|Date\.parse)\b")


def variables_for(seed: int | None) -> dict[str, str]:
    """The environment of a traced run. shim/host.cjs reads the clock's variable and removes it."""
    if seed is None:
        return {}
    if (conditions := Conditions.of(seed)) is None:
        return {"TRACEEVAL_CLOCK": ""}
    return {
        "TRACEEVAL_CLOCK": f"{conditions.clock * 1000} {round(conditions.oversleep * 1000)}",
        "TZ": conditions.time_zone,
        **dict.fromkeys(("LANG", "LC_ALL"), f"{conditions.locale}.UTF-8"),
    }


def fewest_seeds(outline: Outline) -> int:
    """Says how many seeds a program must agree under, even if it used no clock and no random numbers."""
    knows_its_place = any(_KNOWS_ITS_PLACE.search(module.source) for module in outline.modules)
    return _SEEDS_FOR_EVERY_PLACE if knows_its_place else FEWEST_SEEDS
