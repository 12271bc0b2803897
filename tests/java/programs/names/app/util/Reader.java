package app.util;

// Not public, so the wildcard import passes over it.
class Reader { }
