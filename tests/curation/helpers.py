"""Corpora of made-up code, written without running anything."""

import random

from tests.support import write
from traceeval import CallGraph
from traceeval.corpus.record import (
    Harness,
    InstanceOrigin,
    InstanceRecord,
    Licence,
    Witness,
    content_hash,
    instance_json,
)
from traceeval.index import ProgramIndex


def code(seed, *, prefix="v", lines=40):
    """Random statements. Another `prefix` gives the same code under other names."""
    chance = random.Random(seed)

    def term():
        name = f"{prefix}{chance.randrange(9)}"
        return chance.choice([name, f"{name}[{chance.randrange(50)}]", f"{name}({prefix}0)", f"-{name}"])

    return "".join(
        f"{prefix}{chance.randrange(9)} = {term()} {chance.choice('+-*%&')} {term()}\n" for _ in range(lines)
    )


def add(corpus, name, texts, *, language="python", repository=None, version="1", family=None):
    """One instance for each library text, or so many unrelated ones."""
    if isinstance(texts, int):
        texts = [code(f"{name} {version} {language} {number}") for number in range(texts)]
    graph = CallGraph([("main", "lib.f")])
    for number, text in enumerate(texts):
        files = {"lib.py": text.encode(), "main.py": b"import lib\n"}
        record = InstanceRecord(
            language=language,
            content_hash=content_hash(files, graph),
            origin=InstanceOrigin(
                kind="pypi", name=name, version=version, repository=repository or name, file="t", test="t"
            ),
            licence=Licence("MIT"),
            harness=Harness("tests"),
            files={"lib.py": "library", "main.py": "driver"},
            witnesses=(Witness(engine="probe", seed=0, runtime="CPython", confinement="none"),),
            family=family,
            nodes=("lib.f", "main"),
            library_nodes=("lib.f",),
        )
        labels = {
            "callgraph.json": '{"main": ["lib.f"]}',
            "instance.json": instance_json(record, ProgramIndex(()), None, None),
        }
        write(corpus / language / f"{name}_{version}-{number}", files | labels)
