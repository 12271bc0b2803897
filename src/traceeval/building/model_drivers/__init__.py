"""Has a model write drivers, in any language whose backend has a slicer."""
