"""Turns TypeScript and JSX into files that Node runs, and remembers which function each came from."""
