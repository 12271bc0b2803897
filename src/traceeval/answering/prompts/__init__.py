"""What a model is asked. `Prompter` is the one way from an instance to its messages."""

from traceeval.answering.prompts.prompter import PROTOCOLS, Prompter

__all__ = ["PROTOCOLS", "Prompter"]
