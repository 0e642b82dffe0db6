"""Decides whether two pages, or the two halves of one, are translations: maximum entropy classifiers."""

import json
import math
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from functools import cache
from itertools import accumulate, takewhile
from typing import Literal, NamedTuple

from bicrawl_lib.alignment.aligned_document import segments_of
from bicrawl_lib.alignment.aligner import Signed, Text, align_with_signs, for_the_web, same_kinds
from bicrawl_lib.alignment.lexicon.translations import DATA, Lexicon
from bicrawl_lib.alignment.segments import Segment
from bicrawl_lib.cleaning.reasons import Reason
from bicrawl_lib.crawl.ingest.dictionaries import twin_keys
from bicrawl_lib.extract.blocks import LINK
from bicrawl_lib.lang.characters import ends_sentence
from bicrawl_lib.lang.identify import identifier
from bicrawl_lib.pairing import mixed_pages
from bicrawl_lib.pairing.main_text import Passage, Prose, text_of
from bicrawl_lib.pairing.similarity import Sketcher, symbols

WEIGHTS = DATA / "pages.json"
# Less than a short sentence is a translated heading or label, which doesn't make a pair.
FEWEST_LETTERS = 30
# Unless the site names the twins, and there is no more to them: a gallery, a contact page.
FEWEST_OF_A_SHORT_PAGE = 10
SHORT_PAGE_SHARE = 0.25
# A listing has at least so many sentences in its links. Their twins lead to the same pages, so they are its own text.
LISTED_SENTENCES = 3
# Any two texts have stray groups below this score.
STRAY = 0.15
CONFIDENT = 0.7
# A long page that is half translated has some pairs by chance. In a bilingual one, most of a language is paired.
ALIGNED_SHARE = 0.5
# The first is about thirty sentences, and the rest is worth aligning unless their log odds are hopeless.
# The others are long enough to have to pass like whole pages.
OPENING_BYTES = (3000, 30_000, 300_000)
# Aligning costs by the sentence, so each has at most so many passages, however short they are.
OPENING_PASSAGES = (300, 300, 3000)
HOPELESS_ODDS = -1.0
# A shorter text may be a summary or one page of the other, which its opening alone would not show.
LONGER_THAN_OPENING = 2
# Pages that their site names as twins and that are this alike go straight to the aligner.
LIKELY_SIMILARITY = 0.15

# Each has its own weights: a page that its site names as the translation needs less proof than a stranger.
Case = Literal["named", "unnamed", "one page"]
Features = dict[str, float]


class Likeness(NamedTuple):
    """What the search for candidates found out about two pages."""

    similarity: float = 0
    title_similarity: float = 0
    rival_similarity: float = 0  # of the best other candidate for either page
    same_date: bool = False


class Trial(NamedTuple):
    """Two texts to compare, and what is known of them beforehand."""

    case: Case
    src: Sequence[Passage]
    tgt: Sequence[Passage]
    copied: float = 0  # the share of the text that stands untranslated on both pages
    likeness: Likeness = Likeness()
    shared_images: float = 0
    left_out: Mapping[str, int] = {}  # blocks, by reason
    keyed: bool = False  # only passages with the same target may be paired


class Judgement(NamedTuple):
    score: float
    strength: float  # for choosing between rivals, where scores are all near 1
    reason: str | None  # why they are no pair
    segments: list[Segment]


def _overlap(left: Collection[str], right: Collection[str]) -> float:
    return len(set(left) & set(right)) / (min(len(set(left)), len(set(right))) + 1)


def _without_copies(passages: Sequence[Passage], copies: Collection[str], targets: Collection[int]) -> list[Passage]:
    """A link block stays only if the other page links to the same place: their "read more" lists may differ."""
    return [p for p in passages if p.text not in copies and (p.kind != LINK or (p.target and p.target in targets))]


def _is_listing(passages: Sequence[Passage]) -> bool:
    """Whether most of a page's sentences are in links, as where each entry is one link around a title and a summary."""
    sentences = [passage.kind == LINK for passage in passages if ends_sentence(passage.text)]
    return sum(sentences) >= max(LISTED_SENTENCES, len(sentences) / 2)


def _summaries_as_prose(passages: Sequence[Passage]) -> list[Passage]:
    return [p._replace(kind="p") if p.kind == LINK and ends_sentence(p.text) else p for p in passages]


def _key_by_key(src: Prose, tgt: Prose, likeness: Likeness) -> Trial:
    """Two dictionaries' texts for the keys that both have, in one order."""
    texts: list[defaultdict[str, list[Passage]]] = [defaultdict(list), defaultdict(list)]
    for by_key, prose in zip(texts, (src, tgt), strict=True):
        for passage in prose.passages:
            by_key[prose.keys[passage.target]].append(passage)
    twins = twin_keys(*texts)
    both = [(ours, texts[1][twins[key]]) for key, ours in texts[0].items() if key in twins]
    own = [(ours, theirs) for ours, theirs in both if [p.text for p in ours] != [p.text for p in theirs]]
    left, right = ([p._replace(target=at) for at, two in enumerate(own) for p in two[side]] for side in (0, 1))
    copies = len(both) - len(own)
    return Trial("named", left, right, copies / (len(both) + 1), likeness, 0, {Reason.COPIED_BLOCK: 2 * copies}, True)


def _within_keys(trial: Trial, texts: tuple[Text, Text], groups: list[Signed]) -> list[Signed]:
    def keys(group: Signed) -> set[int]:
        sides = zip((trial.src, trial.tgt), texts, (group.src, group.tgt), strict=True)
        return {passages[text.blocks[at]].target for passages, text, places in sides for at in places}

    return [group for group in groups if len(keys(group)) == 1] if trial.keyed else groups


def two_pages(src: Prose, tgt: Prose, likeness: Likeness, *, named: bool) -> Trial:
    if src.keys and tgt.keys:
        return _key_by_key(src, tgt, likeness)
    copies = {p.text for p in src.passages} & {p.text for p in tgt.passages}
    targets = [{p.target for p in page.passages if p.text not in copies} for page in (src, tgt)]
    copied = sum(len(p.text) for p in tgt.body if p.text in copies) / (sum(len(p.text) for p in tgt.body) + 1)
    sides = _without_copies(src.passages, copies, targets[1]), _without_copies(tgt.passages, copies, targets[0])
    if named and all(map(_is_listing, sides)):
        sides = _summaries_as_prose(sides[0]), _summaries_as_prose(sides[1])
    twice = sum(p.text in copies for page in (src, tgt) for p in page.passages)
    links = len(src.passages) + len(tgt.passages) - twice - sum(map(len, sides))
    return Trial(
        "named" if named else "unnamed",
        *sides,
        copied,
        likeness,
        _overlap([*src.images, *src.code], [*tgt.images, *tgt.code]),
        {Reason.COPIED_BLOCK: twice, Reason.UNMATCHED_LINK: links},
    )


def one_page(prose: Prose, sketcher: Sketcher) -> Trial | None:
    """None for a page that has too little of one language."""
    pair = sketcher.lexicon.pair
    halves = mixed_pages.halves(prose.body, identifier(pair))
    if halves is None:
        return None
    return Trial("one page", halves[pair.src], halves[pair.tgt], likeness=Likeness(sketcher.cosine(halves)))


def _own_lengths(passages: Sequence[Passage], text: Text, language: str, lexicon: Lexicon) -> list[int]:
    """The length of each sentence; 0 for one in a link block or another language, or that repeats, as titles do."""
    languages = identifier(lexicon.pair)
    length = languages.scripts[language].length
    passing = {found for found in {p.language for p in passages} if languages.passes_for(found, language)}
    own = [p.kind != LINK and p.language in passing for p in passages]
    lengths, seen = [], set[str]()
    for sentence, block in zip(text.sentences, text.blocks, strict=True):
        lengths.append(length(sentence) if own[block] and sentence not in seen else 0)
        if own[block]:
            seen.add(sentence)
    return lengths


def _features(trial: Trial, texts: tuple[Text, Text], groups: Sequence[Signed], lexicon: Lexicon) -> Features:
    src = _own_lengths(trial.src, texts[0], lexicon.pair.src, lexicon)
    tgt = _own_lengths(trial.tgt, texts[1], lexicon.pair.tgt, lexicon)
    sizes = [(sum(src[a.start : a.stop]), sum(tgt[b.start : b.stop]), score) for a, b, score, _ in groups]
    sizes = [size for size in sizes if size[0] and size[1] and size[2] >= STRAY]
    # A loose translation is as good a sign of twin pages as an exact one.
    aligned = [sum(size[side] * min(size[2] / CONFIDENT, 1) for size in sizes) for side in (0, 1)]
    shares = sorted(part / (sum(own) + 1) for part, own in zip(aligned, (src, tgt), strict=True))
    paired = sum(a + b for a, b, _ in sizes)
    similarity, title_similarity, rival_similarity, same_date = trial.likeness
    blocks = [sum(p.kind != LINK for p in side) + 1 for side in (trial.src, trial.tgt)]
    lead = 1 - min(rival_similarity / (similarity + 1e-6), 1) if trial.case == "unnamed" else 0
    return {
        "bias": 1,
        "similarity": similarity,
        "lead over rivals": lead,
        # Pages from one template share a part of their text too, but with many others.
        "aligned, and with no other page": math.sqrt(shares[0] * lead),
        "aligned wholly": shares[0] ** 3,
        "title similarity": title_similarity,
        "same date": same_date and trial.case == "unnamed",  # mirrored sections share dates too
        "same kinds of block": same_kinds(*texts),
        "same number of blocks": min(blocks) / max(blocks),
        "same length": (min(sum(src), sum(tgt)) + 1) / (max(sum(src), sum(tgt)) + 1),
        "shared symbols": _overlap(*(symbols(p.text for p in side[:20]) for side in (trial.src, trial.tgt))),
        "shared images and code": trial.shared_images,
        "copied": trial.copied,
        "aligned, of the less covered": shares[0],
        "aligned, of the more covered": shares[1],
        "mean score": sum((a + b) * score for a, b, score in sizes) / (paired + 1),
        "confident letters": math.log1p(min(sum(min(a, b) for a, b, score in sizes if score >= CONFIDENT), 3000) / 100),
        "letters": sum(min(a, b) for a, b, _ in sizes),
    }


def examine(trials: Sequence[Trial], lexicon: Lexicon) -> list[tuple[Features, list[Segment]]]:
    """Align each trial's texts, and measure it."""
    src, tgt = lexicon.pair.src, lexicon.pair.tgt
    texts = [(text_of(trial.src, src), text_of(trial.tgt, tgt)) for trial in trials]
    aligned = map(_within_keys, trials, texts, align_with_signs(texts, lexicon))
    return [
        (_features(trial, (left, right), groups, lexicon), segments_of(left, right, for_the_web(groups), lexicon.pair))
        for trial, (left, right), groups in zip(trials, texts, aligned, strict=True)
    ]


@cache
def _weights() -> dict[str, list[Features]]:
    weights: dict[str, list[Features]] = json.loads(WEIGHTS.read_bytes())
    return weights


def model_name(case: Case, lexicon: Lexicon) -> str:
    """Where no words ship, even true pairs share few, so those languages have weights of their own."""
    return f"{case}, no words" if lexicon.kind == "none" else case


def odds_of(features: Features, ways: Sequence[Features]) -> float:
    """The log odds of being a pair in any of these ways, each of which has its own weights."""
    return math.log(sum(math.exp(sum(weight * features[name] for name, weight in way.items())) for way in ways))


def has_enough_text(trial: Trial, features: Features) -> bool:
    short = trial.case == "named" and (1 - trial.copied) * features["aligned, of the more covered"] > SHORT_PAGE_SHARE
    return features["letters"] >= (FEWEST_OF_A_SHORT_PAGE if short else FEWEST_LETTERS)


def _judge(trials: Sequence[Trial], lexicon: Lexicon) -> list[Judgement]:
    judgements = []
    for trial, (features, segments) in zip(trials, examine(trials, lexicon), strict=True):
        odds = odds_of(features, _weights()[model_name(trial.case, lexicon)])
        reason, share = None, features["aligned, of the more covered"]
        if not has_enough_text(trial, features):
            heading = trial.copied > 0.5 or features["letters"]
            reason = "no more than a heading is translated" if heading else "no text aligns"
        elif share < ALIGNED_SHARE and (odds < 0 or trial.case == "one page"):
            reason = f"too little of the text aligns ({share:.0%})"
        elif odds < 0:
            reason = "some text aligns, but too little to be sure, or the rest of the pages differs"
        judgements.append(Judgement(1 / (1 + math.exp(-odds)), odds, reason, segments))
    return judgements


def _opening(passages: Sequence[Passage], size: int, most: int) -> Sequence[Passage]:
    """The passages within the first `size` bytes, and at most so many."""
    ends = accumulate(len(passage.text.encode()) for passage in passages[: most - 1])
    return passages[: 1 + sum(1 for _ in takewhile(lambda end: end < size, ends))]


def judge(trials: Sequence[Trial], lexicon: Lexicon) -> list[Judgement]:
    """Long texts that are unrelated take longest to align, so doubtful ones must first pass on their openings."""
    doubtful = {
        at: min(len("".join([passage.text for passage in side]).encode()) for side in (trial.src, trial.tgt))
        for at, trial in enumerate(trials)
        if trial.case != "named" or trial.likeness.similarity < LIKELY_SIMILARITY
    }
    hopeless: dict[int, Judgement] = {}
    for size, most in zip(OPENING_BYTES, OPENING_PASSAGES, strict=True):
        openings = {
            at: trials[at]._replace(src=_opening(trials[at].src, size, most), tgt=_opening(trials[at].tgt, size, most))
            for at, shorter in doubtful.items()
            if at not in hopeless and shorter > LONGER_THAN_OPENING * size
        }
        for at, found in zip(openings, _judge(list(openings.values()), lexicon), strict=True):
            if found.strength < HOPELESS_ODDS or (found.reason and size > OPENING_BYTES[0]):
                hopeless[at] = found
    rest = iter(_judge([trial for at, trial in enumerate(trials) if at not in hopeless], lexicon))
    return [hopeless.get(at) or next(rest) for at in range(len(trials))]
