"""Reads edges out of a reply. No text makes a parser raise, and each takes time linear in the text."""

from traceeval.questions.parsing.default import parse_reply
from traceeval.questions.parsing.paper import parse_paper_reply

__all__ = ["parse_paper_reply", "parse_reply"]
