"""What is done to a corpus once it is built: splitting it and describing it. Needs no backend."""
