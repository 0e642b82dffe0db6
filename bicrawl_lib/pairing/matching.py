"""Which page pairs stand, where several claim one page."""

from collections import defaultdict
from collections.abc import Collection, Hashable, Mapping

from bicrawl_lib.pairing.pagination import are_instalments
from bicrawl_lib.store.descriptions import StoredPage
from bicrawl_lib.store.page_pairs import KEYS, Basis, PagePair

# A pair that the site names beats any that only its text suggests.
RANKS: dict[Basis, int] = {"named": 2, "one page": 1, "unnamed": 0}
# In log odds: a well-named page beats a copy of it.
FIT_BONUS = 5
# A challenger must be clearly better, or two rivals could take turns for ever.
MARGIN = 0.2


def claim(pair: PagePair, margin: float = 0) -> tuple[int, float]:
    return RANKS[pair.basis], pair.strength + FIT_BONUS * pair.fit + margin


class Rivalry:
    """A page pairs once with each version of the other language: Simplified and Traditional share the English."""

    def __init__(self, pages: Mapping[int, StoredPage], absent: Collection[int]) -> None:
        self._pages, self._absent = pages, absent
        self.pairs: dict[tuple[int, int], PagePair] = {}
        self.displaced: set[int] = set()  # pages of the pairs that lost
        self._held: defaultdict[Hashable, list[PagePair]] = defaultdict(list)

    def _seat(self, page_id: int) -> Hashable:
        """One page under two names, such as /x/ and /x/index.html, has one seat."""
        page = self._pages[page_id]
        return (page.twin_key, page.body_hash, page.language, page.variant) if page.language else page_id

    def _version(self, page_id: int) -> str | None:
        return self._pages[page_id].variant

    def _defends(self, pair: PagePair) -> bool:
        """A pair whose page is gone keeps its sentences only until a rival turns up."""
        return not any(page_id in self._absent for page_id in pair.ids)

    def has_twin(self, page_id: int) -> bool:
        return bool(self._held[self._seat(page_id)])

    def is_settled(self, page_id: int) -> bool:
        """Whether no pair that only the text suggests could take the page."""
        return any(pair.basis != "unnamed" and self._defends(pair) for pair in self._held[self._seat(page_id)])

    def hold(self, pair: PagePair) -> None:
        self.pairs[pair.ids] = pair
        for seat in set(map(self._seat, pair.ids)):
            self._held[seat].append(pair)

    def contest(self, pair: PagePair) -> bool:
        """Let the pair take its pages if it beats all who hold them. Returns whether it did."""
        rivals = {
            rival.ids: rival
            for own, other in ((0, 1), (1, 0))
            for rival in self._held[self._seat(pair.ids[own])]
            if self._version(rival.ids[other]) == self._version(pair.ids[other]) or rival.basis == "one page"
            if KEYS not in pair.evidence  # one file may hold the texts of many pages
            if not are_instalments(*(self._pages[i] for i in (rival.ids[other], pair.ids[other], pair.ids[own])))
        }
        if any(self._defends(rival) and claim(rival, MARGIN) > claim(pair) for rival in rivals.values()):
            return False
        for rival in rivals.values():
            del self.pairs[rival.ids]
            self.displaced.update(rival.ids)
            for seat in set(map(self._seat, rival.ids)):
                self._held[seat].remove(rival)
        self.hold(pair)
        return True
