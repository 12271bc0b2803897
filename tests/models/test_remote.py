import email.utils
import itertools
import socket
import sys
import threading
import time
import zlib

import pytest

from tests.models.server import completion, in_turn, refusal, serving
from traceeval import InputError, TraceEvalError, UnavailableError
from traceeval.models import Asker, Budget, Ending, ReplyStore, Request, Settings, open_model

CHAT = [{"role": "system", "content": "Be brief."}, {"role": "user", "content": "Hello"}]
KEY = "sk-test-0123456789"
MESSAGE = {
    "content": [{"type": "thinking", "thinking": "draft"}, {"type": "text", "text": "hi"}],
    "stop_reason": "end_turn",
    "usage": {"input_tokens": 5, "cache_read_input_tokens": 2, "output_tokens": 3},
}


def asker_for(server, scheme="openai", store=None, retries=2, **settings):
    return Asker(open_model(f"{scheme}:m", Settings(base_url=server.url, **settings)), store, retries=retries)


def ask(server, scheme="openai", **settings):
    return asker_for(server, scheme, **settings).ask(Request(CHAT))


def test_openai_request_and_reply(monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", f" {KEY}\n")
    with serving(in_turn(completion("hi", usage={"prompt_tokens": 7, "completion_tokens": 3}))) as server:
        reply = ask(server, temperature=0.5, max_tokens=9, reasoning_effort="low", extra={"top_k": 4})
    fields = {"model": "m", "temperature": 0.5, "max_tokens": 9, "reasoning_effort": "low", "top_k": 4}
    assert server.bodies == [fields | {"messages": CHAT}]
    assert (server.last_path, server.last_headers["Authorization"]) == ("/chat/completions", f"Bearer {KEY}")
    assert (reply.text, reply.input_tokens, reply.output_tokens, reply.estimated) == ("hi", 7, 3, False)
    assert reply.sent == fields | {"system_role": True, "answered_by": "served"}


def test_anthropic_request_and_reply():
    with serving(in_turn(MESSAGE, MESSAGE | {"stop_reason": "max_tokens"})) as server:
        asker = asker_for(
            server, "anthropic", max_tokens=64_000, reasoning_effort="high", extra={"temperature": None}
        )
        reply, second = asker.ask(Request(CHAT)), asker.ask(Request(CHAT))
    assert server.last_path == "/v1/messages"
    assert server.bodies[0] == {
        "model": "m",
        "system": "Be brief.",
        "messages": CHAT[1:],
        "max_tokens": 64_000,
        "output_config": {"effort": "high"},
    }
    assert (reply.text, reply.reasoning, reply.input_tokens, reply.output_tokens) == ("hi", "draft", 7, 3)
    assert (reply.ending, second.ending) == (Ending.DONE, Ending.TRUNCATED)


@pytest.mark.parametrize(
    ("response", "text", "ending", "requests"),
    [
        (completion(None), "", Ending.DONE, 1),
        (completion([{"type": "thinking"}, {"type": "text", "text": "hi"}]), "hi", Ending.DONE, 1),
        (completion("h", "length"), "h", Ending.TRUNCATED, 1),
        (completion("h", "content_filter"), "h", Ending.ERROR, 1),
        (completion("h", "model_length"), "h", Ending.TRUNCATED, 1),
        (completion("h", "insufficient_system_resource"), "", Ending.ERROR, 3),
        (completion("h", "aborted"), "", Ending.ERROR, 3),
        (completion("hi", usage={"prompt_tokens": float("inf")}), "hi", Ending.DONE, 1),
        (completion("hi", usage="many"), "hi", Ending.DONE, 1),
        (completion([{"type": "text", "text": 5}]), "", Ending.ERROR, 3),
        (refusal(400, "Something went wrong near max_tokens."), "", Ending.ERROR, 1),
        pytest.param(b"[" * 100_000, "", Ending.ERROR, 3, id="deep"),
        pytest.param((500, b"[" * 100_000, {}), "", Ending.ERROR, 3, id="deep error"),
        (refusal(400, "This model's maximum context length is 8 tokens."), "", Ending.TOO_LONG, 1),
        (refusal(400, "prompt is too long: 9 tokens > 8 maximum"), "", Ending.TOO_LONG, 1),
        (refusal(400, "the request exceeds the available context size"), "", Ending.TOO_LONG, 1),
        (refusal(400, "Something else"), "", Ending.ERROR, 1),
        (refusal(503, "Overloaded"), "", Ending.ERROR, 3),
        (refusal(429, "Request too large for your tokens per minute"), "", Ending.ERROR, 3),
        ({"error": {"code": 502, "message": "Upstream failed"}}, "", Ending.ERROR, 3),
        ({"choices": []}, "", Ending.ERROR, 3),
        (b"<html>", "", Ending.ERROR, 3),
        (None, "", Ending.ERROR, 3),
    ],
)
def test_each_response_ends_in_its_own_way(response, text, ending, requests):
    with serving(in_turn(response)) as server:
        reply = ask(server)
    assert (reply.text, reply.ending, len(server.bodies)) == (text, ending, requests)


@pytest.mark.parametrize("as_date", [False, True])
def test_retry_after_is_waited_out(as_date):
    def script(body):
        if server.bodies[1:]:
            return completion("hi")
        server.due = int(time.time() + 1.2) if as_date else time.time() + 0.2
        wait = email.utils.formatdate(server.due, usegmt=True) if as_date else "0.2"
        return refusal(429, "Slow down", {"Retry-After": wait})

    with serving(script) as server:
        assert ask(server).text == "hi"
    assert server.times[1] >= server.due - 0.01


@pytest.mark.parametrize(
    ("response", "cause"),
    [
        (refusal(401, f"Incorrect API key provided: {KEY}"), "refused the key"),
        (refusal(404, "The model `m` does not exist"), "does not know"),
        ((400, {"detail": "Server is pinned to 'other'; requested 'm'."}, {}), "does not know"),
        (refusal(400, "m is not a valid model ID"), "does not know"),
        (refusal(429, "You exceeded your quota", code="insufficient_quota"), "no credit"),
        (refusal(429, "Daily limit", {"Retry-After": "86400"}), "1440 minutes"),
        (refusal(400, "Unknown parameter: 'top_k'."), "refused top_k"),
    ],
)
def test_a_hopeless_error_stops_everything_and_hides_the_key(response, cause, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    with serving(in_turn(response)) as server:
        asker = asker_for(server, extra={"top_k": 4})
        with pytest.raises(TraceEvalError, match=cause) as raised:
            list(asker.ask_all((sample, Request(CHAT, sample)) for sample in range(100)))
    assert len(server.bodies) <= asker.jobs
    assert KEY not in str(raised.value)


def test_refused_parameters_give_way_once_and_are_recorded():
    def script(body):
        if "max_tokens" in body:
            return refusal(400, "Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens' instead.")
        if "temperature" in body:
            return refusal(400, "Unsupported value: only the default is supported.", param="temperature")
        if body["messages"][0]["role"] == "system":
            return refusal(400, "System role not supported")
        return completion("hi")

    with serving(script) as server:
        asker = asker_for(server, max_tokens=9)
        first, second = asker.ask(Request(CHAT)), asker.ask(Request(CHAT, 1))
    assert len(server.bodies) == 5
    merged = [{"role": "user", "content": "Be brief.\n\nHello"}]
    assert server.bodies[-1] == {"model": "m", "messages": merged, "max_completion_tokens": 9}
    assert first.sent == second.sent
    assert first.sent.items() >= {"max_completion_tokens": 9, "system_role": False}.items()
    assert first.sent["refused"] == ["temperature"]


def test_a_limit_that_overflows_the_context_gives_way_for_that_prompt_only():
    full = "The maximum context length is 4096 tokens. You asked for 600, and 16384 in the completion."
    with serving(in_turn(refusal(400, full), completion("hi"))) as server:
        asker = asker_for(server)
        first, second = asker.ask(Request(CHAT)), asker.ask(Request(CHAT, 1))
    assert [body.get("max_tokens") for body in server.bodies] == [16384, None, 16384]
    assert (first.text, first.sent["refused"], second.sent.get("refused")) == ("hi", ["token limit"], None)


def test_a_limit_above_the_models_cap_is_lowered_to_it():
    too_many = refusal(400, "max_tokens: 16384 > 8192, which is the maximum allowed number of output tokens")
    with serving(in_turn(too_many, MESSAGE)) as server:
        assert ask(server, "anthropic").sent["max_tokens"] == 8192


def test_stored_replies_belong_to_one_endpoint_and_one_set_of_settings(tmp_path, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    with (
        ReplyStore(tmp_path / "replies.jsonl") as store,
        serving(
            in_turn(refusal(400, f"Bad request with {KEY}"), completion("one"), completion("warm"))
        ) as one,
        serving(in_turn(completion("two"))) as two,
    ):
        texts = [ask(one, store=store).text for _ in range(3)]
        texts += [ask(two, store=store).text, ask(one, store=store, temperature=1).text]
    assert texts == ["", "one", "one", "two", "warm"]
    assert KEY not in (tmp_path / "replies.jsonl").read_text()


def test_the_identity_holds_no_password():
    model = open_model("openai:m", Settings(base_url="http://me:secret@127.0.0.1:1/v1/?key=secret"))
    assert model.identity == {"endpoint": "http://127.0.0.1:1/v1"}


def test_a_server_that_is_down_stops_the_run():
    with socket.socket() as unanswered:
        unanswered.bind(("127.0.0.1", 0))
        settings = Settings(base_url=f"http://127.0.0.1:{unanswered.getsockname()[1]}")
        with pytest.raises(TraceEvalError, match="cannot be reached"):
            Asker(open_model("openai:m", settings), retries=1).ask(Request(CHAT))


@pytest.mark.parametrize("scheme", ["openai", "anthropic"])
def test_a_missing_extra_names_its_install_command(scheme, monkeypatch):
    monkeypatch.setitem(sys.modules, scheme, None)
    with serving(in_turn(None)) as server, pytest.raises(UnavailableError, match=rf"traceeval\[{scheme}\]"):
        ask(server, scheme)


def test_a_missing_key_is_named_before_any_client_is_made(monkeypatch):
    monkeypatch.setattr("openai.OpenAI", lambda **_: pytest.fail("A client was made."))
    with pytest.raises(InputError, match="set OPENAI_API_KEY"):
        open_model("openai:m").complete(Request(CHAT))


def test_a_reply_that_ran_out_of_tokens_is_truncated_and_the_limit_stays():
    said = "Could not finish the message because max_tokens or model output limit was reached."
    with serving(in_turn(refusal(400, said), completion("hi"))) as server:
        asker = asker_for(server, max_tokens=9)
        first, second = asker.ask(Request(CHAT)), asker.ask(Request(CHAT, 1))
    assert [body.get("max_tokens") for body in server.bodies] == [9, 9]
    assert (first.ending, first.output_tokens, first.estimated) == (Ending.TRUNCATED, 9, True)
    assert first.sent["max_tokens"] == second.sent["max_tokens"] == 9


def test_a_refusal_that_is_an_object_is_stored_as_text():
    response = completion(None)
    response["choices"][0]["message"]["refusal"] = {"message": "I would rather not."}
    with serving(in_turn(response)) as server, ReplyStore() as store:
        details = [ask(server, store=store).detail for _ in range(2)]
    assert (details, len(server.bodies)) == (["I would rather not."] * 2, 1)


@pytest.mark.parametrize(("finish", "requests"), [("stop", 3), ("aborted", 1)])
def test_the_budget_counts_reasoning_that_only_the_total_has_and_failed_attempts(finish, requests):
    usage = {"prompt_tokens": 90, "completion_tokens": 10, "total_tokens": 2000}
    with serving(in_turn(completion("hi", finish, usage))) as server:
        model, budget = open_model("openai:m", Settings(base_url=server.url)), Budget(tokens=6000)
        list(Asker(model, budget=budget, retries=2).ask_all((n, Request(CHAT, n)) for n in range(20)))
    assert (budget.requests_made, budget.tokens_used) == (requests, 6000)


def without_end(start, pieces, hung_up):
    try:
        yield start
        yield from pieces
    finally:
        hung_up.set()


@pytest.mark.parametrize("scheme", ["openai", "anthropic"])
@pytest.mark.parametrize("head", [b"200 OK\r\n\r\n", b"500 Sorry\r\n\r\n", b"200 OK\r\nPadding: x"])
def test_the_timeout_bounds_a_reply_that_drips(scheme, head):
    over, hung_up = threading.Event(), threading.Event()
    spaces = (b" " for _ in iter(lambda: over.wait(0.01), True))
    with serving(lambda _: without_end(b"HTTP/1.1 " + head, spaces, hung_up)) as server:
        reply = ask(server, scheme, timeout=0.2, retries=0)
        assert not head.endswith(b"\n") or hung_up.wait(30)
        over.set()
    assert (reply.ending, reply.detail) == (Ending.ERROR, "No whole reply came within the timeout of 0.2 s.")


@pytest.mark.parametrize("scheme", ["openai", "anthropic"])
@pytest.mark.parametrize(
    "head", [b"200 OK", b"429 Wait\r\nRetry-After: 1", b"200 OK\r\nContent-Encoding: gzip"]
)
def test_a_response_without_end_is_refused_by_its_size(scheme, head, monkeypatch):
    monkeypatch.setattr("traceeval.models.bounds.MOST_MIB", 1)
    pieces = itertools.repeat(b" " * 2**16, 2**10)
    if b"gzip" in head:
        pieces = [zlib.compress(b" " * 2**22, wbits=31)]
    with serving(lambda _: itertools.chain([b"HTTP/1.1 " + head + b"\r\n\r\n"], pieces)) as server:
        reply = ask(server, scheme)
    assert (reply.detail, len(server.bodies)) == ("The response is larger than 1 MiB.", 1)


def test_a_long_wait_is_announced(capsys, monkeypatch):
    monkeypatch.setattr("traceeval.models.asker.Asker._wait_until", lambda *_: None)
    with serving(
        in_turn(*[refusal(429, "Slow down", {"Retry-After": "600"})] * 2, completion("hi"))
    ) as server:
        ask(server)
    assert capsys.readouterr().err == "openai:m asks for a wait of 600 seconds (HTTP 429: Slow down).\n"


def test_anthropic_is_sent_no_temperature_in_a_batch_or_once_it_has_refused_one():
    for extra, sent in (({}, None), ({"temperature": 0.5}, 0.5)):
        model = open_model("anthropic:m", Settings(extra=extra))
        assert model.batch_line(Request(CHAT))["params"].get("temperature") == sent
        assert bool(model.batch_notes) == (sent is None)
    with serving(in_turn(refusal(400, "temperature: Extra inputs are not permitted"), MESSAGE)) as server:
        assert ask(server, "anthropic").sent["refused"] == ["temperature"]
