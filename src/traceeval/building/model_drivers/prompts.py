"""Writes the prompts that ask a model to write or repair a driver."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence

import attrs

from traceeval.backend import Slice, Target
from traceeval.backend.loops import MODULUS, MULTIPLIER, TURNS
from traceeval.building.model_drivers.replies import PLACEHOLDER
from traceeval.common.markup import code_fence
from traceeval.models import Message

INPUTS_ASKED_FOR = 6

_TASK = """\
Write a short driver program for the library below, and {count} inputs for it. The driver is run once with \
each input, and the calls between the library's functions are recorded.

It is to exercise {targets}.

A run is kept only if:
- {ran}, and a function of the library called another one. Calls made while the library loads do not count, \
nor do those from or to your own code;{least}
- it ends by itself with exit status 0, and makes the same calls every time: they must not depend on the \
clock, randomness, hash order, standard input, the network or another process;
- no other run has the same pairs of caller and callee.

Aim for 10 or more different pairs inside the library in every run. Use realistic data, and the library's \
own classes rather than fakes. Choose inputs that go the same way at first and then take different branches, \
so that each calls some function that another does not.

- Put `{placeholder}` in the driver once, where an expression can stand. Each input is one expression of \
plain data that replaces it.
- Check no result. If an input is meant to make the library fail, catch that error and no other.
- The library's files stay as they are. Any that you write again are ignored.
- Use no test framework, and no package that is not shown or in the standard library.
{notes}
{driver_rules}

The library:

{files}

Answer with a line `File: {entry}` and the driver in a code fence. Then give each input in a code fence of \
its own, under a line `Input 1:`, `Input 2:` and so on. If no driver can meet the rules, answer only with \
`Decline:` and the reason."""

_LADDER = """\
Write a short driver program that calls the library below again and again, in a loop of `{turns}` turns. It \
is run with several numbers in that word's place, for runs of a hundred calls up to a million.

- Keep a whole number `state`, and begin each turn with `state = state * {multiplier} % {modulus}`. Compute \
every input from it, and use no other source of data.
- Let the inputs decide which of the library's functions are called and how often, so that turns differ and \
no count is a fixed multiple of the number of turns. It is best if a turn also depends on what earlier turns \
left behind, as in a cache or a collection of bounded size.
- A turn makes 5 to 50 calls, however many turns came before.
- It ends by itself with exit status 0, prints nothing, and makes the same calls every time: they must not \
depend on the clock, randomness, hash order, standard input, the network or another process.
- Check no result. If an input is meant to make the library fail, catch that error and no other.
- The library has been cut down. Call only what is shown with its body, on inputs that need nothing else. \
Its files stay as they are.
- Use no test framework, and no package that is not shown or in the standard library.

{driver_rules}

The library:

{library}

This driver runs with it. Yours takes its place:

{driver}

Answer with a line `File: {entry}` and the driver in a code fence. If no driver can meet the rules, answer \
only with `Decline:` and the reason."""

_LEFT_OUT = """\
- What is marked `left out` is only hidden here. It is there, with its real body, when the driver runs. Do \
not implement an interface or abstract class that has such a mark.
"""
_STAND_INS = """\
- These imports are not installed: {imports}. Write a minimal stand-in for each that the run needs, as a \
further file under its own `File:` line.
"""
_UNSEEN_IMPORTS = "- Code that is not shown imports these, which are not installed: {imports}.\n"
_MOST_UNSEEN_IMPORTS = 20

_IGNORED = "These files of your reply were ignored, because the library has its own: {paths}."
_AGAIN = """\
Write all of your files and inputs again, corrected, each under its `File:` or `Input` line. If no driver \
can meet the rules, answer only with `Decline:` and the reason."""
_ADVICE_FOR_PEOPLE = re.compile(r" \([^)]*--[^)]*\)|; --[\w-]+ allows more")


@attrs.frozen
class Complaint:
    """Why one run was turned away."""

    reason: str
    evidence: str


def first_request(
    targets: Sequence[Target], shown: Slice, entry: str, driver_rules: str, least: str = ""
) -> list[Message]:
    """Asks for one driver of these targets. `least` is a further rule of the gate, as a clause."""
    files = _listed(shown.files)
    first, *others = (f"`{target.node}`" for target in targets)
    task = _TASK.format(
        count=INPUTS_ASKED_FOR,
        targets=f"{first}, and as many of these as go well with it: {', '.join(others)}" if others else first,
        ran="one of those functions ran" if others else "that function ran",
        least=f"\n- {least};" if least else "",
        placeholder=PLACEHOLDER,
        notes=_notes(shown, files),
        driver_rules=driver_rules.strip(),
        files=files,
        entry=entry,
    )
    return [{"role": "user", "content": task}]


def loop_request(
    library: Mapping[str, bytes], driver: Mapping[str, bytes], entry: str, driver_rules: str
) -> list[Message]:
    """Asks for the driver of a ladder, in the place of one that runs with this library."""
    task = _LADDER.format(
        turns=TURNS,
        multiplier=MULTIPLIER,
        modulus=MODULUS,
        driver_rules=driver_rules.strip(),
        library=_listed(library),
        driver=_listed(driver),
        entry=entry,
    )
    return [{"role": "user", "content": task}]


def repair_request(
    earlier: list[Message], reply: str, complaints: Mapping[int, Complaint], ignored: Sequence[str]
) -> list[Message]:
    """Goes on with the conversation. `complaints` are by the input's number, or 0 for the whole reply."""
    numbers: defaultdict[Complaint, list[int]] = defaultdict(list)
    for number, complaint in sorted(complaints.items()):
        numbers[complaint].append(number)
    paragraphs = []
    for complaint, inputs in numbers.items():
        subject = f"The run with input {' or '.join(map(str, inputs))}" if inputs[0] else "That"
        paragraphs.append(f"{subject} was rejected: {_ADVICE_FOR_PEOPLE.sub('', complaint.reason)}.")
        if complaint.evidence:
            paragraphs.append(_fenced(_ADVICE_FOR_PEOPLE.sub("", complaint.evidence)))
    if ignored:
        paragraphs.append(_IGNORED.format(paths=", ".join(ignored)))
    answered = {"role": "assistant", "content": reply.strip() or "(nothing)"}
    return [*earlier, answered, {"role": "user", "content": "\n\n".join([*paragraphs, _AGAIN])}]


def _notes(shown: Slice, text: str) -> str:
    """Writes the prompt's notes on hidden code and on missing imports.

    `shown.is_whole` says that the driver runs against more than the `text` that is shown.
    """
    notes = _LEFT_OUT if shown.is_whole else ""
    unseen = [name for name in shown.missing_imports if shown.is_whole and name not in text]
    if seen := [name for name in shown.missing_imports if name not in unseen]:
        notes += _STAND_INS.format(imports=", ".join(seen))
    if unseen:
        notes += _UNSEEN_IMPORTS.format(imports=", ".join(unseen[:_MOST_UNSEEN_IMPORTS]))
    return notes


def _listed(files: Mapping[str, bytes]) -> str:
    return "\n\n".join(
        f"File: {path}\n{_fenced(content.decode(errors='replace'))}"
        for path, content in sorted(files.items())
    )


def _fenced(text: str) -> str:
    fence = code_fence(text)
    return f"{fence}\n{text.rstrip()}\n{fence}"
