"""Makes sense of a server's error. Servers share no error codes, so much of this reads their wording."""

import email.utils
import math
import re
import time
from collections.abc import Mapping

import attrs

_TOO_LONG = re.compile(
    r"context[ _](length|size|window|limit)|(prompt|input|request) (is )?too (long|large)"
    r"|too many (input )?tokens|maximum (model|prompt|sequence) length|input token count"
    r"|`inputs` (tokens|must have)|max_tokens must be at least 1, got -",
    re.IGNORECASE,
)
_NO_SUCH_MODEL = re.compile(
    r"model_not_found|(invalid|unknown|no such|not a valid) model\b|\bmodel\b.{0,120}(not found|not exist)",
    re.IGNORECASE,
)
_WRONG_KEY = re.compile(
    r"(invalid|incorrect)[ _](x-)?api[ _-]key|valid api key|api key not valid", re.IGNORECASE
)
_NO_CREDIT = re.compile(r"insufficient_quota|credit balance", re.IGNORECASE)
_NO_SYSTEM_ROLE = re.compile(
    r"\b(system|developer)\W{1,2}(role|message|prompt|instruction)|\brole\b.{0,80}\bsystem\b"
    r"|roles must alternate",
    re.IGNORECASE,
)
_ABOUT_OUTPUT = re.compile(
    r"max_(completion_|new_|output_)?tokens|(in|for) the (completion|output)|(output|completion) tokens",
    re.IGNORECASE,
)
_RAN_OUT = re.compile(
    r"could not finish the message|(max[_ ](\w+[_ ])?tokens|output limit) (limit )?(was |has been )?reached",
    re.IGNORECASE,
)
_OBJECTS = re.compile(
    r"support|unknown|unrecogni[sz]ed|unexpected|permitted|allowed|forbidden|instead|too (large|high|big)"
    r"|at most|must|should be|exceed|(less|greater|more|larger) than|maximum|range|invalid (?!request)|[<>]",
    re.IGNORECASE,
)
_OUTPUT_CAP = re.compile(r"max_tokens: \d+ > (\d+)|at most (\d+) (?:completion|output) tokens")
_INPUT_PLUS_OUTPUT = re.compile(r"(\d+) \+ \d+ > (\d+)")


@attrs.frozen
class Refusal:
    """A server's error response, with properties that say what kind of error it is."""

    status: int
    message: str
    """With the error's code and parameter, where the server gave them."""
    retry_after: float | None = None

    @property
    def malformed(self) -> bool:
        return self.status in (400, 422)

    @property
    def transient(self) -> bool:
        return self.status in (408, 409, 425, 429) or self.status >= 500

    @property
    def wrong_key(self) -> bool:
        return self.status == 401 or (self.malformed and bool(_WRONG_KEY.search(self.message)))

    @property
    def no_such_model(self) -> bool:
        return self.status in (404, 405) or (self.malformed and bool(_NO_SUCH_MODEL.search(self.message)))

    @property
    def no_credit(self) -> bool:
        return self.status == 402 or bool(_NO_CREDIT.search(self.message))

    @property
    def too_long(self) -> bool:
        return self.status == 413 or (self.status != 429 and bool(_TOO_LONG.search(self.message)))

    @property
    def no_system_role(self) -> bool:
        # A chat template's own exception arrives as a server error.
        return (self.malformed or self.status == 500) and bool(_NO_SYSTEM_ROLE.search(self.message))

    @property
    def ran_out(self) -> bool:
        """Whether this is no refusal at all: the model wrote until it reached the token limit."""
        return self.malformed and bool(_RAN_OUT.search(self.message))

    @property
    def objects_to_limit(self) -> bool:
        """Whether the token limit itself is refused. A mere mention is no reason to go on without one."""
        objects = self.too_long or _OBJECTS.search(self.message)
        return self.malformed and bool(objects and _ABOUT_OUTPUT.search(self.message))

    @property
    def room_for_output(self) -> int | None:
        """The token limit that the server would take, if it says."""
        if cap := _OUTPUT_CAP.search(self.message):
            return int(cap[1] or cap[2])
        if sizes := _INPUT_PLUS_OUTPUT.search(self.message):
            return int(sizes[2]) - int(sizes[1])
        return None

    def quotes(self, name: str) -> bool:
        return self.malformed and any(f"{mark}{name}{mark}" in self.message for mark in "'\"`")

    def names(self, field: str) -> bool:
        return self.malformed and bool(re.search(rf"\b{re.escape(field)}\b", self.message, re.IGNORECASE))


def error_message(body: object) -> str:
    """The readable part of an error's body."""
    if not isinstance(body, Mapping):
        return " ".join(str(body or "").split())
    if body.get("error"):
        return error_message(body["error"])
    if not body.get("message"):
        return error_message(str(body.get("detail") or body))
    marks = [str(body[name]) for name in ("code", "param") if isinstance(body.get(name), str)]
    return error_message(str(body["message"])) + (f" [{', '.join(marks)}]" if marks else "")


def seconds_to_wait(headers: Mapping[str, str]) -> float | None:
    """What `Retry-After` asks for, as seconds or as a date."""
    for header, per_second in (("retry-after-ms", 1000), ("retry-after", 1)):
        value = headers.get(header, "")
        try:
            seconds = float(value) / per_second
        except ValueError:
            if not (date := email.utils.parsedate_tz(value)):
                continue
            try:
                seconds = email.utils.mktime_tz(date) - time.time()
            except (ValueError, OverflowError):
                continue
        if math.isfinite(seconds):
            return max(seconds, 0.0)
    return None
