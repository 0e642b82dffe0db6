"""A person's word on any one sentence pair: out of the corpus, or in it with other text.

Edits are appended under the id of the text that was mined, and hold for as long as the pages have that text.
A rejection and a correction are independent: taking back one leaves the other.
"""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from bicrawl_lib.cleaning.filters import MAX_LETTERS
from bicrawl_lib.errors import BicrawlError
from bicrawl_lib.safe_text import one_line
from bicrawl_lib.store import reviews, search_segments
from bicrawl_lib.store.database import Database
from bicrawl_lib.store.reviews import ShownPair


def current(db: Database, pair: str, sentence_id: int, page_pair_id: int | None = None) -> ShownPair:
    found = reviews.shown(db, pair, [sentence_id], page_pair_id=page_pair_id)
    if not found:
        raise BicrawlError("That pair is no longer in the corpus, so nothing was saved.")
    return found[0]


def exported(db: Database, pairs: Sequence[str], written_id: str) -> ShownPair:
    """The sentence pair that has this id in an export."""
    if not re.fullmatch("[0-9a-fA-F]{16}", written_id):
        raise BicrawlError(f"{written_id!r} is no id of a sentence pair, which is 16 hex digits.")
    sentence_id = int.from_bytes(bytes.fromhex(written_id), signed=True)
    return current(db, next((pair for pair in pairs if reviews.shown(db, pair, [sentence_id])), ""), sentence_id)


@contextmanager
def _editing(db: Database, pair: str, seen: ShownPair, *, if_unchanged: bool) -> Iterator[ShownPair]:
    """Yields the pair as it is now. `seen` is how the editor saw it."""
    with db.begin():
        reviews.lock_pair(db, pair, seen.id)
        now = current(db, pair, seen.id, seen.page_pair_id)
        if if_unchanged and now.revision != seen.revision:
            raise BicrawlError(
                f"{now.editor} has edited this pair since you saw it, so nothing was saved. Look at it again."
            )
        yield now
        search_segments.queue(db, pair, seen.id)


def reject(db: Database, pair: str, seen: ShownPair, editor: str) -> None:
    with _editing(db, pair, seen, if_unchanged=False) as now:
        reviews.add_edit(db, now, editor, None)


def restore(db: Database, pair: str, seen: ShownPair, editor: str) -> None:
    """Take back its rejection; or, if it has none, its corrections."""
    with _editing(db, pair, seen, if_unchanged=True) as now:
        reviews.undo_edits(db, pair, now.id, editor, rejections=now.rejected)


def _new_text(typed: str, mined: str) -> str | None:
    text = " ".join(one_line(typed).split())
    if not text:
        raise BicrawlError("A side is empty, so nothing was saved. To take the pair out, reject it.")
    if len(text) > MAX_LETTERS:
        raise BicrawlError(f"A side is over {MAX_LETTERS:,} characters, so nothing was saved. Shorten it.")
    return None if text == " ".join(mined.split()) else text


def correct(db: Database, pair: str, seen: ShownPair, editor: str, src: str, tgt: str) -> None:
    """It lets a rejected pair back in."""
    with _editing(db, pair, seen, if_unchanged=True) as now:
        reviews.undo_edits(db, pair, now.id, editor, rejections=True)
        if (correction := (_new_text(src, now.mined_src), _new_text(tgt, now.mined_tgt))) == (None, None):
            reviews.undo_edits(db, pair, now.id, editor, rejections=False)
        else:
            reviews.add_edit(db, now, editor, correction)
