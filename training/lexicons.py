"""Building the shipped lexicons, word counts and the table of Chinese characters."""

import json
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from functools import cache
from itertools import filterfalse
from pathlib import Path

from bicrawl_lib.alignment.lexicon import shipped
from bicrawl_lib.alignment.lexicon.translations import DATA, learn
from bicrawl_lib.alignment.lexicon.word_table import WordTable
from bicrawl_lib.lang.languages.chinese import CHARACTERS
from bicrawl_lib.lang.words import words
from training import sources

# Glosses that describe a word and don't translate it.
_NOTE = re.compile(
    r"CL:|(?:\w+ )?variant of|see |used in|also (?:pr|written)|Taiwan pr|classifier for|Kangxi|.* form of"
)
_ASIDE = re.compile(r"\(.*?\)|\S*\[.*?\]|\b(?:lit|fig|abbr|sb|sth|esp|etc|e\.g|surname|one's|oneself)\b")
_FILLER = frozenset({"to", "a", "an", "the", "of", "be", "or", "and", "in", "on", "for", "with", "as", "at", "by"})
# A gloss longer than this is a definition.
LONGEST_GLOSS = 6
# What ships of each word: more adds size and time, and measured no better.
MOST_TRANSLATIONS = 24
WEAKEST = 0.15
# The strength of a one-word gloss. Links learned from text can be stronger.
GLOSS_STRENGTH = 0.8
PINYIN_STRENGTH = 0.5
# Glosses lose up to this share of their strength, half of it once their word was seen so often. Chosen on the novels.
MOST_DOUBT = 0.6
OFTEN_SEEN = 30
# A word seen less often than this gives no usable frequency.
MIN_COUNT = 3


def write_characters(shared: Path) -> None:
    """Derive the Traditional-to-Simplified table from the two spellings of each headword."""
    forms: dict[str, Counter[str]] = defaultdict(Counter)
    in_simplified: Counter[str] = Counter()
    for entry in sources.cedict(shared):
        for traditional, simplified in zip(entry.traditional, entry.simplified, strict=True):
            forms[traditional][simplified] += 1
            in_simplified[simplified] += 1
    # A character such as 著 is simplified in some words only. Mapping it everywhere keeps both scripts alike.
    table = {}
    for character, counts in sorted(forms.items()):
        others = [form for form, count in counts.most_common() if form != character and count >= 0.2 * counts.total()]
        if others and not character.isascii() and in_simplified[character] <= counts.total():
            table[character] = others[0]
    table = {character: table.get(form, form) for character, form in table.items()}
    # Variant entries list a few Simplified characters as Traditional, and the reverse.
    simplified_only = sorted(c for c, count in in_simplified.items() if forms[c][c] < 0.02 * count)
    traditional_only = [c for c in table if in_simplified[c] < 0.02 * forms[c].total()]
    lines = map("".join, (table, table.values(), simplified_only, traditional_only))
    CHARACTERS.write_text("\n".join(lines) + "\n", encoding="utf-8")


def _gloss_words(senses: Iterable[str]) -> Iterator[tuple[str, float]]:
    for sense in senses:
        if _NOTE.match(sense):
            continue
        for gloss in re.split("[;,]", _ASIDE.sub(" ", sense)):
            found = [word for word in words(gloss, "en") if word.isascii()]
            content = [word for word in found if word not in _FILLER] or found[-1:]
            if len(content) <= LONGEST_GLOSS:
                yield from ((word, GLOSS_STRENGTH / len(content) ** 0.5) for word in content)


@cache
def _dictionary(shared: Path, language: str) -> list[tuple[str, str, float]]:
    entries = [(term, [gloss]) for term, gloss in sources.terms(shared, language)]
    rows = []
    if language == "zh":
        for entry in sources.cedict(shared):
            entries.append((entry.simplified, entry.senses))
            if len(entry.simplified) == 1 or entry.pinyin[0].isupper():
                spelled = re.sub("[^a-z]", "", entry.pinyin.lower())
                head = "".join(words(entry.simplified, language))
                rows += [(head, word, PINYIN_STRENGTH) for word in words(spelled, "en")]
    for term, senses in entries:
        head = "".join(words(term, language))
        rows += [(head, word, strength) for word, strength in _gloss_words(senses)]
    return [row for row in rows if not row[0].isascii()]


@cache
def _word_pairs(shared: Path, name: str, language: str) -> list[tuple[list[str], list[str]]]:
    return [(words(a, language), words(b, "en")) for a, b in sources.parallel(shared, name, language)]


@cache
def build(shared: Path, language: str, without: str = "") -> WordTable:
    """The table for a language into English, leaving out one corpus if that is to be aligned with it."""
    pairs = [p for name in sources.PARALLEL[language] if name != without for p in _word_pairs(shared, name, language)]
    # The parts of longer terms can be learned as the words of sentences are.
    pairs += [
        (words(term, language), words(_ASIDE.sub(" ", gloss), "en")) for term, gloss in sources.terms(shared, language)
    ]
    entries: dict[str, dict[str, float]] = defaultdict(dict)
    seen = Counter(word for left, _ in pairs for word in set(left))
    for head, word, strength in _dictionary(shared, language):
        # A sense of a much-seen word that was never linked is a rare one. Those that were linked gain it back below.
        doubt = 1 - MOST_DOUBT * seen[head] / (seen[head] + OFTEN_SEEN)
        entries[head][word] = max(strength * doubt, entries[head].get(word, 0.0))
    for head, word, strength in learn(pairs):
        if not head.isascii():
            entries[head][word] = 1 - (1 - strength) * (1 - entries[head].get(word, 0.0))
    distilled = shipped.table(language, "distilled")
    assert distilled
    for head in filterfalse(str.isascii, distilled.heads):
        for word, strength in distilled.entry(head, MOST_TRANSLATIONS):
            entries[head][word] = 1 - (1 - strength) * (1 - entries[head].get(word, 0.0))
    rows = []
    for head, entry in sorted(entries.items()):
        best = sorted(entry.items(), key=lambda item: -item[1])[:MOST_TRANSLATIONS]
        rows += [(head, word, strength) for word, strength in best if strength >= WEAKEST]
    return WordTable.of(rows)


def _per_million(corpora: Iterable[Iterable[list[str]]]) -> dict[str, int]:
    """Each word's median frequency over the corpora, so that no corpus's subject makes a word look common."""
    counts = [Counter(word for sentence in corpus for word in sentence) for corpus in corpora]
    totals = [count.total() for count in counts]
    table = {}
    for word, seen in sorted(sum(counts, Counter[str]()).items()):
        shares = sorted((count[word] + 0.5) / total for count, total in zip(counts, totals, strict=True))
        if seen >= MIN_COUNT:
            table[word] = round(1e6 * shares[(len(shares) - 1) // 2])
    return table


def _write_counts(language: str, corpora: Iterable[Iterable[list[str]]]) -> None:
    text = json.dumps(_per_million(corpora), ensure_ascii=False, separators=(",", ":"))
    (DATA / f"{language}.per-million.json").write_text(text + "\n", encoding="utf-8")


def write_lexicons(shared: Path) -> None:
    """Write the dictionaries, which include the distilled words, and their word counts."""
    write_characters(shared)
    pivot = dict.fromkeys(shipped.pivot_words())
    for language, names in sources.PARALLEL.items():
        table = build(shared, language)
        pivot |= dict.fromkeys(table.tails)
        table.write(shipped.path_of(language, "dictionary"), list(pivot))
        corpora = [[a for a, _ in _word_pairs(shared, name, language)] for name in names]
        _write_counts(language, corpora)
    shipped.PIVOT_WORDS.write_text("\n".join(pivot) + "\n", encoding="utf-8")
    english = [("tico19", "zh"), ("tatoeba", "zh"), ("flores-v1", "km")]
    _write_counts("en", ([b for _, b in _word_pairs(shared, *corpus)] for corpus in english))
