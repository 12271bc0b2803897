"""Fetches `maven:` sources from the repositories that the user's Maven is set up for."""
