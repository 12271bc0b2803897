"""Works out what a program's names mean without running it, and lists its nodes."""
