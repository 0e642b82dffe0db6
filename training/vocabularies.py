# mypy: disable-error-code="import-not-found"
"""Which of the teacher's pieces, and which further words, each language has."""

import subprocess
from collections import Counter
from collections.abc import Collection
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple
from unicodedata import name

import numpy as np
import pycld2
import regex
from myanmartools import ZawgyiDetector
from scipy import sparse

from bicrawl_lib.alignment.arrays import Floats, Ints
from bicrawl_lib.lang.languages import particulars
from bicrawl_lib.lang.words import words
from training.teacher import CONTINUED, LANGUAGES, Teacher

_LETTERS = regex.compile(r"\p{L}[\p{L}\p{M}\u200c\u200d]*")
# CLD2's Kurdish is in Arabic letters. The teacher's is in Latin ones, and its endings give it away.
_KURMANJI = regex.compile(r"[a-zçşêîû]{3,}(?:ên?|î)")
_CLD_CODES = {"ku": "", "iw": "he", "jw": "jv", "nn": "no", "zh-Hant": "zh"}
_WORDFREQ_CODES = {"no": "nb", "tl": "fil", "bs": "sh", "hr": "sh", "sr": "sh", "yue": "zh", "wuu": "zh"}
# Besides its own pieces, a language without a word list gets so many of its neighbours': 88% of its running words.
BORROWED = 5000
# A script is a language's if this share of its pieces are written in it.
SCRIPT_SHARE = 0.03
LISTED_WORDS = 60_000
# Words that are not one piece are embedded whole, the commonest first: so many, while this much text is uncovered.
FEWEST_MORE, MOST_MORE, UNCOVERED = 500, 5000, 0.06
# The teacher has few whole words of languages that are written without spaces.
MOST_UNSPACED = 8000
# Unspaced languages that wordfreq lacks, by their names in Debian's tesseract-ocr-* packages.
_TESSERACT_CODES = {"km": "khm", "lo": "lao", "my": "mya", "th": "tha"}
TESSDATA = Path("/usr/share/tesseract-ocr/5/tessdata")
# Whose pieces a language takes, where its own are few, or the teacher reads it well without having been taught it.
_KIN = """af:af,nl ary:ar arz:ar ast:es,gl ceb:ceb,tl co:co,it fo:is fy:fy,nl gl:gl,es,pt ia:it,es jv:jv,id lb:lb,de
nn:no oc:ca,fr rn:rw sr:sr,hr su:su,id tk:tk,tr wuu:zh xh:xh,zu yue:zh zu:zu,xh"""
KIN = {entry.partition(":")[0]: entry.partition(":")[2].split(",") for entry in _KIN.split()}


class Ownership(NamedTuple):
    """For each piece: the number of its likeliest language or -1, and how far each language falls short of that."""

    owner: Ints
    shortfall: Floats


def text_of(piece: str) -> str:
    return piece.removeprefix(CONTINUED)


def ownership(teacher: Teacher) -> Ownership:
    """CLD2 labels single pieces, often wrongly. A linear discriminant on their input vectors mends its labels."""
    path = teacher.cache / "owners.npz"
    if not path.exists():
        texts = [text_of(piece) for piece in teacher.pieces]
        usable = np.array([bool(_LETTERS.fullmatch(text)) for text in texts])
        codes = [pycld2.detect(t, bestEffort=True)[2][0][1] if ok else "" for t, ok in zip(texts, usable, strict=True)]
        numbers = {language: number for number, language in enumerate(LANGUAGES)}
        label = np.array([numbers.get(_CLD_CODES.get(code, code), -1) for code in codes])
        label[[bool(_KURMANJI.fullmatch(text)) for text in texts]] = numbers["ku"]
        x, rows = teacher.inputs(), np.flatnonzero(label >= 0)
        x /= np.linalg.norm(x, axis=1, keepdims=True)
        members = sparse.csr_array((np.ones(len(rows), np.float32), (label[rows], rows)), (len(LANGUAGES), len(x)))
        means = members @ x / members.sum(axis=1)[:, None]
        spread = x[rows[::8]] - means[label[rows[::8]]]
        weights = np.linalg.solve(spread.T @ spread / len(spread), means.T)
        scores = x @ weights - (means * weights.T).sum(axis=1) / 2
        shortfall = (scores.max(axis=1) - scores.T).clip(max=1e4).astype(np.float16)
        np.savez(path, owner=np.where(usable, scores.argmax(axis=1), -1), shortfall=shortfall)
    with np.load(path) as saved:
        return Ownership(saved["owner"], saved["shortfall"])


@cache
def listed(language: str) -> dict[str, float]:
    """A language's commonest words with their frequencies, commonest first, if wordfreq has it."""
    import wordfreq

    code = _WORDFREQ_CODES.get(language, language)
    if code not in wordfreq.available_languages():
        return {}
    found: dict[str, float] = {}
    for centibels, band in enumerate(wordfreq.get_frequency_list(code)):
        found |= dict.fromkeys(filter(_LETTERS.fullmatch, band), 10 ** (-centibels / 100))
        if len(found) >= LISTED_WORDS:
            break
    return found


def _in_web_phrases(language: str) -> dict[str, float]:
    """Tesseract lists the runs of letters that it saw on the web, without counts. A common word is in many."""
    code = _TESSERACT_CODES[language]
    with TemporaryDirectory() as folder:
        for command in (
            ["combine_tessdata", "-u", str(TESSDATA / f"{code}.traineddata"), "x."],
            ["dawg2wordlist", "x.lstm-unicharset", "x.lstm-word-dawg", "phrases"],
        ):
            subprocess.run(command, cwd=folder, check=True, capture_output=True)
        phrases = Path(folder, "phrases").read_text(encoding="utf-8")
    if language == "my":
        zawgyi = ZawgyiDetector().get_zawgyi_probability
        phrases = "\n".join(phrase for phrase in phrases.split() if zawgyi(phrase) < 0.1)
    counts = Counter(word for word in words(phrases, language) if not word.isascii() and _LETTERS.fullmatch(word))
    total = counts.total()
    return {word: counts[word] / total for word in sorted(counts, key=lambda word: (-counts[word], len(word)))}


def more_words(language: str, pieces: Collection[str]) -> list[str]:
    """The common words of a language whose comparison form none of these pieces has."""
    had = {
        forms[0] for piece in pieces if not piece.startswith(CONTINUED) and len(forms := words(piece, language)) == 1
    }
    latin = any(map(str.isascii, list(listed(language))[:5]))
    spelling: dict[str, str] = {}
    missing: Counter[str] = Counter()
    for word, share in (_in_web_phrases(language) if language in _TESSERACT_CODES else listed(language)).items():
        forms = words(word, language)
        if len(forms) == 1 and forms[0] not in had and (latin or not word.isascii()):
            spelling.setdefault(forms[0], word)
            missing[forms[0]] += share  # type: ignore[assignment]
    more: list[str] = []
    uncovered, unspaced = float(missing.total()), particulars(language).segment is not None
    for form, share in missing.most_common(MOST_UNSPACED if unspaced else MOST_MORE):
        if len(more) < FEWEST_MORE or uncovered > UNCOVERED or unspaced:
            more.append(spelling[form])
            uncovered -= share
    return more


@cache
def _scripts(teacher: Teacher) -> Ints:
    """A number for each piece's script. Unicode's names of letters start with it."""
    names = [name(text_of(piece)[-1:] or " ", " ").partition(" ")[0] for piece in teacher.pieces]
    return np.unique(names, return_inverse=True)[1]


@cache
def _by_spelling(teacher: Teacher) -> dict[str, list[int]]:
    found: dict[str, list[int]] = {}
    for number, piece in enumerate(teacher.pieces):
        found.setdefault(piece.casefold(), []).append(number)
    return found


def spelled(teacher: Teacher, word: str) -> list[int]:
    """The pieces that are this word, in any case."""
    return _by_spelling(teacher).get(word.casefold(), [])


def pieces_of(teacher: Teacher, owners: Ownership, language: str) -> Ints:
    """The pieces that texts in the language may hold."""
    return np.unique(np.concatenate([_pieces_of(teacher, owners, kin) for kin in KIN.get(language, [language])]))


def _pieces_of(teacher: Teacher, owners: Ownership, language: str) -> Ints:
    number, script, known = LANGUAGES.index(language), _scripts(teacher), listed(language)
    own = owners.owner == number
    usual = [code for code, count in Counter(script[own].tolist()).items() if count >= SCRIPT_SHARE * own.sum()]
    possible = np.flatnonzero(np.isin(script, usual) & (owners.owner >= 0))
    closest = possible[np.argsort(owners.shortfall[number, possible], kind="stable")]
    in_list = [piece for word in known for piece in spelled(teacher, word)]
    # Where a list names the whole words, only their parts need guessing.
    guessed = closest[: own.sum() + (BORROWED // 4 if known else BORROWED)]
    return np.union1d(guessed, np.intersect1d(in_list, possible).astype(np.int64))
