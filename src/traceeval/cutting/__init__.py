"""Groups runs into families, and cuts code down to what a family needs, in the same way for
every language.
"""
