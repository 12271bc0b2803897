"""Splits JavaScript and TypeScript files into the parts that an excerpt shows or leaves out."""
