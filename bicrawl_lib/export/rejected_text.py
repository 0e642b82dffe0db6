"""The gate for whole pages' text: what people have rejected or corrected away stays out, wherever it stands."""

from collections import defaultdict

from bicrawl_lib.corpus.splits import keys
from bicrawl_lib.lang.words import SHORTEST_INNER_SENTENCE, comparison_key
from bicrawl_lib.store import document_exports
from bicrawl_lib.store.database import Database


class Withdrawn:
    def __init__(self, db: Database, language: str) -> None:
        self._language, self._keys = language, set[int]()
        self._by_page: defaultdict[int, list[str]] = defaultdict(list)
        for page_id, text in document_exports.withdrawn(db):
            self._keys |= keys(text, language)
            self._by_page[page_id].append(comparison_key(text))

    def holds(self, page_id: int, text: str, *, title: bool = False) -> bool:
        """On a page that gave it, also as part of a longer text. A few letters count only as part of its title."""
        if not (self._keys and text):
            return False
        key = comparison_key(text)
        parts = (its for its in self._by_page.get(page_id, ()) if title or len(its.encode()) >= SHORTEST_INNER_SENTENCE)
        return any(part in key for part in parts if part) or not self._keys.isdisjoint(keys(text, self._language))
