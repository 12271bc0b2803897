"""Kinds of question: what is asked about a run, how a reply is read, and how it is scored."""
