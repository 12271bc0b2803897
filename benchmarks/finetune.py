"""Fine-tunes a small model on a CPU, and scores it on repositories that it never saw.

Usage: python benchmarks/finetune.py CORPUS -o FOLDER [--tokens N] [--test]

CORPUS has train, val and test splits, and is only read. Each step's result stays in FOLDER, so running
again goes on. Only --test asks about the test split. docs/training.md has the recipe and its budget.
"""

import argparse
import json
import os
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import attrs
import finetune_programs as programs
from finetune_messages import answer, as_taught, in_node_names, prompt, starts_over
from finetune_programs import Measured, lesson_tokens, measured, only, prompt_tokens

import traceeval
from traceeval import Corpus, Instance, Run
from traceeval.answering.baselines import BASELINES
from traceeval.common.textfiles.whole import write_whole
from traceeval.corpus.layout import VARIANT_MARK
from traceeval.models import Ending, Reply, Request, Settings
from traceeval.models.checkpoints import find_checkpoint
from traceeval.models.local import LocalModel
from traceeval.reporting import report, save
from traceeval.reporting.entries import Entry
from traceeval.reporting.figures import contrast_difference, difference
from traceeval.reporting.statistics import FN, FP, LIBRARY_FN, LIBRARY_FP, LIBRARY_TP, TP
from traceeval.reporting.tally import Counts
from traceeval.training import train
from traceeval.training.tokens import Encoder

BLIND = "baseline:blind"
TUNED = "tuned"
LEAST_TEST_REPOSITORIES = 10
LIBRARY_F1_TARGET = 0.25
F1S = ("f1", "library_f1")
RECIPE = ("model", "tokens", "stages", "learning_rate", "rank", "rename_every", "max_tokens", "seed")
"""The flags that a folder is bound to, beside those that choose its questions."""


class AskedInLabels(LocalModel):
    """An `hf:` model that sees programs as `as_taught` shows them. Its own words are kept as `reasoning`."""

    is_finished = staticmethod(starts_over)

    def __init__(self, name: str, settings: Settings, questions: Corpus) -> None:
        super().__init__(name, settings)
        self._questions = questions

    def complete_batch(self, requests: Sequence[Request]) -> list[Reply]:
        instances = [self._questions[request.label] for request in requests]
        asked = [attrs.evolve(each, messages=prompt(self._questions[each.label])) for each in requests]
        return [
            attrs.evolve(
                reply,
                text=in_node_names(instance, reply.text) if reply.ending is Ending.DONE else "",
                reasoning=reply.text,
            )
            for instance, reply in zip(instances, super().complete_batch(asked), strict=True)
        ]


class Experiment:
    def __init__(self, arguments: argparse.Namespace) -> None:
        self.arguments = arguments
        self.folder: Path = arguments.output
        self.corpus = traceeval.load(arguments.corpus).select(languages=arguments.languages)
        self.encoder = Encoder(find_checkpoint(arguments.model), programs.MOST_TOKENS)
        self.folder.mkdir(parents=True, exist_ok=True)
        self._clock_file = self.folder / "cpu-seconds.json"
        self.clock = Counter(json.loads(self._clock_file.read_text()) if self._clock_file.exists() else {})

    @contextmanager
    def timed(self, step: str) -> Iterator[None]:
        started = sum(os.times()[:4])
        try:
            yield
        finally:
            self.clock[step] += sum(os.times()[:4]) - started
            write_whole(self._clock_file, json.dumps(self.clock).encode())

    def decided(
        self, name: str, flags: Sequence[str], choose: Callable[[], list[Measured]]
    ) -> list[Measured]:
        """Chooses programs once for a folder, and refuses other flags from then on."""
        path = self.folder / f"{name}.json"
        settings = {flag: getattr(self.arguments, flag) for flag in ("languages", *flags)}
        if not path.exists():
            with self.timed("choosing and renaming"):
                write_whole(path, json.dumps({"settings": settings, "programs": choose()}).encode())
        stored = json.loads(path.read_text())
        if stored["settings"] != settings:
            raise SystemExit(f"{path} was made with {stored['settings']}; give those, or a new folder.")
        return [Measured(*fields) for fields in stored["programs"]]

    def measure(self, split: str, tokens: Callable[[Instance], float]) -> list[Measured]:
        """Tests in place are left out: they have rules of their own, and no renamed copies."""
        return [measured(one, tokens(one)) for one in self.corpus.select(split=split) if not one.in_place]

    def prompts(self, split: str) -> list[Measured]:
        return self.measure(split, lambda one: prompt_tokens(one, self.encoder, programs.MOST_PROMPT_TOKENS))

    def lessons(self) -> list[Measured]:
        budget, every = self.arguments.tokens, self.arguments.rename_every
        candidates = self.measure("train", lambda one: lesson_tokens(one, self.encoder))
        if not (chosen := programs.choose_lessons(candidates, budget)):
            raise SystemExit("No program of the train split fits in the budget; raise --tokens.")
        keys = [one.key for one in chosen]
        copied = programs.copy_lessons(self.corpus, keys, keys[::every], self.folder / "lessons")
        copies = {
            one.key.rpartition(VARIANT_MARK)[0]: measured(one, lesson_tokens(one, self.encoder))
            for one in copied
            if one.variant
        }
        lessons = []
        for original in chosen:
            copy = copies.get(original.key, original)
            lesson = copy if copy.tokens <= programs.MOST_TOKENS else original
            if lesson.tokens <= budget:
                budget -= lesson.tokens
                lessons.append(lesson)
        return lessons

    def ask(self, split: str, questions: Corpus, name: str, model: str) -> Run:
        # Drafts from the prompt are checked, so replies stay greedy. On a CPU that beats batching.
        settings = Settings(max_tokens=self.arguments.max_tokens, extra={"prompt_lookup_num_tokens": 10})
        with self.timed(f"asking {split}"):
            return traceeval.evaluate(
                questions,
                AskedInLabels(model, settings, questions),
                self.folder / split / name,
                name=name,
                split=split,
                jobs=1,
            )

    def fine_tune(self) -> tuple[str, set[str]]:
        """Trains each stage and asks `val` after it. Gives the last model, and the repositories it saw."""
        arguments = self.arguments
        lessons = self.decided("lessons", RECIPE, self.lessons)
        held_out = self.decided(
            "val",
            ["val_programs"],
            lambda: programs.choose_singles(self.prompts("val"), arguments.val_programs),
        )
        print(f"Lessons: {describe(lessons)}\nVal: {describe(held_out)}", flush=True)
        copied = traceeval.load(self.folder / "lessons")
        questions = only(self.corpus, (one.key for one in held_out))
        curve: list[dict] = []

        def add_point(name: str, tokens: int | None, run: Run) -> None:
            entry = next(each for each in report([run]).entries if each.role == "run")
            scores = {"f1": entry.macro.f1, "library_f1": entry.macro.library_f1, "failed": entry.failed}
            curve.append({"model": name, "tokens": tokens} | scores)
            write_whole(self.folder / "curve.json", json.dumps(curve, indent=1).encode())
            print(f"| {name} | {'' if tokens is None else f'{tokens:,}'} | {cells(entry, F1S)} |", flush=True)

        print(heading("On val", "Tokens", "F1", "F1 on library edges", "No usable reply"))
        add_point(BLIND, None, traceeval.evaluate(questions, BLIND, split="val"))
        model, tokens = arguments.model, 0
        if arguments.untuned:
            add_point("untuned", tokens, self.ask("val", questions, "untuned", model))
        stages = programs.in_stages(lessons, arguments.stages)
        for number, stage in enumerate(stages, 1):
            name = f"stage-{number}"
            with self.timed("training"):
                record = train(
                    only(copied, (one.key for one in stage)),
                    f"hf:{model}",
                    self.folder / name,
                    rewrite=as_taught,
                    restore=in_node_names,
                    learning_rate=arguments.learning_rate,
                    rank=arguments.rank,
                    seed=arguments.seed + number,
                    accumulate=1,
                    save_steps=20,
                )
            model, tokens = str(self.folder / name), tokens + record["tokens"]
            add_point(name, tokens, self.ask("val", questions, name, model))
        print(f"\nIn {record['precision']}, {tokens / self.clock['training']:.0f} tokens a core-second.")
        return model, set(record["repositories"])

    def test_programs(self, seen: set[str]) -> list[Measured]:
        unseen = [one for one in self.prompts("test") if one.repository not in seen]
        chosen = programs.choose_families(unseen, self.arguments.test_tokens)
        if (count := len({one.repository for one in chosen})) < LEAST_TEST_REPOSITORIES:
            raise SystemExit(
                f"The test would have {count} unseen repositories, and needs {LEAST_TEST_REPOSITORIES}; "
                "raise --test-tokens, or use a corpus with short families in more of them."
            )
        return chosen

    def test(self, model: str, seen: set[str]) -> None:
        chosen = self.decided("test", ["test_tokens"], lambda: self.test_programs(seen))
        questions = only(self.corpus, (one.key for one in chosen))
        most = self.arguments.max_tokens
        too_long = sum(len(self.encoder.reply(answer(one))) > most for one in questions)
        print(f"\nTest: {describe(chosen)} Gold answers over --max-tokens: {too_long}.", flush=True)
        runs = [traceeval.evaluate(questions, name, split="test") for name in BASELINES]
        if self.arguments.untuned:
            runs.append(self.ask("test", questions, "untuned", self.arguments.model))
        show([self.ask("test", questions, TUNED, model), *runs], self.folder)


def describe(chosen: list[Measured]) -> str:
    languages = ", ".join(f"{count} {name}" for name, count in Counter(x.language for x in chosen).items())
    families = Counter((one.language, one.family) for one in chosen if one.family)
    lengths = [one.tokens for one in chosen]
    return (
        f"{len(chosen)} programs ({languages}) from {len({one.repository for one in chosen})} repositories; "
        f"{sum(size for size in families.values() if size > 1)} with another of their family, and "
        f"{sum(one.key.endswith(f'{VARIANT_MARK}renamed') for one in chosen)} renamed. "
        f"{sum(lengths):,} tokens, from {min(lengths):,} to {max(lengths):,} each."
    )


def on_library_edges(counts: Counts) -> Counts:
    table = counts.array().astype(int)
    table[..., [TP, FP, FN]] = table[..., [LIBRARY_TP, LIBRARY_FP, LIBRARY_FN]]
    narrowed = Counts()
    for program, rows in zip(counts.programs, table.tolist(), strict=True):
        narrowed.add(program, rows)
    return narrowed


def points(value: float, interval: tuple[float, float] | None, sign: str = "") -> str:
    around = (
        " ({:{sign}.1f} to {:{sign}.1f})".format(*(100 * end for end in interval), sign=sign)
        if interval
        else ""
    )
    return f"{100 * value:{sign}.1f}{around}"


def heading(*titles: str) -> str:
    return f"\n| {' | '.join(titles)} |\n|{' --- |' * len(titles)}"


def cells(entry: Entry, measures: Sequence[str]) -> str:
    values = ((getattr(entry.macro, name), entry.macro.intervals.get(name)) for name in measures)
    scores = ("undefined" if value is None else points(value, interval) for value, interval in values)
    return " | ".join([*scores, str(entry.failed or 0)])


def show(runs: list[Run], folder: Path) -> None:
    result = report(runs)
    save(result, folder / "report.html")
    save(result, folder / "report.json")
    entries = {entry.name: entry for entry in result.entries}
    print(heading("On test", "F1", "F1 on library edges", "Contrast", "No usable reply"))
    for name, entry in entries.items():
        print(f"| {name} | {cells(entry, (*F1S, 'contrast'))} |")
    tuned = entries.pop(TUNED)
    print(f"\nContrast is on {tuned.macro.contested_edges} edges of {tuned.macro.families} families.")
    print(heading("Tuned, less", "F1", "F1 on library edges", "Contrast"))
    for name, entry in entries.items():
        paired = (
            difference(tuned.counts, entry.counts, result.profile),
            difference(on_library_edges(tuned.counts), on_library_edges(entry.counts), result.profile),
            contrast_difference(tuned.counts, entry.counts),
        )
        gaps = (points(one.difference, one.interval, "+") if one else "undefined" for one in paired)
        print(f"| {name} | {' | '.join(gaps)} |")
    interval = difference(tuned.counts, entries[BLIND].counts, result.profile).interval
    targets = {
        f"A paired interval above 0 against {BLIND}": interval and interval[0] > 0,
        f"{100 * LIBRARY_F1_TARGET:.0f} F1 on library edges": tuned.macro.library_f1 >= LIBRARY_F1_TARGET,
    }
    print("", *(f"{target}: {'met' if met else 'missed'}." for target, met in targets.items()), sep="\n")


def positive(text: str) -> int:
    if (number := int(text)) < 1:
        raise argparse.ArgumentTypeError("give 1 or more")
    return number


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("corpus")
    parser.add_argument("--output", "-o", type=Path, required=True)
    parser.add_argument("--test", action="store_true", help="After training, asks about the test split.")
    parser.add_argument("--untuned", action="store_true", help="Also asks the model as it was before.")
    parser.add_argument("--model", default="HuggingFaceTB/SmolLM2-135M-Instruct")
    parser.add_argument("--languages", nargs="+", help="All, unless given.")
    parser.add_argument("--learning-rate", type=float, default=1e-3)
    parser.add_argument("--seed", type=int, default=0)
    for flag, default, meaning in (
        ("--tokens", 600_000, "The budget of training, prompts and answers together."),
        ("--stages", 4, "Each has twice the tokens of the last, and gives a point of the curve."),
        ("--rank", 16, "Of each stage's adapter."),
        ("--rename-every", 10, "One lesson in so many is a renamed copy."),
        ("--val-programs", 8, "In each language."),
        ("--test-tokens", 150_000, "The budget of the test's prompts."),
        ("--max-tokens", 320, "Of a reply."),
        ("--threads", 1, "More finish sooner on idle cores, and cost more core-minutes."),
    ):
        parser.add_argument(flag, type=positive, default=default, help=f"{meaning} [default: {default:,}]")
    arguments = parser.parse_args()
    os.environ |= dict.fromkeys(("OMP_NUM_THREADS", "MKL_NUM_THREADS"), str(arguments.threads))
    os.environ |= {"TOKENIZERS_PARALLELISM": "false", "HF_HUB_DISABLE_TELEMETRY": "1"}

    experiment = Experiment(arguments)
    model, seen = experiment.fine_tune()
    if arguments.test:
        experiment.test(model, seen)
    steps = ", ".join(f"{step} {seconds / 60:.1f}" for step, seconds in experiment.clock.items())
    print(f"\nCore-minutes: {steps}.")


if __name__ == "__main__":
    main()
