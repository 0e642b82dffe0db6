"""From the bytes of a file that a user hands us to its text."""

from collections.abc import Sequence

import charset_normalizer

UNICODE = ("utf_8", "utf_16", "utf_16_le", "utf_16_be", "utf_32")
# Read as UTF-8, a legacy encoding gives more invalid bytes than sound characters, and UTF-16 a NUL for each space.
SOUND_PER_INVALID, CHARACTERS_PER_NUL = 3, 20


def _is_utf_8(start: bytes) -> bool:
    """A few stray bytes don't make it anything else."""
    text = start.decode(errors="ignore")
    invalid, beyond_ascii = len(start) - len(text.encode()), len(text) - len(text.encode("ascii", "ignore"))
    if invalid or beyond_ascii:
        return beyond_ascii >= SOUND_PER_INVALID * invalid
    return len(text) >= CHARACTERS_PER_NUL * text.count("\0")


def encoding_of(start: bytes, encodings: Sequence[str] | None = UNICODE, threshold: float = 1) -> str | None:
    """A file's encoding, by all of it or by a start that ends with a whole character.

    None if it is in none of these. `threshold` is the share of odd characters that rules one out.
    """
    # The library ranks by how familiar a text looks, and so reads a short list in Arabic as Chinese.
    if _is_utf_8(start):
        return "utf-8-sig"
    match = charset_normalizer.from_bytes(start, cp_isolation=list(encodings or ()), threshold=threshold).best()
    return None if match is None else match.encoding


def decode(data: bytes, encodings: Sequence[str] | None = UNICODE, threshold: float = 1) -> str | None:
    encoding = encoding_of(data, encodings, threshold)
    return encoding and data.decode(encoding, "replace").removeprefix("\ufeff")
