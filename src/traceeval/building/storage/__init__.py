"""Writes what a build accepts into the corpus, and keeps count of what it turns away."""
