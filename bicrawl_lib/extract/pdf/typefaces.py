"""Reads the glyphs of one typeface: in which script, how sure each is, and whether the outcome is words."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from itertools import pairwise, product
from typing import NamedTuple

import numpy as np
import regex

from bicrawl_lib.extract.pdf.decipher import SAME_SHAPE, Evidence, Solution, decipher, sense
from bicrawl_lib.extract.pdf.keyboards import KEYBOARDS
from bicrawl_lib.extract.pdf.models import LATIN, Ints, project, shapes_of, tokens, trigrams_of
from bicrawl_lib.extract.pdf.pieces import UNREAD, Glyph
from bicrawl_lib.extract.pdf.rows import Row
from bicrawl_lib.extract.pdf.shapes import Floats
from bicrawl_lib.lang.languages.burmese import ZAWGYI_SHOWS, is_zawgyi
from bicrawl_lib.lang.visual_order import SCRIPTS, as_glyph, signs

# Scores are natural logarithms, and `benchmarks/glyphs.py` gave the constants.
TRUST = 6.0  # For a claim of a font that names its script rightly.
HINT = 3.0  # A legacy font often keeps digits and punctuation on their keys.
LIAR = 0.01  # A font that misnames more of its text gives only hints.
OTHER_KEYBOARD = 0.1  # Likewise for a table of keys, from which each imitation of a font departs a little.
SURE, DOUBT = (
    1.0,
    0.04,
)  # A label is believed if it is so far ahead of the next, and so much more for each unit of distance.
NEEDED = 6.0  # So far ahead, it needs no likeness.
UNLIKE = 110.0  # From this distance on, it must also suit its neighbours.
# Text is words while its tokens score, on average, no further than this under what is usual in its script.
WORST_FIT = -1.0
FEW = 3.0  # A short text may fall further short by chance: by this much over the root of its length.
# Squared distances from the nearest known glyph. Unknown fonts lie at 30 to 100 from their script, and 200 from others.
FAR_FONT, FAR_GLYPH = 150.0, 170.0
CLOSE_SECOND = 0.3  # Another script is tried too if its distances are at most this much greater, as a logarithm.
FEWEST_GLYPHS = 10  # Fewer can't show their script.
HONEST = 0.7  # The share of its text that a font of Latin letters must name rightly.

_OWN = {name: re.compile(f"[{script.letters}]") for name, script in SCRIPTS.items()}
_NO_CLAIM = regex.compile(r"^$|[\p{C}\ufffd]")


class Typeface(NamedTuple):
    """The glyphs that have ink. Several subsets of a font may hold the same one."""

    numbers: Mapping[Glyph, int]
    claims: Sequence[str]
    points: Floats | None  # None if the file doesn't hold the font.


class Reading(NamedTuple):
    script: str
    labels: Sequence[str]  # The visual text of each glyph.


class _Text(NamedTuple):
    """The rows that show a typeface."""

    numbers: Ints  # Those of its glyphs, and after them those of the `others`.
    others: list[str]
    counts: Ints  # Of each glyph.


def claimed_script(claims: Iterable[tuple[str, int]]) -> str | None:
    """The script other than Latin that most of these texts are in, by their counts."""
    found = Counter[str]()
    for claim, count in claims:
        if not claim.isascii():
            found[next((name for name, own in _OWN.items() if own.search(claim)), LATIN)] += count
    del found[LATIN]
    return max(found, key=found.__getitem__, default=None)


def typeface(glyphs: Sequence[Glyph], claims: Sequence[str], features: Floats | None) -> Typeface:
    numbers, firsts = {}, dict[tuple[object, str], int]()
    for at, glyph in enumerate(glyphs):
        # Some fonts draw "l" and "I" alike.
        key = glyph if features is None else features[at].tobytes(), claims[at] if claims[at] in "lI" else ""
        numbers[glyph] = firsts.setdefault(key, at)
    kept = {at: number for number, at in enumerate(firsts.values())}
    points = None if features is None else project(features[list(kept)])
    return Typeface({glyph: kept[at] for glyph, at in numbers.items()}, [claims[at] for at in kept], points)


def _numbered(face: Typeface, rows: Iterable[Row]) -> _Text:
    size, numbers, others = len(face.claims), face.numbers, {" ": 0}
    text = []
    for row in rows:
        for piece in row:
            if piece.before:
                text.append(size)
            number = numbers.get(piece.glyph) if piece.glyph else None
            if number is None:
                number = size + others.setdefault(" " if piece.glyph else piece.text[:1], len(others))
            text.append(number)
        text.append(size)
    return _Text(np.array(text, np.intp), list(others), np.maximum(np.bincount(text, minlength=size)[:size], 1))


def _visual_claims(face: Typeface, text: Ints, script: str) -> list[str | None]:
    sample = "".join(face.claims[number] if number < len(face.claims) else " " for number in text[:1000].tolist())
    # Unicode in the order of drawing passes for Zawgyi too, but lacks Zawgyi's own codes.
    if script == "Mymr" and is_zawgyi(sample) and sample.count("\u1039") > sample.count("\u103a") / 2:
        return [None if _NO_CLAIM.search(claim) else claim.translate(ZAWGYI_SHOWS) for claim in face.claims]
    plain = (regex.sub(r"[\ufb00-\ufefc]", lambda form: unicodedata.normalize("NFKC", form[0]), c) for c in face.claims)
    return [None if _NO_CLAIM.search(claim) else as_glyph(signs(claim.strip(), script), script) for claim in plain]


def _hints(face: Typeface, script: str) -> list[str | None]:
    digits = {str(int(label)): label for label in reversed(shapes_of(script).labels) if label.isdecimal()}
    return [digits.get(claim, claim) if re.fullmatch(r"[\d().,-]", claim) else None for claim in face.claims]


def _solved(evidence: Evidence, text: _Text, script: str) -> Solution:
    solution = decipher(evidence, text.numbers, text.others, script)
    if script != "Arab":
        return solution
    # Arabic and Persian code some letters differently that they draw alike. Other letters tell the language.
    counts = Counter(
        "".join(solution.labels[number] for number in text.numbers[:5000].tolist() if number < len(solution.labels))
    )
    arabic = sum(counts[letter] for letter in "ةأإ") >= sum(counts[letter] for letter in "پچژگے")
    ruled_out = "یکہھۃۓ۰۱۲۳۴۵۶۷۸۹" if arabic else "يىكة٠١٢٣٤٥٦٧٨٩"
    if any(counts[letter] for letter in ruled_out):
        return decipher(evidence._replace(ruled_out=ruled_out), text.numbers, text.others, script)
    return solution


def _fit(solution: Solution, counts: Ints) -> float:
    """Above 0 if the text is words. Glyphs of known fonts need no such proof."""
    fits = np.where(solution.distances < SAME_SHAPE, np.maximum(solution.fits, 0), solution.fits)
    # Any run of digits and punctuation is likely enough, so those must look it.
    no_letter = [not regex.search(r"[\p{L}\p{M}\p{Co}]", label) for label in solution.labels]
    fits[no_letter & (solution.distances > FAR_GLYPH)] = 2 * WORST_FIT
    return float(np.average(fits, weights=counts) - WORST_FIT + FEW / counts.sum() ** 0.5)


def _in_one_system(labels: list[str], claimed: Sequence[bool], text: _Text) -> list[str]:
    """Zeros and some other digits look alike in many scripts. Each is of the script of the digits beside it."""
    zeros = {at: ord(label) - int(label) for at, label in enumerate(labels) if len(label) == 1 and label.isdecimal()}
    beside: defaultdict[int, Counter[int]] = defaultdict(Counter)
    for one, other in pairwise(text.numbers.tolist() if len(set(zeros.values())) > 1 else ()):
        if one != other and one in zeros and other in zeros:
            for at, voter in product((one, other), repeat=2):
                beside[at][zeros[voter]] += int(labels[voter]) > 0
    usual = {at: counts.most_common(1)[0][0] for at, counts in beside.items() if not claimed[at]}
    return [chr(usual[at] + int(label)) if at in usual else label for at, label in enumerate(labels)]


def _believed(solution: Solution, evidence: Evidence, text: _Text, script: str) -> Reading:
    labels = []
    for label, claim, margin, fit, distance in zip(solution.labels, evidence.claims, *solution[1:], strict=True):
        if claim and evidence.trust == TRUST and sense(claim) == sense(label):
            labels.append(claim)
            continue
        # A glyph that looks like nothing must be one sign, and much needed where it stands.
        needed = margin >= NEEDED and fit > WORST_FIT / 2 and len(tokens(label, script)) == 1
        seen = distance < FAR_GLYPH and margin >= SURE + DOUBT * distance and (fit > 2 * WORST_FIT or distance < UNLIKE)
        labels.append(label if needed or seen else UNREAD)
    claimed = [label == claim and evidence.trust == TRUST for label, claim in zip(labels, evidence.claims, strict=True)]
    return Reading(script, _in_one_system(labels, claimed, text))


def _without_shapes(claims: Sequence[str | None], text: _Text, script: str) -> Reading | None:
    labels, model = [UNREAD if claim is None else claim for claim in claims], trigrams_of(script)
    numbers = [model.numbers(label) for label in (*labels, *text.others)]
    run = np.array([0, 0, *(token for number in text.numbers[:5000].tolist() for token in numbers[number])])
    fit = model.log_probability(run[:-2], run[1:-1], run[2:]).mean() - model.usual
    return Reading(script, labels) if fit > WORST_FIT / 2 - FEW / len(run) ** 0.5 else None


def _likeliest_scripts(points: Floats, counts: Ints, among: Iterable[str]) -> list[str]:
    def cost(script: str) -> float:
        known = shapes_of(script)
        distances = known.distances(points)
        # Any script's font has punctuation, but one with Latin letters is a Latin one.
        usable = [at < known.own or not label.isalpha() for at, label in enumerate(known.labels)]
        return float(np.average(np.log(distances[:, usable].min(axis=1) + 8), weights=counts**0.5))

    costs = {script: cost(script) for script in among}
    limit = min(min(costs.values(), default=0) + CLOSE_SECOND, np.log(FAR_FONT))
    return [script for script in sorted(costs, key=costs.__getitem__) if costs[script] <= limit]


def _as_claimed(face: Typeface, claims: Sequence[str | None], text: _Text, script: str, liar: float) -> Reading | None:
    """If more than the share `liar` of the text proves to be misnamed, the claims count only as hints."""
    if face.points is None:
        return _without_shapes(claims, text, script)
    solution = _solved(evidence := Evidence(face.points, claims, TRUST), text, script)
    lies = [
        claim not in (None, label) and not label.isascii() for claim, label in zip(claims, solution.labels, strict=True)
    ]
    if (
        np.average(lies, weights=text.counts) > liar
        and np.average(solution.distances, weights=text.counts) > SAME_SHAPE
    ):
        solution = _solved(evidence := evidence._replace(trust=HINT), text, script)
    return _believed(solution, evidence, text, script) if _fit(solution, text.counts) > 0 else None


def _is_latin(face: Typeface, counts: Ints) -> bool:
    """Whether it draws the Latin letters that it names."""
    if face.points is None:
        return False
    latin = shapes_of(LATIN)
    nearest = np.argsort(latin.distances(face.points), axis=1)[:, :3].tolist()
    named = [claim in (latin.labels[n] for n in some) for claim, some in zip(face.claims, nearest, strict=True)]
    return bool(np.average(named, weights=counts) > HONEST)


def read_typeface(face: Typeface, rows: Iterable[Row], beside: Collection[str]) -> Reading | bool:
    """The reading; or True if the font is what it claims to be, and False if it can't be read.

    `beside` are the scripts that the document's other typefaces were read in.
    """
    text = _numbered(face, rows)
    script = claimed_script(zip(face.claims, text.counts.tolist(), strict=True))
    if script and (reading := _as_claimed(face, _visual_claims(face, text.numbers, script), text, script, LIAR)):
        return reading
    if _is_latin(face, text.counts):
        return True
    enough = text.counts.sum() >= FEWEST_GLYPHS
    for script, keyboard in KEYBOARDS.items():
        claims = [keyboard.get(claim) for claim in face.claims]
        typed = np.average([claim is None for claim in claims], weights=text.counts) < OTHER_KEYBOARD
        if (
            typed
            and (enough or script in beside)
            and _without_shapes(claims, text, script)
            and (reading := _as_claimed(face, claims, text, script, OTHER_KEYBOARD))
        ):
            return reading
    if face.points is None:
        return False
    return _in_any(face, text, beside) or (enough and _in_any(face, text, SCRIPTS)) or False


def _in_any(face: Typeface, text: _Text, among: Iterable[str]) -> Reading | None:
    assert face.points is not None
    best, reading = 0.0, None
    for script in _likeliest_scripts(face.points, text.counts, among):
        evidence = Evidence(face.points, _hints(face, script), HINT)
        solution = _solved(evidence, text, script)
        if (fit := _fit(solution, text.counts)) > best:
            best, reading = fit, _believed(solution, evidence, text, script)
    return reading
