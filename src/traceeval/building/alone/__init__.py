"""Makes programs that run alone: each driver runs against the whole library, which is cut afterwards."""
