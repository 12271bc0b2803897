"""Runs a project's own pytest under the tracer. `runner/suite` is the part that runs beside pytest."""
