"""Small helpers that every stage uses: files, text, progress, extras and the names of languages."""
