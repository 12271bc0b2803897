"""Decides whether a program may become an instance, and remembers each verdict."""
