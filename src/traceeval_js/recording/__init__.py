"""Runs a JavaScript or TypeScript project's own tests under the probe."""
