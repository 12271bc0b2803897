"""Pictures of call graphs, and what notebooks display. Needs no Graphviz."""
