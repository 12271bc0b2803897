"""One evaluation, which can be run, estimated, or written out as prompts for someone else to run."""

import contextlib
import itertools
import time
from collections.abc import Generator, Iterator
from pathlib import Path
from typing import Any

import attrs

from traceeval.answering.analyser import Analyser
from traceeval.answering.baselines import baseline_for, baseline_named
from traceeval.answering.notes import ReplyWatch, contamination
from traceeval.answering.options import Options
from traceeval.answering.prompts import Prompter
from traceeval.answering.receipt import Receipt
from traceeval.answering.records import Answer, Answered, Failure, RunInfo
from traceeval.answering.run import INFO_FILE, REPLIES_FILE, Run
from traceeval.answering.selection import select
from traceeval.answering.summary import RunningScores
from traceeval.answering.tools import with_tools_declared
from traceeval.backend.registry import installed
from traceeval.common.parallel import ordered_map
from traceeval.common.progress import note, progress
from traceeval.common.textfiles import StrPath
from traceeval.common.textfiles.json_text import json_bytes
from traceeval.common.textfiles.whole import writing_whole
from traceeval.corpus.corpus import Corpus, load
from traceeval.corpus.instance import Instance
from traceeval.corpus.record import Item, corpus_hash
from traceeval.errors import InputError, UnavailableError
from traceeval.models import Asker, Budget, Ending, Model, ModelLike, Reply, ReplyStore, Request, open_model
from traceeval.models.command import command_in
from traceeval.models.imported import ImportedReplies
from traceeval.questions.registry import is_ours
from traceeval.scoring.resolving import backend_rules

_FAILURES = {
    Ending.TRUNCATED: Failure.TRUNCATED,
    Ending.TOO_LONG: Failure.TOO_LONG,
    Ending.ERROR: Failure.ERROR,
    Ending.NOT_ASKED: Failure.MISSING,
}


@attrs.frozen
class _Asked:
    """What is kept of an instance while its reply is awaited."""

    answered: Answered
    nodes: tuple[str, ...]
    prompt_tokens: int


class Evaluation:
    """A model, a selection of instances and a prompt, ready to be run, estimated or exported."""

    def __init__(self, corpus: Corpus | StrPath, model: ModelLike | None, options: Options) -> None:
        self._given_model = model
        self._baseline = baseline_named(model)
        self._options = options
        self._kind = options.kind
        self._whole = corpus if isinstance(corpus, Corpus) else load(corpus)
        self.selection = select(self._whole, options)
        self.prompter = Prompter.for_options(options, self._whole)
        line = command_in(model)
        if line is not None and self._kind.has_items:
            raise InputError(f"A command answers only the graph; ask a model for the {self._kind.name}.")
        self._needed_backend = False
        """Whether a prompt took its rules from a backend, as its instance has none stored."""
        self._analyser = None if line is None else Analyser(line, self.selection.corpus, options)

    def run(self, output: StrPath | None = None) -> Run:
        self._keep_wording_of(output)
        started = time.monotonic()
        watch = ReplyWatch(self._kind.unanswered)
        receipt = None
        with contextlib.ExitStack() as stack:
            if self._baseline and not self._options.replies:
                info = self._baseline_info(self._baseline)
                answered = self._baseline_answers(self._baseline)
            elif analyser := self._analyser:
                info = self._info(analyser.name, analyser.notes, identity=analyser.identity)
                store = stack.enter_context(ReplyStore(Path(output) / REPLIES_FILE)) if output else None
                answered = analyser.answers(store)
            else:
                model = stack.enter_context(self._model())
                info = self._model_info(model)
                if output and (receipt := self._receipt(info, output)):
                    if finished := receipt.redeem(self._whole):
                        return finished
                    receipt.begin()
                store = stack.enter_context(ReplyStore(Path(output) / REPLIES_FILE)) if output else None
                answered = self._model_answers(model, store, watch)
            stack.enter_context(contextlib.closing(answered))
            if output:
                _mention_replaced_run(output, info)
            info = with_tools_declared(info, self._options.tools, output)
            scores = RunningScores(info, info.profile)
            hashes: list[tuple[str, str]] = []

            def noted(one: Answered) -> Answered:
                scores.add(one)
                hashes.append((one.key, one.content_hash))
                return one

            def finish(info: RunInfo) -> RunInfo:
                return attrs.evolve(
                    info,
                    corpus_hash=corpus_hash(hashes),
                    sent=watch.sent,
                    seconds=round(time.monotonic() - started, 3),
                    notes=info.notes + watch.notes,
                )

            run = Run.create(info, map(noted, answered), output, corpus=self._whole, finish=finish)
            run.keep_summary(summary := scores.summary(run.info, run))
            if receipt and summary.complete and not self._needed_backend:
                receipt.issue(summary)
            return run

    def estimate(self, output: StrPath | None = None) -> dict[str, Any]:
        """What a run would cost, without asking or writing anything. Stored replies cost nothing."""
        self._keep_wording_of(output)
        counts = dict.fromkeys(
            ("requests", "stored", "input_tokens", "longest_prompt", "max_output_tokens"), 0
        )
        if not (self._baseline or self._analyser):
            path = Path(output) / REPLIES_FILE if output else None
            with self._model() as model, ReplyStore(path, read_only=True) as store:
                asker = Asker(model, store)
                for _, request in self._requests():
                    if asker.stored(request):
                        counts["stored"] += 1
                        continue
                    counts["requests"] += 1
                    counts["input_tokens"] += request.estimated_tokens
                    counts["longest_prompt"] = max(counts["longest_prompt"], request.estimated_tokens)
                    counts["max_output_tokens"] += model.settings.max_tokens
        return {"instances": len(self.selection.corpus), **counts, "notes": self.selection.notes}

    def export_prompts(self, path: StrPath) -> dict[str, Any]:
        """Writes one request a line, in the form of the model's batch service if it has one."""
        if self._baseline or self._analyser:
            raise InputError(
                f"{self._given_model} takes no prompt; name a model, or none for plain messages."
            )
        model = None if self._given_model is None else open_model(self._given_model, self._options.settings)
        target = Path(path)
        target.parent.mkdir(parents=True, exist_ok=True)
        with writing_whole(target) as stream:
            for instance, request in self._requests():
                line = (model and model.batch_line(request)) or {
                    "custom_id": request.id,
                    "language": instance.language,
                    "id": instance.id,
                    "sample": request.sample,
                    "messages": request.messages,
                }
                stream.write(json_bytes(line, indent=None))
        instances = len(self.selection.corpus)
        return {
            "instances": instances,
            "requests": instances * self._options.samples,
            "notes": self.selection.notes + (model.batch_notes if model else []),
        }

    def _receipt(self, info: RunInfo, output: StrPath) -> Receipt | None:
        """None where the run hangs on what a receipt cannot see: a plug-in's code, or a file of replies."""
        corpus = self.selection.corpus
        if self._options.replies or not is_ours(self._kind) or any(map(backend_rules, corpus.languages)):
            return None
        # The first prompt stands for any wording that was changed in memory.
        asked = [attrs.asdict(info), self._options.tools, self.prompter.messages(corpus[0])]
        examples = self.prompter.examples
        return Receipt(output, asked, [corpus, examples.train] if examples else [corpus])

    def _keep_wording_of(self, output: StrPath | None) -> None:
        """A run that was made under an earlier wording goes on under it, so that its replies still serve."""
        with contextlib.suppress(InputError):
            earlier = Run.load(output).info if output else None
            if (
                earlier
                and earlier.question == self._kind.name
                and earlier.protocol == self.prompter.protocol == "default"
                and (earlier.prompt or {}).get("version") == 1
            ):
                note(f"{output} keeps version 1 of the prompt, which made it; a new folder gets the latest.")
                self.prompter = attrs.evolve(self.prompter, version=1)

    @contextlib.contextmanager
    def _model(self) -> Iterator[Model]:
        given, options = self._given_model, self._options
        if isinstance(given, Model):
            yield given
            return
        if options.replies:
            model: Model = ImportedReplies(
                options.replies, given if isinstance(given, str) else None, options.settings
            )
        elif given is None:
            raise InputError("No model is named; give one, such as baseline:static or openai:NAME.")
        else:
            model = open_model(given, options.settings, name=options.name)
        with contextlib.closing(model):
            yield model

    def _info(self, model: str, notes: list[str], **fields: Any) -> RunInfo:
        selection = self.selection
        return RunInfo(
            model=self._options.name or model,
            question=self._kind.name,
            protocol=self._options.protocol,
            profile=self._options.score_profile,
            corpus=str(selection.corpus.path.resolve()),
            split=selection.split,
            selection=selection.filters,
            notes=selection.notes + notes,
            **fields,
        )

    def _baseline_info(self, name: str) -> RunInfo:
        notes = []
        if name == "baseline:static":
            absent = sorted(self.selection.corpus.languages.keys() - installed().static_baselines.keys())
            notes = [f"With no {each} backend, the answers are those stored by the build." for each in absent]
        return self._info(name, notes)

    def _baseline_answers(self, name: str) -> Generator[Answered, None, None]:
        corpus, kind = self.selection.corpus, self._kind
        guess = baseline_for(name, kind, corpus)

        def answer(instance: Instance) -> Answered:
            unanswered = Answered.of(instance, (), items=kind.items_of(instance))
            started = time.monotonic()
            try:
                given = Answer.saying(kind, guess(instance))
            except UnavailableError:
                raise
            except Exception as error:  # One program that an analysis trips on must not cost the others.
                given = Answer(failure=Failure.ERROR, detail=f"{type(error).__name__}: {error}")
            timed = attrs.evolve(given, seconds=round(time.monotonic() - started, 4))
            return attrs.evolve(unanswered, answers=(timed,))

        yield from progress(ordered_map(answer, corpus, self._options.jobs or 1), name, total=len(corpus))

    def _model_info(self, model: Model) -> RunInfo:
        options = self._options
        notes = contamination(model, self.selection.corpus)
        for warning in notes:
            note(warning)
        if options.protocol == "paper":
            notes.append("Layout, order and parsing are the release's; the prompt's wording is ours.")
        if options.samples > 1 and model.settings.temperature == 0 and not options.replies:
            notes.append("The temperature is 0, so the spread over samples says little.")
        return self._info(
            model.name,
            notes,
            identity={"model": model.name, **model.identity},
            settings={} if options.replies else model.settings.shaping,
            prompt=self.prompter.description,
            samples=options.samples,
        )

    def _requests(self) -> Iterator[tuple[Instance, Request]]:
        for instance in self.selection.corpus:
            messages = self.prompter.messages(instance)
            self._needed_backend |= self.prompter.needs_backend(instance)
            for sample in range(self._options.samples):
                yield instance, Request(messages, sample, instance.key)

    def _model_answers(
        self, model: Model, store: ReplyStore | None, watch: ReplyWatch
    ) -> Generator[Answered, None, None]:
        options = self._options
        budget = Budget(tokens=options.token_budget, requests=options.request_budget)
        asker = Asker(model, store, jobs=options.jobs, budget=budget, retries=options.retries)
        requests = (
            (
                _Asked(
                    Answered.of(instance, (), options.protocol, self._kind.items_of(instance)),
                    self.prompter.asked_about(instance),
                    request.estimated_tokens,
                ),
                request,
            )
            for instance, request in self._requests()
        )
        total = len(self.selection.corpus) * options.samples
        found = 0
        with (
            progress(None, model.name, total=total, unit="reply") as bar,
            contextlib.closing(asker.ask_all(requests, bar.update)) as replies,
        ):
            while samples := list(itertools.islice(replies, options.samples)):
                answers = []
                for sample, (asked, reply) in enumerate(samples):
                    watch.see(reply, asked.prompt_tokens)
                    found += reply.ending is not Ending.NOT_ASKED
                    answers.append(
                        read_answer(self.prompter, sample, reply, asked.nodes, asked.answered.items)
                    )
                yield attrs.evolve(asked.answered, answers=tuple(answers))
        if isinstance(model, ImportedReplies):
            if not found:
                raise InputError(
                    f"No reply in {model.path} answers these prompts; "
                    "give the options that they were exported with."
                )
            watch.count("Imported replies that answer none of these prompts", len(model) - found)


def read_answer(
    prompter: Prompter, sample: int, reply: Reply, nodes: tuple[str, ...], items: tuple[Item, ...]
) -> Answer:
    """Parses a model's reply into an `Answer`, and notes why if the reply is not usable."""
    parsed = prompter.parse(reply.text, nodes, items)
    failure = _FAILURES.get(reply.ending)
    if failure is None and parsed is None:
        failure = Failure.UNREADABLE if reply.text.strip() else Failure.EMPTY
    return Answer.saying(
        prompter.kind,
        parsed or (),
        sample=sample,
        failure=failure,
        detail=reply.detail,
        text=reply.text,
        input_tokens=reply.input_tokens,
        output_tokens=reply.output_tokens,
        seconds=reply.seconds,
    )


def _mention_replaced_run(folder: StrPath, info: RunInfo) -> None:
    """Refuses a `run.json` that is not ours, or is of a newer format, rather than overwrite it."""
    earlier = Run.load(folder).info if (Path(folder) / INFO_FILE).exists() else info
    if (earlier.model, earlier.question) != (info.model, info.question):
        asked = "" if earlier.question == info.question else f", which asked for the {earlier.question},"
        note(f"This replaces the run of {earlier.model}{asked} in {folder}. Its stored replies stay.")
