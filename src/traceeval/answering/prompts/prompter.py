"""Writes an instance's messages and its ideal answer, and reads a reply, under one protocol."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, Self

import attrs

from traceeval.answering.prompts import default, paper
from traceeval.answering.prompts.examples import Examples
from traceeval.answering.prompts.question import Question
from traceeval.backend.registry import installed
from traceeval.common.textfiles import read_text
from traceeval.corpus.instance import Instance
from traceeval.corpus.record import Item
from traceeval.errors import InputError
from traceeval.models.records import Message, digest
from traceeval.questions.kind import Parsed, QuestionKind
from traceeval.questions.parsing import parse_paper_reply
from traceeval.questions.registry import DEFAULT_KIND

if TYPE_CHECKING:
    from traceeval.answering.options import Options
    from traceeval.corpus.corpus import Corpus

PROTOCOLS = ("default", "paper")


@attrs.frozen(kw_only=True)
class Prompter:
    """One way of asking: a kind of question, a protocol and the prompt's options.

    It also reads the replies.
    """

    kind: QuestionKind = DEFAULT_KIND
    protocol: str = "default"
    step_by_step: bool = False
    template: str | None = None
    """The text of the user's own prompt, which replaces both of our messages."""
    examples: Examples | None = None
    version: int = default.VERSION
    """Of our wording."""

    def __attrs_post_init__(self) -> None:
        if self.protocol not in PROTOCOLS:
            raise InputError(f"There is no protocol {self.protocol!r}; use {' or '.join(PROTOCOLS)}.")
        if self.protocol == "paper" and (self.step_by_step or self.examples or self.template is not None):
            raise InputError("The paper's protocol fixes the prompt; leave out steps, examples and template.")
        if self.template is not None:
            default.check_template(self.template, self.step_by_step, self.kind.has_items)

    @classmethod
    def for_options(cls, options: "Options", whole: "Corpus") -> Self:
        """Makes the prompter that an evaluation's options ask for. Solved examples come from `whole`."""
        template = options.template
        return cls(
            kind=options.kind,
            protocol=options.protocol,
            step_by_step=options.step_by_step,
            template=template if template is None or isinstance(template, str) else read_text(template),
            examples=Examples(whole, options.examples, options.seed, options.kind)
            if options.examples
            else None,
        )

    @property
    def description(self) -> dict[str, Any]:
        """What a run records of its prompt."""
        if self.protocol == "paper":
            return {"version": paper.VERSION, "wording": "traceeval"}
        asked = {"question": self.kind.name, "question_version": self.kind.version}
        return ({} if self.kind is DEFAULT_KIND else asked) | {
            "version": self.version,
            "step_by_step": self.step_by_step,
            "examples": self.examples.count if self.examples else 0,
            "examples_seed": self.examples and self.examples.seed,
            "template": self.template and digest(self.template)[:12],
        }

    def messages(self, instance: Instance) -> list[Message]:
        """Exactly what `eval` sends."""
        question = self._question(instance)
        if self.protocol == "paper":
            turns = [("system", paper.system_message(question)), ("user", paper.user_message(question))]
        else:
            turns = [] if self.template else [("system", default.system_message(question, self.step_by_step))]
            for example in self.examples.beside(instance) if self.examples else ():
                turns.append(("user", self._user_message(self._question(example))))
                turns.append(("assistant", self.ideal_answer(example)))
            turns.append(("user", self._user_message(question)))
        return [{"role": role, "content": content} for role, content in turns]

    def needs_backend(self, instance: Instance) -> bool:
        """Whether its messages depend on the installed backends, as it or an example has no stored rules."""
        shown = [instance, *(self.examples.beside(instance) if self.examples else ())]
        return self.protocol != "paper" and not all(each.prompt_rules for each in shown)

    def ideal_answer(self, instance: Instance, reasoning: str = "") -> str:
        """The reply that scores 1, after any `reasoning`."""
        if self.protocol == "paper":
            return paper.answer(instance.gold_keys, instance.graph.edges)
        answer = self.kind.write(self.kind.gold_of(instance))
        return (
            f"{reasoning.strip()}\n\nAnswer:\n{answer}".lstrip() if reasoning or self.step_by_step else answer
        )

    def asked_about(self, instance: Instance) -> tuple[str, ...]:
        """The nodes, in the order that numbers them."""
        return instance.gold_keys if self.protocol == "paper" else tuple(sorted(instance.nodes))

    def parse(self, reply: str, asked_about: Sequence[str], items: Sequence[Item] = ()) -> Parsed | None:
        """What a reply predicts, or None if it holds no answer."""
        if self.protocol == "paper":
            return parse_paper_reply(reply, asked_about)
        return self.kind.parse(reply, asked_about, items)

    def parse_about(self, instance: Instance, reply: str) -> Parsed | None:
        """As `parse`, for a reply to this instance's prompt."""
        return self.parse(reply, self.asked_about(instance), self.kind.items_of(instance))

    def _user_message(self, question: Question) -> str:
        return default.user_message(question, self.step_by_step, self.template)

    def _question(self, instance: Instance) -> Question:
        rules = None
        if self.protocol != "paper":
            rules = instance.prompt_rules or installed().prompt_rules.get(instance.language)
        said = [rules.rules] if rules else []
        if rules and instance.dialect:
            said.append(f"The code is written in {instance.dialect}. {rules.dialect_rules}")
        return Question(
            kind=self.kind,
            items=tuple(attrs.evolve(item, answer=None) for item in self.kind.items_of(instance)),
            language=instance.language,
            title=rules.title if rules else instance.language,
            rules="\n".join(said),
            texts=instance.texts,
            nodes=self.asked_about(instance),
            runtime=instance.record.witnesses[0].runtime
            if instance.record and instance.record.witnesses
            else "",
            version=self.version,
            in_place=instance.in_place,
        )
