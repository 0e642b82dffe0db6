"""Crawled text, made safe to show in a line, a cell or a terminal."""

import re

# Whatever some reader takes for the end of a line or a cell, a terminal for a command, or XML for an error.
UNSAFE = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029\ufffe\uffff]")


def one_line(text: str) -> str:
    """The text with a space for each control character and line separator."""
    return UNSAFE.sub(" ", text)
