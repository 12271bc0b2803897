import asyncio
import threading

import pytest

from traceeval import InputError
from traceeval.backend import hookimpl
from traceeval.backend.registry import Registry
from traceeval.models import Asker, Budget, Ending, Model, Reply, ReplyStore, Request, Settings, open_model


def numbered(count):
    return ((number, Request([{"role": "user", "content": str(number)}])) for number in range(count))


def echo(messages):
    return messages[-1]["content"]


def texts(asker, count):
    return [reply.text for _, reply in asker.ask_all(numbered(count))]


class Batching(Model):
    batches = True

    def __init__(self, name="batching", settings=None):
        super().__init__(name, settings or Settings())
        self.sizes = []

    def complete(self, request):
        return Reply(echo(request.messages))

    def complete_batch(self, requests):
        self.sizes.append(len(requests))
        return super().complete_batch(requests)


def test_jobs_run_at_once_and_replies_keep_their_order():
    together = threading.Barrier(4, timeout=20)

    def model(messages):
        together.wait()
        return echo(messages)

    assert texts(Asker(open_model(model), jobs=4), 40) == list(map(str, range(40)))


def test_a_slow_reply_does_not_hold_up_the_others():
    last_is_in = threading.Event()

    def model(messages):
        if echo(messages) == "199":
            last_is_in.set()
        return str(echo(messages) != "0" or last_is_in.wait(20))

    assert texts(Asker(open_model(model), jobs=2), 200) == ["True"] * 200


def test_requests_are_read_only_as_they_are_needed():
    requests = numbered(100_000)
    asker = Asker(open_model(echo), jobs=4)
    next(asker.ask_all(requests))
    assert next(requests)[0] < 3000
    assert texts(asker, 2) == ["0", "1"]


def test_a_batching_model_gets_batches_within_the_request_budget():
    model = Batching()
    assert texts(Asker(model, jobs=4, budget=Budget(requests=6)), 10) == [*"012345", "", "", "", ""]
    assert model.sizes == [4, 2]


def test_the_token_budget_holds_under_many_jobs():
    model = open_model(lambda _: Reply("x", input_tokens=1, output_tokens=9), Settings(max_tokens=9))
    asker = Asker(model, jobs=16, budget=Budget(tokens=45))
    endings = [reply.ending for _, reply in asker.ask_all(numbered(50))]
    assert (endings.count(Ending.DONE), endings.count(Ending.NOT_ASKED)) == (5, 45)
    assert asker.budget.spent


def test_a_callable_is_reused_only_under_a_name():
    calls = []

    def model(messages):
        calls.append(messages)
        return "hi"

    with ReplyStore() as store:
        counts = []
        for name in (None, None, "a", "a", "b"):
            texts(Asker(open_model(model, name=name), store), 1)
            counts.append(len(calls))
    assert counts == [1, 2, 3, 3, 4]


def test_a_store_cut_at_any_byte_loses_only_its_last_reply(tmp_path):
    path = tmp_path / "replies.jsonl"
    model = open_model(lambda messages: "é" + echo(messages), name="m")
    with ReplyStore(path) as store:
        texts(Asker(model, store), 2)
    whole = path.read_bytes()
    for length in range(whole.index(b"\n") + 1, len(whole) - 1):
        path.write_bytes(whole[:length])
        for expected_requests in (1, 0):
            with ReplyStore(path) as store:
                asker = Asker(model, store)
                assert texts(asker, 2) == ["é0", "é1"]
                assert asker.budget.requests_made == expected_requests


def test_a_store_has_one_writer_and_a_version(tmp_path):
    path = tmp_path / "replies.jsonl"
    with ReplyStore(path), pytest.raises(InputError, match="Another command"):
        ReplyStore(path)
    path.write_text('{"format": 99}\n')
    with pytest.raises(InputError, match="upgrade traceeval"):
        ReplyStore(path)


def test_what_a_callable_does_wrong_is_that_requests_error():
    results = {"0": lambda: 1 / 0, "1": lambda: {"main": []}, "2": lambda: None}
    replies = [
        reply for _, reply in Asker(open_model(lambda chat: results[echo(chat)]())).ask_all(numbered(3))
    ]
    assert [reply.ending for reply in replies] == [Ending.ERROR, Ending.ERROR, Ending.DONE]
    assert "ZeroDivisionError" in replies[0].detail


def test_an_async_callable_works_inside_a_running_loop():
    async def model(messages):
        await asyncio.sleep(0)
        return echo(messages)

    async def notebook():
        return texts(Asker(opened), 3)

    opened = open_model(model)
    assert asyncio.run(notebook()) == ["0", "1", "2"]
    opened.close()


def test_a_plug_in_adds_a_kind_of_model(monkeypatch):
    class Provider:
        scheme = "toy"

        def open(self, name, settings):
            return Batching(f"toy:{name}", settings)

    class Plugin:
        TRACEEVAL_HOOK_VERSION = 1

        @hookimpl
        def traceeval_model_provider(self):
            return Provider()

    registry = Registry()
    registry.register("toy", Plugin())
    monkeypatch.setattr("traceeval.backend.registry.installed", lambda: registry)
    assert texts(Asker(open_model("toy:one")), 2) == ["0", "1"]
    with pytest.raises(InputError, match="toy:NAME"):
        open_model("gpt-5")


def test_weights_in_a_folder_are_told_apart_by_content(tmp_path):
    base, adapter = tmp_path / "base", tmp_path / "adapter"
    for folder in (base, adapter):
        folder.mkdir()
    (base / "config.json").write_text("{}")
    (adapter / "adapter_config.json").write_text(f'{{"base_model_name_or_path": "{base}"}}')
    seen = []
    for weights in (b"aa", b"ab", b"aa"):
        (base / "model.safetensors").write_bytes(weights)
        seen.append(open_model(f"hf:{adapter}").identity)
    assert seen[0] == seen[2] != seen[1]
