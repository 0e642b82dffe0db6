"""A person's word on any one sentence pair: out of the corpus, or in it with other text.

It is kept under the id of the text that was mined, so it holds for as long as the pages say the same.
"""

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


def reject(db: Database, pair: str, shown: ShownPair, editor: str) -> None:
    with db.begin():
        reviews.save_edit(db, pair, shown, editor, None, None)
        if shown.corrected:
            search_segments.queue(db, pair, shown.id)


def restore(db: Database, pair: str, shown: ShownPair) -> None:
    """Take back a rejection or a correction."""
    with db.begin():
        reviews.delete_edit(db, pair, shown.id)
        search_segments.queue(db, pair, shown.id)


def _new_text(typed: str, mined: str) -> str | None:
    text = " ".join(one_line(typed).split())
    if not text:
        raise BicrawlError("A side is empty, so nothing was saved. To take the pair out, reject it.")
    if len(text) > MAX_LETTERS:
        raise BicrawlError(f"A side is over {MAX_LETTERS:,} characters, so nothing was saved. Shorten it.")
    return None if text == " ".join(mined.split()) else text


def correct(db: Database, pair: str, shown: ShownPair, editor: str, src: str, tgt: str) -> None:
    new_src, new_tgt = _new_text(src, shown.mined_src), _new_text(tgt, shown.mined_tgt)
    if new_src is None and new_tgt is None:
        return restore(db, pair, shown)
    with db.begin():
        reviews.save_edit(db, pair, shown, editor, new_src, new_tgt)
        search_segments.queue(db, pair, shown.id)
    return None
