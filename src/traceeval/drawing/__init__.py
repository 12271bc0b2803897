"""Pictures of call graphs, and the formats of other graph tools. Needs no Graphviz."""
