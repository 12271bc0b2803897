"""Runs a program under its backend's tracer and says what was witnessed."""
