"""Groups runs into families, and cuts the code down to what a family needs. The policy of every language."""
