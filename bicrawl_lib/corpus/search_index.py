"""The search index: for each run of three characters in the folded text, the pairs that have it.

PostgreSQL's own text indexes need spaces between words, or an extension, and would slow every insert. This one is
built apart from mining, a segment at a time. A posting is one number: three characters of 16 bits, which are its gram,
and the pair's place in its segment. Sorted, the postings of a gram lie together, and so do those of all grams that
start alike, which serves a query of one or two characters.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import pairwise

import numpy as np
import zstandard
from numpy.typing import NDArray

from bicrawl_lib.corpus.search_folding import Folding
from bicrawl_lib.lang.languages import Pair
from bicrawl_lib.store import search_segments as stored
from bicrawl_lib.store.database import Database

# Fewer pairs than this are searched quickly enough without an index, and many small segments would slow a search.
SMALLEST_SEGMENT = 8192
LARGEST_SEGMENT = 32_768
BLOCK_POSTINGS = 4096
# From here on, Unicode's characters are words or syllables. Two of them are rare enough, and a third would cost room.
FIRST_WIDE = 0x2E80

Postings = NDArray[np.uint64]
Term = tuple[int, int]  # the first and the last gram that fit a part of a query
_BITS = np.uint64(16)
_ANY = 0xFFFF


def _grams(text: str) -> tuple[NDArray[np.uint16], Postings]:
    """The characters, and the gram that starts at each. Grams stop at a NUL, which parts the texts of a segment."""
    points = np.frombuffer(f"{text}\0\0".encode("utf-32-le", "replace"), np.uint32)
    codes = np.where(points > _ANY, points | 0x8000, points).astype(np.uint16)
    first, second, third = codes[:-2], codes[1:-1], codes[2:]
    third = third * ((first < FIRST_WIDE) & (second < FIRST_WIDE) & (second > 0))
    grams = first.astype(np.uint64)
    for more in (second, third):
        grams <<= _BITS
        grams |= more
    return first, grams


def terms(query: str) -> list[Term]:
    """What a text must have to hold this folded query."""
    codes, grams = _grams(query)
    found = []
    for place, gram in enumerate(grams.tolist()):
        left = len(query) - place
        if left > 2 or (left == 2 and codes[place:].max() >= FIRST_WIDE):
            found.append((gram, gram))
        elif not found:
            found.append((gram, gram | (_ANY if left == 2 else _ANY << 16 | _ANY)))
    return list(dict.fromkeys(found))


def _blocks(texts: Sequence[str]) -> Iterator[tuple[int, bytes]]:
    codes, postings = _grams("\0".join(texts) + "\0")
    postings <<= _BITS
    postings |= np.repeat(np.arange(len(texts), dtype=np.uint16), [len(text) + 1 for text in texts])
    postings = postings[codes > 0]
    postings.sort()
    postings = postings[np.diff(postings, prepend=np.uint64(0)) > 0]
    starts = np.unique(np.searchsorted(postings, postings[::BLOCK_POSTINGS] >> _BITS << _BITS))
    packer = zstandard.ZstdCompressor(1)
    for start, end in pairwise([*starts.tolist(), len(postings)]):
        # The steps between postings are small, so with their bytes sorted by weight most are runs of zeros.
        steps = np.diff(postings[start:end], prepend=np.uint64(0)).astype("<u8")
        yield int(postings[start] >> _BITS), packer.compress(steps.view(np.uint8).reshape(-1, 8).T.tobytes())


def places(db: Database, segment: stored.IndexSegment, asked: Sequence[Term]) -> NDArray[np.bool_]:
    """For each term, which places of the segment have it."""
    found = np.zeros((len(asked), segment.size), bool)
    unpacker = zstandard.ZstdDecompressor()
    for block in stored.blocks(db, segment.id, asked):
        planes = np.frombuffer(unpacker.decompress(block.postings), np.uint8).reshape(8, -1)
        postings = np.ascontiguousarray(planes.T).view("<u8").cumsum()
        first, last = asked[block.term]
        start, end = (
            np.searchsorted(postings, np.uint64(first << 16)),
            np.searchsorted(postings, np.uint64(last << 16 | _ANY), "right"),
        )
        found[block.term, postings[start:end].astype(np.uint16)] = True
    return found


def _add_segment(db: Database, pair: str) -> None:
    joined, size = [], 0
    for segment in reversed(stored.segments(db, pair)):
        if not segment.indexed and size + segment.size <= LARGEST_SEGMENT:
            joined.append(segment.id)
            size += segment.size
    if joined:
        fold, ids = Folding(Pair.parse(pair)), stored.ids_of(db, joined)
        texts = defaultdict[int, dict[str, None]](dict)
        for row in stored.texts(db, pair, ids):
            texts[row.id] |= dict.fromkeys((fold(row.src), fold(row.tgt)))
        ids = [one for one in dict.fromkeys(ids) if one in texts]
        stored.replace(db, joined, ids, _blocks(["\0".join(texts[one]) for one in ids]) if ids else ())


def grow(db: Database) -> bool:
    """Index one segment for each language pair that has enough waiting. Returns whether there was any."""
    due = [pair for pair, waiting in stored.waiting(db).items() if waiting >= SMALLEST_SEGMENT]
    for pair in due:
        with db.lock(stored.LOCK):
            _add_segment(db, pair)
    return bool(due)


def catch_up(db: Database) -> None:
    while grow(db):
        pass
