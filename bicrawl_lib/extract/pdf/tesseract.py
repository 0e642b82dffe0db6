"""Runs Tesseract: the system's, or else one from conda-forge."""

import os
import shutil
import subprocess
from collections.abc import Sequence
from functools import cache
from io import BytesIO
from typing import NamedTuple

from iso639 import Lang
from iso639.exceptions import InvalidLanguageValue
from PIL import Image

from bicrawl_lib import conda
from bicrawl_lib.errors import Unreadable
from bicrawl_lib.extract.confined import CRASHED, TOO_SLOW
from bicrawl_lib.lang.cldr import writings

# The scripts that it reads well enough: see docs/pdf.md.
GOOD_SCRIPTS = frozenset(("Latn", "Cyrl", "Hebr", "Deva", "Taml", "Khmr", "Hans", "Hant"))
# Its ways to read a picture of one line: after finding the line's edges anew, or as it is.
FITTED, RAW = "7", "13"
MAX_SECONDS = 300  # On the clock, for a page that takes about three.

_MODELS = {"zh": ("chi_sim", "chi_tra"), "tl": ("fil",), "nn": ("nor",), "ku": ("kmr",)}


class Word(NamedTuple):
    text: str
    left: int
    right: int
    confidence: float  # Up to 100.


def models_of(language: str) -> tuple[str, ...]:
    """The names that its models would have. None for a script that is read too badly."""
    if not GOOD_SCRIPTS.issuperset(writings(language)[:1] or [""]):
        return ()
    try:
        return _MODELS.get(language) or (Lang(language).pt3,)
    except InvalidLanguageValue:
        return ()


@cache
def _models_in(program: str) -> frozenset[str]:
    listed = subprocess.run([program, "--list-langs"], capture_output=True, text=True, env=_environment(program))
    return frozenset(listed.stdout.splitlines()[1:])


def _environment(program: str) -> dict[str, str]:
    # Its threads mostly wait for each other.
    environment = os.environ | {"OMP_THREAD_LIMIT": "1"}
    if program != shutil.which("tesseract"):
        environment.pop("TESSDATA_PREFIX", None)
    return environment


def program_for(models: frozenset[str]) -> tuple[str, frozenset[str]]:
    """A Tesseract, and those of the models that it has."""
    program = shutil.which("tesseract")
    if not program or not models <= _models_in(program):
        advice = f"install Tesseract with the models {', '.join(sorted(models))}"
        program = str(conda.installed("Tesseract", 5, 230, advice) / "bin/tesseract")
    return program, models & _models_in(program)


def read_lines(program: str, models: str, pictures: Sequence[Image.Image], way: str) -> list[list[Word]]:
    """The words of each picture, in the order of reading. Several `models` are joined by a plus."""
    lines: list[list[Word]] = [[] for _ in pictures]
    if not pictures:
        return lines
    pictures[0].save(tiff := BytesIO(), "TIFF", save_all=True, append_images=pictures[1:])
    command = [program, "-", "-", "-l", models, "--psm", way, "--dpi", "300"]
    command += ["-c", "tessedit_do_invert=0", "-c", "tessedit_create_tsv=1"]
    try:
        done = subprocess.run(
            command, input=tiff.getvalue(), capture_output=True, timeout=MAX_SECONDS, env=_environment(program)
        )
    except subprocess.TimeoutExpired:
        raise Unreadable(TOO_SLOW) from None
    if done.returncode:
        raise Unreadable(CRASHED)
    for row in done.stdout.decode(errors="replace").split("\n"):
        if row.startswith("5\t"):  # The level of words.
            _, picture, _, _, _, _, left, _, width, _, confidence, text = row.split("\t", 11)
            if text := text.strip():
                lines[int(picture) - 1].append(Word(text, int(left), int(left) + int(width), float(confidence)))
    return lines
