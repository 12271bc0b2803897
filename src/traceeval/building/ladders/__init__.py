"""`vary --kind longer`: runs of one program that differ only in how often its driver repeats its calls."""
