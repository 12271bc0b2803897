"""Fetches `npm:` sources."""
