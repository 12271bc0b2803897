"""Fine-tunes a small model on one core, and scores it before and after on repositories that it never saw.

Usage: python benchmarks/finetune.py CORPUS -o FOLDER [--stop-before-test]

CORPUS has train, val and test splits, and renamed copies of the first two.
Each step's result stays in FOLDER, so running again goes on.
docs/training.md describes the design.
"""

import argparse
import json
import os
import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import traceeval
from traceeval import Corpus, Instance, Run
from traceeval.answering.baselines import BASELINES
from traceeval.answering.prompts import Prompter
from traceeval.corpus.layout import VARIANT_MARK
from traceeval.models.checkpoints import find_checkpoint
from traceeval.reporting import report, save
from traceeval.reporting.figures import difference
from traceeval.reporting.statistics import FN, FP, LIBRARY_FN, LIBRARY_FP, LIBRARY_TP, TP
from traceeval.reporting.tally import Counts
from traceeval.training import train
from traceeval.training.tokens import Encoder

NAMES_ONLY = (
    "Nodes:\n$nodes\n\n"
    'Which nodes call which when the program runs? Reply with only JSON: {"caller": ["callee", "another"]}'
)
WITH_SOURCE = f"$sources\n\n{NAMES_ONLY}"
LEARNING_RATES = (3e-4, 1e-3)


def lists_library_first(instance: Instance) -> bool:
    return instance.nodes[0] in (instance.library_nodes or ())


class Experiment:
    def __init__(self, arguments: argparse.Namespace) -> None:
        self.arguments = arguments
        self.folder: Path = arguments.output
        originals = traceeval.load(arguments.corpus).select(languages=arguments.languages)
        self.corpus = originals.select(variants="renamed")
        if len(self.corpus) == len(originals):
            raise SystemExit("The corpus has no renamed copies; run `traceeval vary --kind renamed` on it.")
        self.encoder = Encoder(find_checkpoint(arguments.model), max_length=10**6)
        self._clock_file = self.folder / "cpu-seconds.json"
        self.folder.mkdir(parents=True, exist_ok=True)
        self.clock = Counter(json.loads(self._clock_file.read_text()) if self._clock_file.exists() else {})

    @contextmanager
    def timed(self, step: str) -> Iterator[None]:
        started = time.process_time()
        try:
            yield
        finally:
            self.clock[step] += time.process_time() - started
            self._clock_file.write_text(json.dumps(self.clock))

    def prompt_tokens(self, instance: Instance, template: str = WITH_SOURCE) -> int:
        return len(self.encoder.prompt(Prompter(template=template).messages(instance)))

    def answer_tokens(self, instance: Instance) -> int:
        return len(self.encoder.reply(Prompter().ideal_answer(instance)))

    def programs(self, split: str) -> Iterator[Instance]:
        """Nodes are listed in sorted order, and a few libraries may all sort to one side of the driver.

        A model then learns places in the list. So outside `test`, a renamed copy that sorts to the other
        side stands in for its original.
        """
        chosen = self.corpus.select(split=split)
        copies = {one.key: one for one in chosen if one.variant and split != "test"}
        for original in (one for one in chosen if not one.variant):
            copy = copies.get(f"{original.key}{VARIANT_MARK}renamed", original)
            yield copy if lists_library_first(copy) != lists_library_first(original) else original

    def shortest(
        self, split: str, length: Callable[[Instance], int], most_each: int
    ) -> list[tuple[int, str]]:
        """Lengths and keys, with at most so many from one repository, lest it drown the others."""
        measured = [(length(one), one.key, one.repository) for one in self.programs(split)]
        taken: Counter[str] = Counter()
        chosen = []
        for tokens, key, repository in sorted(measured):
            taken[repository] += 1
            if taken[repository] <= most_each:
                chosen.append((tokens, key))
        return chosen

    def lessons(self, template: str, tokens: int, most_each: int, split: str = "train") -> set[str]:
        keys = set()
        for length, key in self.shortest(
            split, lambda one: self.prompt_tokens(one, template) + self.answer_tokens(one), most_each
        ):
            if (tokens := tokens - length) < 0:
                break
            keys.add(key)
        return keys

    def questions(self, split: str, each_language: int, most_each: int) -> Corpus:
        """Chosen by the prompt alone, so that the gold has no say."""
        keys = [key for _, key in self.shortest(split, self.prompt_tokens, most_each)]
        by_language = ([key for key in keys if key.startswith(f"{name}/")] for name in self.corpus.languages)
        return self.only({key for some in by_language for key in some[:each_language]})

    def only(self, keys: set[str]) -> Corpus:
        return self.corpus.filter(lambda one: one.key in keys)

    def train(self, name: str, start: str, keys: set[str], template: str, **recipe: object) -> dict:
        with self.timed(name):
            record = train(
                self.only(keys),
                f"hf:{start}",
                self.folder / name,
                template=template,
                accumulate=1,
                save_steps=10,
                **recipe,
            )
        val_loss = f", loss on val {record['val_loss']:.4f}" if record["val_loss"] else ""
        print(
            f"{name}: {record['examples']} examples, {record['tokens']:,} tokens, "
            f"{len(record['repositories'])} repositories{val_loss}",
            flush=True,
        )
        return record

    def ask(self, split: str, programs: Corpus, name: str, model: object) -> Run:
        with self.timed(f"{split} {name}"):
            return traceeval.evaluate(
                programs,
                f"hf:{model}",
                self.folder / split / name,
                name=name,
                split=split,
                template=WITH_SOURCE,
                max_tokens=self.arguments.max_tokens,
                # Drafts from the prompt are checked, so replies stay greedy. On a CPU that beats batching.
                jobs=1,
                extra={"prompt_lookup_num_tokens": 7},
            )

    def fine_tune(self) -> None:
        arguments, model = self.arguments, self.arguments.model
        with self.timed("choosing programs"):
            names = self.lessons(NAMES_ONLY, arguments.names_tokens, most_each=50)
            sources = self.lessons(WITH_SOURCE, arguments.source_tokens, most_each=50)
            held_out = self.lessons(NAMES_ONLY, arguments.val_tokens, most_each=15, split="val")
        pilot = {"max_steps": arguments.pilot_steps, "validate": len(held_out)}
        val_losses = {
            rate: self.train(
                f"pilot-{rate}", model, names | held_out, NAMES_ONLY, learning_rate=rate, **pilot
            )["val_loss"]
            for rate in LEARNING_RATES
        }
        rate = min(val_losses, key=val_losses.__getitem__)
        print(f"The learning rate is {rate}.", flush=True)
        self.train("names-only", model, names, NAMES_ONLY, learning_rate=rate)
        self.train("after", self.folder / "names-only", sources, WITH_SOURCE, learning_rate=rate / 2)

    def validate(self) -> None:
        programs = self.only({one.key for one in self.programs("val")})
        runs = {"after": self.ask("val", programs, "after", self.folder / "after")}
        runs["baseline:blind"] = traceeval.evaluate(programs, "baseline:blind", split="val")
        for name, run in runs.items():
            summary = run.summary()
            renamed = summary.variants["renamed"]["average"]["f1"]
            print(f"On val, {name} has an F1 of {100 * summary.f1:.1f}, and {100 * renamed:.1f} if renamed.")

    def test(self) -> None:
        with self.timed("choosing programs"):
            programs = self.questions("test", self.arguments.test_programs, self.arguments.most_each)
        runs = [traceeval.evaluate(programs, name, split="test") for name in BASELINES]
        runs.append(self.ask("test", programs, "after", self.folder / "after"))
        runs.append(self.ask("test", programs, "before", self.arguments.model))
        lengths = sorted(map(self.prompt_tokens, programs))
        too_long = sum(self.answer_tokens(one) > self.arguments.max_tokens for one in programs)
        print(
            f"\n{programs.languages} of {dict(Counter(one.repository for one in programs))}\n"
            f"Prompts have {lengths[0]:,} to {lengths[-1]:,} tokens. Answers over the limit: {too_long}."
        )
        show(runs, self.folder)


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


def show(runs: list[Run], folder: Path) -> None:
    result = report(runs)
    save(result, folder / "report.html")
    save(result, folder / "report.json")
    entries = {entry.name: entry for entry in result.entries}
    print("\n| Model | F1 | F1 on library edges | No usable reply |\n| --- | --- | --- | --- |")
    for name, entry in entries.items():
        macro = entry.macro
        scores = (
            points(getattr(macro, each) or 0, macro.intervals.get(each)) for each in ("f1", "library_f1")
        )
        print(f"| {name} | {' | '.join(scores)} | {entry.failed or 0} |")
    print("\n| After, less | All edges | Library edges |\n| --- | --- | --- |")
    after = entries.pop("after").counts
    for name, entry in entries.items():
        sides = ((after, entry.counts), (on_library_edges(after), on_library_edges(entry.counts)))
        paired = (difference(*pair, result.profile) for pair in sides)
        cells = (
            f"{points(one.difference, one.interval, '+')}, p = {one.p_value and round(one.p_value, 4)}"
            for one in paired
        )
        print(f"| {name} | {' | '.join(cells)} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("corpus")
    parser.add_argument("--output", "-o", type=Path, required=True)
    parser.add_argument("--model", default="HuggingFaceTB/SmolLM2-135M-Instruct")
    parser.add_argument("--languages", nargs="+", default=["python"])
    parser.add_argument("--names-tokens", type=int, default=42_000, help="Of the first stage.")
    parser.add_argument("--source-tokens", type=int, default=105_000, help="Of the second stage.")
    parser.add_argument("--pilot-steps", type=int, default=32, help="For each learning rate.")
    parser.add_argument("--val-tokens", type=int, default=6_000, help="That the pilots are judged on.")
    parser.add_argument("--test-programs", type=int, default=60, help="In each language.")
    parser.add_argument("--most-each", type=int, default=30, help="Test programs from one repository.")
    parser.add_argument("--max-tokens", type=int, default=256, help="Of a reply.")
    parser.add_argument("--stop-before-test", action="store_true", help="For trying settings on val.")
    arguments = parser.parse_args()
    os.environ |= {"OMP_NUM_THREADS": "1", "MKL_NUM_THREADS": "1", "TOKENIZERS_PARALLELISM": "false"}
    os.environ |= {"TRANSFORMERS_SDPA_FORCE_GQA": "1", "HF_HUB_DISABLE_TELEMETRY": "1"}

    experiment = Experiment(arguments)
    experiment.fine_tune()
    experiment.validate()
    if not arguments.stop_before_test:
        experiment.test()
    steps = ", ".join(f"{step} {seconds / 60:.1f}" for step, seconds in experiment.clock.items())
    print(f"\nMinutes of CPU: {experiment.clock.total() / 60:.1f} ({steps})")


if __name__ == "__main__":
    main()
