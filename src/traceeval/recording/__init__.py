"""Runs a project's own tests under a tracer, and keeps each one's call graph."""
