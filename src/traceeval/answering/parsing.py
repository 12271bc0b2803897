"""The reply parsers, at the import path that the first release gave them."""

from traceeval.questions.parsing import parse_paper_reply, parse_reply

__all__ = ["parse_paper_reply", "parse_reply"]
