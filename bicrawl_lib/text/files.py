"""Reading the files that users have: texts to align, and word lists."""

import csv
import re
import unicodedata
from pathlib import Path

from bicrawl_lib.errors import BicrawlError
from bicrawl_lib.text.blocks import Block


def read_word_list(path: Path) -> list[tuple[str, str]]:
    return [(a, b) for a, b in (line.split("\t")[:2] for line in path.read_text().splitlines() if "\t" in line)]
