"""How programs are run, whichever command runs them."""

from collections.abc import Mapping
from typing import Self

import attrs

from traceeval.common.languages import canonical_language
from traceeval.common.textfiles import StrPath
from traceeval.sandbox import Limits


@attrs.frozen
class RunSettings:
    """The limits, confinement and environments that programs are run with."""

    limits: Limits = attrs.Factory(Limits)
    confine: bool = True
    environments: Mapping[str, str] = attrs.Factory(dict)
    """For each language, where the user's own packages are."""

    @classmethod
    def of(
        cls,
        timeout: float | None,
        limits: Limits | None,
        confine: bool,
        environments: Mapping[str, StrPath] | None,
    ) -> Self:
        """Makes the settings from the keyword arguments that the public functions share."""
        limits = limits or Limits()
        return cls(
            limits if timeout is None else attrs.evolve(limits, timeout=timeout),
            confine,
            {canonical_language(language): str(place) for language, place in (environments or {}).items()},
        )
