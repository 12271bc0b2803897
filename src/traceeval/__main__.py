"""Lets `python -m traceeval` start the command line."""

from traceeval.cli import main

if __name__ == "__main__":
    main()
