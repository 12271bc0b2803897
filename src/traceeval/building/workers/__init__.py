"""Runs a build's work side by side: in this process, in worker processes or on a cluster."""
