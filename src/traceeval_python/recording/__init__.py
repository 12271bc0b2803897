"""Runs a project's own pytest under the tracer. `tracing/shim/suite` is what runs beside pytest."""
