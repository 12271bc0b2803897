"""Fills a corpus: takes harnesses through the gate and stores those that pass."""
