"""Thin adapters for training and evaluation frameworks."""
