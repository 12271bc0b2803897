"""The report of runs whose question has items: accuracy, and how it falls as runs get longer."""
