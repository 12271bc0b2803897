"""Corpora on disk: reading them, and adding to them without losing anything. Needs no backend."""
