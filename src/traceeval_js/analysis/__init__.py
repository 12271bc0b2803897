"""Works out what a program's names and imports mean without running it, and lists its nodes."""
