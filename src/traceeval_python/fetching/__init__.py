"""Fetches `pypi:` sources."""
