"""Which files of two folders translate each other: by their names, and where those differ, by their words."""

import math
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from functools import cache
from heapq import nlargest
from itertools import chain
from pathlib import Path, PurePath

import regex

from bicrawl_lib.alignment.aligner import Text, align_many
from bicrawl_lib.alignment.lexicon.translations import Lexicon
from bicrawl_lib.lang.languages import Pair
from bicrawl_lib.lang.languages.spellings import spellings_of

# A file's start stands for it.
SAMPLE_SENTENCES = 150
CANDIDATES = 3
TRANSLATIONS = 3
# Two files are a pair if this share of their sentences align, each counted by its score.
LEAST_SHARE = 0.4


def files_under(folder: Path) -> dict[Path, Path]:
    """By their relative names, without hidden files and Word's lock files."""
    names = (path.relative_to(folder) for path in sorted(folder.rglob("*")) if path.is_file())
    return {name: folder / name for name in names if not any(part.startswith((".", "~$")) for part in name.parts)}


def loose_name(name: PurePath, *pairs: Pair) -> tuple[str, ...]:
    """The words of a file's name, without its ending and the marks of these languages."""
    text = unicodedata.normalize("NFC", str(name.with_suffix(""))).lower()
    return tuple(regex.findall(r"[^\W_]+", _marks(pairs).sub(" ", text)))


@cache
def _marks(pairs: tuple[Pair, ...]) -> regex.Pattern[str]:
    marks = {mark for pair in pairs for language in (pair.src, pair.tgt) for mark in spellings_of(language)}
    marks = {mark for mark in marks if len(mark) > 1}
    return regex.compile(r"(?<![a-z])\L<marks>(?:[-_](?:cn|tw|hk|kh|us|gb|han[st]))?(?![a-z])", marks=marks)


def namesakes(left: dict[Path, Path], right: dict[Path, Path], pair: Pair) -> list[tuple[Path, Path]]:
    """Files of one name; then files whose names differ only in case, extension or a language mark."""
    same = left.keys() & right.keys()
    loose = defaultdict[tuple[str, ...], tuple[list[Path], list[Path]]](lambda: ([], []))
    for side, files in enumerate((left, right)):
        for name in files.keys() - same:
            loose[loose_name(name, pair)][side].append(files[name])
    alike = [(ours[0], theirs[0]) for ours, theirs in loose.values() if len(ours) == len(theirs) == 1]
    return sorted([*((left[name], right[name]) for name in same), *alike])


def _terms(text: Text, language: str, lexicon: Lexicon) -> dict[str, float]:
    terms = defaultdict[str, float](float)
    for word, count in Counter(chain.from_iterable(text.words)).items():
        meanings = lexicon.entry(word, language, TRANSLATIONS)
        for term, strength in (meanings | {word: 1.0} if word.isascii() or not meanings else meanings).items():
            terms[term] += strength * count
    return terms


def _candidates(src: Sequence[Text], tgt: Sequence[Text], lexicon: Lexicon) -> set[tuple[int, int]]:
    """For each text, the few of the other side that are nearest by TF-IDF."""
    left = [_terms(text, lexicon.pair.src, lexicon) for text in src]
    right = [_terms(text, lexicon.pair.tgt, lexicon) for text in tgt]
    spread = Counter(chain(*left, *right))
    for terms in (*left, *right):
        terms |= {term: math.sqrt(n) * math.log((len(src) + len(tgt) + 1) / spread[term]) for term, n in terms.items()}
        norm = math.hypot(*terms.values()) or 1
        terms |= {term: weight / norm for term, weight in terms.items()}

    def nearest(asking: list[dict[str, float]], others: list[dict[str, float]]) -> Iterator[tuple[int, int]]:
        postings = defaultdict[str, list[tuple[int, float]]](list)
        for other, terms in enumerate(others):
            for term, weight in terms.items():
                postings[term].append((other, weight))
        for one, terms in enumerate(asking):
            cosines = [0.0] * len(others)
            for term in nlargest(200, terms.keys() & postings.keys(), key=lambda term: (terms[term], term)):
                for other, weight in postings[term]:
                    cosines[other] += terms[term] * weight
            yield from ((one, other) for other in nlargest(CANDIDATES, range(len(others)), key=cosines.__getitem__))

    return {*nearest(left, right), *((i, j) for j, i in nearest(right, left))}


def aligned_shares(texts: Sequence[tuple[Text, Text]], lexicon: Lexicon) -> list[float]:
    """For each two texts, the share of their first sentences that align, each counted by its score."""
    starts = [(src[:SAMPLE_SENTENCES], tgt[:SAMPLE_SENTENCES]) for src, tgt in texts]
    return [
        sum(group.score * (len(group.src) + len(group.tgt)) for group in groups) / max(len(src) + len(tgt), 1)
        for (src, tgt), groups in zip(starts, align_many(starts, lexicon), strict=True)
    ]


def by_content(src: Sequence[Text], tgt: Sequence[Text], lexicon: Lexicon) -> list[tuple[int, int]]:
    """The places of the texts that translate each other. Each is in one pair at most."""
    src, tgt = ([text[:SAMPLE_SENTENCES] for text in side] for side in (src, tgt))
    candidates = sorted(_candidates(src, tgt, lexicon))
    shares = dict(zip(candidates, aligned_shares([(src[i], tgt[j]) for i, j in candidates], lexicon), strict=True))
    found: dict[int, int] = {}
    for i, j in sorted(shares, key=shares.__getitem__, reverse=True):
        if shares[i, j] >= LEAST_SHARE and i not in found and j not in found.values():
            found[i] = j
    return sorted(found.items())
