"""`build --in-place`: instances that are excerpts of a project, each labelled by one of its own tests."""
