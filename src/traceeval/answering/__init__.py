"""Asks a model, or a baseline, for the call graphs of a corpus, and keeps what it answered."""
