"""Turns JUnit tests into programs."""
