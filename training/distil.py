"""Distilling each language's table into English from the teacher's nearest words."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit

from bicrawl_lib.alignment.arrays import Floats, Ints, maxima, sums
from bicrawl_lib.alignment.lexicon import shipped
from bicrawl_lib.alignment.lexicon.learning import learn
from bicrawl_lib.alignment.lexicon.word_table import Row, WordTable, packed
from bicrawl_lib.lang.words import words
from training import sources, vocabularies
from training.neighbours import Candidates, Neighbours
from training.teacher import CONTINUED, LANGUAGES, Teacher

# A link's strength is the root of its probability, as that of a learned link is.
WEAKEST = 0.2
MOST_TRANSLATIONS = 5
# Strengths are kept in steps of this size, which compress well.
STEP = 0.04
NAME_STRENGTH = 0.8
COMMON_WORDS = 3000
# Zipf's law: the commonest word's share of running text.
FIRST_WORD = 0.06


class Entries(NamedTuple):
    """A language's pieces and words. The arrays have a row for each, and a column for each English candidate."""

    texts: list[str]
    share: Floats  # of running text, roughly
    stem: Ints
    features: Floats
    first: Ints  # whether no nearer candidate has the same stem


class Distiller:
    def __init__(self, neighbours: Neighbours) -> None:
        self.neighbours, self.teacher = neighbours, neighbours.teacher
        forms = [words(word, "en")[0] for word in neighbours.english]
        self.stems = list(dict.fromkeys(forms))
        self.numbers = {stem: number for number, stem in enumerate(self.stems)}
        self._stem_of = np.array([self.numbers[form] for form in forms])

    def entries(self, language: str, whole_words: bool = True) -> Entries:
        """The language's pieces, and its common words of several pieces."""
        pieces = vocabularies.pieces_of(self.teacher, self.neighbours.owners, language)
        texts = [self.teacher.pieces[piece] for piece in pieces]
        kin = [language] if language in LANGUAGES else vocabularies.KIN[language]
        own = np.isin(self.neighbours.owners.owner[pieces], [LANGUAGES.index(code) for code in kin])
        found = Candidates(self.neighbours.of_pieces.english[pieces], self.neighbours.of_pieces.cosine[pieces])
        if whole_words and (more := vocabularies.more_words(language, texts)):
            found = Candidates.joined([found, self.neighbours.of_words(more)])
            texts, own = texts + more, np.append(own, np.ones(len(more), bool))
        # Single letters lead the vocabulary, however rare they are.
        counted = own & np.array([len(vocabularies.text_of(text)) > 1 for text in texts])
        share = FIRST_WORD / np.where(counted, counted.cumsum() + 1, counted.cumsum() + 1000)
        if listed := vocabularies.listed(language):
            share = np.array([listed.get(text.casefold(), 1e-6) for text in texts])
        stem = self._stem_of[found.english]
        first = ~np.tril(stem[:, :, None] == stem[:, None, :], -1).any(axis=2)
        return Entries(texts, share, stem, self._features(texts, found, stem, first), first)

    def _features(self, texts: list[str], found: Candidates, stem: Ints, first: Ints) -> Floats:
        cosine, size = found.cosine, len(self.stems)
        part = np.array([text.startswith(CONTINUED) for text in texts])[:, None]
        length = np.array([len(vocabularies.text_of(text)) for text in texts])[:, None]
        short = np.log(length / length.mean()).clip(max=0)
        # A word that is near to many is no sign of any: the first two measure that.
        crowd = np.log1p(sums(stem[first], (cosine[first] - 0.5).clip(0), size))[stem]
        behind_rival = maxima(stem.ravel(), cosine.ravel(), size)[stem] - cosine
        behind_best, rank = cosine[:, :1] - cosine, np.log(first.cumsum(axis=1))
        rarity = np.log(stem / 1000 + 0.1)
        columns: list[Any] = [
            1,
            cosine,
            cosine**2,
            cosine[:, -1:],
            crowd,
            behind_rival,
            behind_best,
            np.sqrt(behind_best),
            rank,
        ]
        columns += [rarity, rarity**2, rarity * cosine, part, part * cosine, short, short * cosine, short * part]
        return np.stack([np.broadcast_to(column, cosine.shape) for column in columns], axis=2).astype(np.float32)

    def fit(self, shared: Path) -> Floats:
        """Weights that give the chance that a candidate is in the translation of a sentence that has the piece."""
        x, met, missed, chance = map(np.concatenate, zip(*self._examples(shared), strict=True))

        def loss(weights: Floats) -> tuple[float, Floats]:
            linked = expit(x @ weights).clip(1e-9, 1 - 1e-9)
            present = 1 - (1 - linked) * (1 - chance)
            slope = missed * linked - met * linked * (1 - present) / present
            return float(-met @ np.log(present) - missed @ np.log1p(-present) + weights @ weights / 20), (
                x.T @ slope + weights / 10
            )

        return np.asarray(minimize(loss, np.zeros(x.shape[1]), jac=True, method="L-BFGS-B").x)

    def _examples(self, shared: Path) -> Iterator[tuple[Floats, Floats, Floats, Floats]]:
        for language in sources.TICO:
            entries, lines = self.entries(language, False), sources.tico_half(shared, language, held_out=False)
            rows = {text: row for row, text in enumerate(entries.texts)}
            met, seen, anywhere = np.zeros(entries.stem.shape), np.zeros(len(rows)), np.zeros(len(self.stems))
            for line, english in lines:
                present = np.zeros(len(self.stems), bool)
                present[[self.numbers[word] for word in words(english, "en") if word in self.numbers]] = True
                found = [rows[piece] for piece in set(self.teacher.split(line)) if piece in rows]
                met[found] += present[entries.stem[found]]
                seen[found] += 1
                anywhere += present / (len(lines) + 1)
            row, column = np.nonzero(entries.first & (seen > 0)[:, None])
            # A common piece counts for more than a rare one, but not in proportion.
            scale, met = seen[row] ** -0.7, met[row, column]
            x = entries.features[row, column].astype(float)
            yield x, met * scale, (seen[row] - met) * scale, anywhere[entries.stem[row, column]]

    def rows(self, language: str, entries: Entries, weights: Floats) -> list[Row]:
        """The spellings and inflections that have one comparison form vote on its translations."""
        chances = expit(entries.features @ weights) * entries.first
        votes: defaultdict[str, Counter[int]] = defaultdict(Counter)
        voters: Counter[str] = Counter()
        for text, share, stems, row in zip(
            entries.texts, entries.share.tolist(), entries.stem.tolist(), chances.tolist(), strict=True
        ):
            forms = words(vocabularies.text_of(text), language)
            for form in forms:
                voice = share**0.5 * (0.01 if text.startswith(CONTINUED) else 1 if text.islower() else 0.7)
                voice *= 1 if len(forms) == 1 else 0.01
                voters[form] += voice
                for stem, chance in zip(stems, row, strict=True):
                    if chance > WEAKEST**2 / 3:
                        votes[form][stem] += voice * chance / len(forms)
        return [
            (form, self.stems[stem], strength)
            for form in votes
            for stem, total in votes[form].most_common(MOST_TRANSLATIONS)
            if (strength := (total / voters[form]) ** 0.5) >= WEAKEST
        ]


def per_million(language: str, entries: Entries) -> dict[str, int]:
    """The frequencies of the commonest comparison forms."""
    shares = vocabularies.listed(language) or dict(zip(entries.texts, entries.share.tolist(), strict=True))
    total: Counter[str] = Counter()
    for text, share in shares.items():
        for form in () if text.startswith(CONTINUED) or share < 2e-6 else words(text, language):
            total[form] += share  # type: ignore[assignment]
    return {form: max(round(float(f"{1e6 * share:.2g}")), 1) for form, share in total.most_common(COMMON_WORDS)}


def name_rows(language: str) -> list[Row]:
    """CLDR's names of one word, and the words that recur in its longer ones."""
    names = [(words(own, language), words(english, "en")) for own, english in sources.cldr_names(language)]
    rows = [(own[0], english[0], NAME_STRENGTH) for own, english in names if len(own) == len(english) == 1]
    return rows + [(own, english, NAME_STRENGTH * strength) for own, english, strength in learn(names)]


def pruned(rows: list[Row]) -> WordTable:
    entries: defaultdict[str, dict[str, float]] = defaultdict(dict)
    for head, english, strength in sorted(rows, key=lambda row: (row[0], -row[2])):
        if len(entries[head]) < MOST_TRANSLATIONS and english.isalpha() and not head.isdigit():
            entries[head].setdefault(english, round(strength / STEP) * STEP)
    return WordTable.of((head, *link) for head, entry in entries.items() for link in entry.items())


def write_tables(shared: Path, cache: Path) -> None:
    """Write each language's distilled table, and the list of the English words that they lead to."""
    distiller = Distiller(Neighbours(Teacher(cache)))
    weights, pivot = distiller.fit(shared), dict.fromkeys(distiller.stems)
    for language in sorted({*LANGUAGES, *vocabularies.KIN} - {shipped.PIVOT}):
        entries = distiller.entries(language)
        table = pruned([*distiller.rows(language, entries, weights), *name_rows(language)])
        pivot |= dict.fromkeys(table.tails)
        common = per_million(language, entries)
        counts = np.array(list(common.values()), np.int32)
        table.write(shipped.path_of(language, "distilled"), list(pivot), common=packed(common), per_million=counts)
        print(f"{language}: {len(table.heads)} words", flush=True)
    shipped.PIVOT_WORDS.write_text("\n".join(pivot) + "\n", encoding="utf-8")
