"""Turns a library's own tests into programs that need no test framework."""
