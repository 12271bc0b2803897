"""Asks language models, whatever for. Nothing here knows of corpora or graphs.

model = open_model("openai:gpt-5", Settings(temperature=0))
with ReplyStore(folder / "replies.jsonl") as store:
    asker = Asker(model, store, budget=Budget(tokens=1_000_000))
    reply = asker.ask(Request([{"role": "user", "content": "Hello"}]))
"""

from traceeval.models.asker import Asker
from traceeval.models.budget import Budget
from traceeval.models.model import Model, ModelProvider, TransientError
from traceeval.models.names import ModelLike, open_model
from traceeval.models.records import Ending, Message, Reply, Request, Settings
from traceeval.models.store import ReplyStore

__all__ = [
    "Asker",
    "Budget",
    "Ending",
    "Message",
    "Model",
    "ModelLike",
    "ModelProvider",
    "Reply",
    "ReplyStore",
    "Request",
    "Settings",
    "TransientError",
    "open_model",
]
