"""Keeps names and other people's text from being read as anything but text."""

import html


def printable(text: str) -> str:
    """Returns text with its line breaks, control characters and lone surrogates spelt out as escapes."""
    if text.isprintable():
        return text
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text)


def printable_lines(text: str) -> str:
    """A message of several lines, fit for a terminal: as `printable`, but line ends and tabs stay."""
    lines = text.replace("\r\n", "\n").split("\n")
    return "\n".join("\t".join(map(printable, line.split("\t"))) for line in lines)


def escaped(text: str) -> str:
    """Makes text safe to put in an element or attribute of HTML or XML."""
    return html.escape(printable(text))


def counted(number: int, noun: str) -> str:
    """Writes a number with its noun, such as `1 edge` or `1,200 edges`."""
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
