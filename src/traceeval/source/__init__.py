"""Gets a library's files from a folder, a repository or a registry, running none of them."""
