"""Ladders whose driver a model writes."""

from traceeval.backend import Program
from traceeval.backend.loops import TURNS
from traceeval.backend.reasons import SkipError
from traceeval.backend.registry import installed
from traceeval.building.gate.gate import Rejection
from traceeval.building.ladders.climbing import Climb, Rungs, from_draft
from traceeval.building.model_drivers.generator import ModelHarnessGenerator
from traceeval.building.model_drivers.prompts import loop_request
from traceeval.building.model_drivers.replies import drivers_in, require_whole
from traceeval.corpus.record import Harness, Role
from traceeval.models import Reply, Request
from traceeval.models.reasoning import after_reasoning

NO_LOOP = f"the reply has no {TURNS} in its driver"


def ladder_request(climb: Climb) -> Request:
    """Shows the instance, and asks for a driver with a loop."""
    language = climb.record.language
    slicer = installed().slicers.get(language)
    messages = loop_request(
        climb.files("library", "stand_in"),
        climb.files("driver"),
        installed().tracer(language).default_entry,
        slicer.driver_rules if slicer else "",
    )
    return Request(messages, label=f"ladder of {language}/{climb.id}")


def from_reply(climb: Climb, reply: Reply, model: str) -> Rungs | Rejection:
    """The rungs of the driver in a reply. The instance's other files stay, whatever the model wrote."""
    tracer = installed().tracer(climb.record.language)
    try:
        require_whole(reply)
        written, *_ = drivers_in(after_reasoning(reply.text), tracer.default_entry, tracer.suffixes).values()
    except SkipError as error:
        return Rejection(error.reason)
    kept = climb.files("library", "stand_in")
    driver = {path: text for path, text in written.items() if path not in kept}
    if not any(TURNS.encode() in text for text in driver.values()):
        return Rejection(NO_LOOP)
    roles: dict[str, Role] = {
        path: climb.record.files[path] if path in kept else "driver" for path in kept | driver
    }
    earlier = (path for path in climb.record.harness.model_written if path in kept)
    harness = Harness(ModelHarnessGenerator.name, model, (*driver, *earlier))
    return from_draft(climb, Program(kept | driver), harness, roles)
