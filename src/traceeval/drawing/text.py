"""Keeps names and other people's text from being read as anything but text."""

import html


def printable(text: str) -> str:
    """With line breaks, control characters and lone surrogates spelt out."""
    if text.isprintable():
        return text
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text)


def printable_lines(text: str) -> str:
    """A message of several lines, fit for a terminal: as `printable`, but line ends and tabs stay."""
    lines = text.replace("\r\n", "\n").split("\n")
    return "\n".join("\t".join(map(printable, line.split("\t"))) for line in lines)


def escaped(text: str) -> str:
    """For HTML and XML, in an element or an attribute."""
    return html.escape(printable(text))


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
