"""Build what the PDF reader knows of glyphs: `python -m training.glyphs --cache DIR`.

It needs apt, npm, Tesseract with the languages in WORD_LISTS and its `dawg2wordlist`, and about two minutes.
"""

import argparse
import lzma
import pickle
import random
import re
import subprocess
from collections import Counter
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import numpy as np
import regex
from scipy import linalg

from bicrawl_lib.extract.pdf import models, shapes
from bicrawl_lib.extract.pdf.shapes import EM, Floats
from bicrawl_lib.lang.languages.burmese import is_zawgyi
from bicrawl_lib.lang.visual_order import HOOK, SCRIPTS
from training import fonts, sources
from training.vocabularies import TESSDATA

TICO = {"Latn": "fr id sw", "Khmr": "km", "Mymr": "my", "Deva": "hi ne", "Beng": "bn", "Taml": "ta", "Arab": "ar fa ur"}
TATOEBA = {"Thai": "tha", "Hebr": "heb", "Telu": "tel", "Mlym": "mal", "Deva": "mar", "Latn": "deu spa por ita"}
WORD_LISTS = {"Khmr": "khm", "Thai": "tha", "Laoo": "lao", "Mymr": "mya", "Deva": "hin nep mar", "Beng": "ben"}
WORD_LISTS |= {"Guru": "pan", "Gujr": "guj", "Orya": "ori", "Taml": "tam", "Telu": "tel", "Knda": "kan"}
WORD_LISTS |= {"Mlym": "mal", "Sinh": "sin", "Arab": "ara", "Hebr": "heb"}
LISTED_WORDS = 30_000
DIMENSIONS = 64
RARE = 8  # A token that the text has less often is unknown.
# Each glyph is also drawn bolder, slanted and narrower, so that the projection learns to overlook those.
STYLES = ("", f"2 Tr {0.05 * EM} w 1 j .85 0 0 1 0 0 Tm", f"2 Tr {0.015 * EM} w 1 j 1.1 0 .2 1 0 0 Tm")
# What the typists of legacy fonts piece together from other signs.
PIECED = {"[णष]": r"\g<0>्ा", "ញ(?=្)": "ពា"}


class Learned(NamedTuple):
    """From one font."""

    labels: list[str]
    features: list[Floats]  # for each style
    lines: list[str]  # of visual text


def _listed(code: str, tessdata: Path) -> list[str]:
    with TemporaryDirectory() as folder:
        for command in (
            ["combine_tessdata", "-u", str(tessdata / f"{code}.traineddata"), "x."],
            ["dawg2wordlist", "x.lstm-unicharset", "x.lstm-word-dawg", "words"],
        ):
            subprocess.run(command, cwd=folder, check=True, capture_output=True)
        return Path(folder, "words").read_text(encoding="utf-8").split()


def text_of(script: str, shared: Path, tessdata: Path) -> list[str]:
    chance = random.Random(0)
    lines = [text for code in TICO.get(script, "").split() for text, _ in sources.parallel(shared, "tico19", code)]
    if script in ("Khmr", "Latn"):
        lines += [
            pair[script == "Latn"] for name in ("flores-v1", "tatoeba") for pair in sources.parallel(shared, name, "km")
        ]
    with lzma.open(shared / "data/parallel/tatoeba.many-en.tsv.xz", "rt", encoding="utf-8") as rows:
        lines += [row.split("\t")[1] for row in rows if row[:3] in TATOEBA.get(script, "").split()]
    own = re.compile(f"[{SCRIPTS[script].letters}\u200c\u200d]{{2,}}")
    for code in WORD_LISTS.get(script, "").split():
        words = list(filter(own.fullmatch, _listed(code, tessdata)))
        words = [word for word in chance.sample(words, min(len(words), LISTED_WORDS)) if not is_zawgyi(word)]
        # Word lists have no numbers, foreign words or punctuation.
        others = [
            *" " * 60,
            *[", ", ". "] * 3,
            " (",
            ") ",
            " 25 ",
            " 1990 ",
            " Name ",
            ": ",
            "-",
            " “",
            "” ",
            "? ",
            "/",
        ]
        others += [" 1. ", " 2.1.3 ", " (4) ", " 5- ", " 6) "]
        others += [""] * 150 * (script in ("Khmr", "Thai", "Laoo", "Mymr"))
        lines += [
            "".join(word + chance.choice(others) for word in words[at : at + 20]) for at in range(0, len(words), 20)
        ]
    chance.shuffle(lines)
    return [line.replace("\u200b", "") for line in lines]


def _covering(lines: list[str], script: str) -> list[str]:
    """Few words that have all the syllables and pairs of letters which are not very rare."""
    words = Counter(re.findall(f"[{SCRIPTS[script].letters}\u200c\u200d]+", " ".join(lines)))
    unit = regex.compile(r"(?:\X(?<=[\p{ccc=9}]\u200d?))*\X" if SCRIPTS[script].base else r"(?=(^..|..$|..))")
    units = {word: set(unit.findall(word)) for word in words}
    counts = Counter(one for found in units.values() for one in found)
    wanted = {one for one, count in counts.most_common(3000) if count > 1}
    chosen = []
    for word in sorted(words, key=len):
        if not wanted.isdisjoint(units[word]):
            wanted -= units[word]
            chosen.append(word)
    return chosen


def _as_typists_might(labels: list[str], marks: list[bool], script: str, chance: random.Random) -> str:
    """Marks that take no room look the same in any order, and legacy fonts piece some letters together."""
    for at in range(len(labels) - 1):
        if marks[at] and marks[at + 1] and chance.random() < 0.2:
            labels[at : at + 2] = labels[at + 1], labels[at]
    text = "".join(labels)
    if chance.random() < 0.3:
        for pattern, pieces in PIECED.items():
            text = re.sub(pattern, pieces, text)
        for letter, made in SCRIPTS[script].hooked.items():
            text = text.replace(made, letter + HOOK)
    return text


def learn(font: fonts.Font, script: str, words: list[str], characters: set[str], lines: list[str]) -> Learned:
    labels = fonts.labels(font, script, words, characters)
    own = re.compile(f"[{SCRIPTS[script].letters}\u200c\u200d]+")
    chance, visual, counts = random.Random(0), [], Counter[int]()
    for line in lines:
        parts = re.split(f"({own.pattern})", line)
        for at in range(1, len(parts), 2):
            shaped = font.shaped(parts[at])
            counts.update(glyph for glyph, *_ in shaped)
            found = [labels.get(glyph, "\ufffd") for glyph, *_ in shaped]
            parts[at] = _as_typists_might(found, [not advance for _, _, advance, *_ in shaped], script, chance)
        visual.append("".join(reversed(parts) if SCRIPTS[script].right_to_left else parts))
    glyphs = sorted(labels)
    advances = np.array([font.advance(glyph) for glyph in glyphs], np.float32)
    features, inked = [], np.ones(len(glyphs), bool)
    for style in STYLES:
        sheet = shapes.sheet([(f"/F {EM} Tf {style}", f"{glyph:04x}") for glyph in glyphs], "/F 3 0 R", 5, 2)
        drawings = shapes.draw(fonts.as_pdf(font.objects(3) | sheet))
        body = shapes.body_height(drawings.boxes, advances, np.array([counts[glyph] for glyph in glyphs], np.float32))
        # A document may have too little text to show the height well.
        error = np.exp(np.random.default_rng(0).normal(0, 0.12 * bool(style), len(glyphs))).astype(np.float32)
        features.append(shapes.features(drawings, advances, body * error))
        inked &= drawings.boxes.any(axis=1)
    # Glyphs that stand for nothing are too unlike each other to be told by their shape.
    inked &= np.array([bool(labels[glyph]) for glyph in glyphs])
    unnamed = sum(count for glyph, count in counts.items() if glyph not in labels) / counts.total()
    print(f"{script} {font.name}: {inked.sum()} glyphs; unnamed {unnamed:.3f}")
    return Learned(
        [labels[g] for g, ink in zip(glyphs, inked, strict=True) if ink], [f[inked] for f in features], visual
    )


def learn_script(script: str, cache: Path, shared: Path, tessdata: Path) -> dict[str, Learned]:
    path = cache / f"{script}.pickle"
    if not path.exists():
        lines, paths = text_of(script, shared, tessdata), fonts.files(cache, script)
        own = re.compile(f"[{SCRIPTS[script].letters}]")
        counts = Counter("".join(lines))
        characters = {c for c, count in counts.items() if own.match(c) and count > 2 and not "\ufb00" < c < "\uffff"}
        characters |= {
            *filter(str.isdecimal, own.findall("".join(map(chr, range(0x1800))))),
            *SCRIPTS[script].ligatures.values(),
        }
        characters |= set(fonts.PUNCTUATION) if script == models.LATIN else set()
        words = _covering(lines, script)
        found = {
            path.stem: learn(fonts.Font(path), script, words, characters, lines[number :: len(paths)])
            for number, path in enumerate(paths)
        }
        path.write_bytes(pickle.dumps({name: tuple(learned) for name, learned in found.items()}))
    return {name: Learned(*learned) for name, learned in pickle.loads(path.read_bytes()).items()}


def fit_projection(learned: list[Learned]) -> Floats:
    """Fisher's linear discriminant, with the offset in the last row."""
    rows = np.concatenate([features for font in learned for features in font.features])
    labels = [label for font in learned for _ in font.features for label in font.labels]
    _, classes, sizes = np.unique(labels, return_inverse=True, return_counts=True)
    means = np.zeros((len(sizes), rows.shape[1]))
    np.add.at(means, classes, rows)
    means /= sizes[:, None]
    # Rare ligatures are many, but it is the letters that must be told apart.
    weights = np.array([1.0 if len(models.tokens(label, models.LATIN)) < 2 else 0.15 for label in labels], np.float32)[
        :, None
    ]
    centre = rows.mean(axis=0)
    within, between = (
        (part * weights).T @ part / weights.sum()
        for part in ((rows - means[classes]).astype(np.float32), (means[classes] - centre).astype(np.float32))
    )
    within += 0.05 * np.trace(within) / len(within) * np.eye(len(within))
    matrix = linalg.eigh(between, within)[1][:, ::-1][:, :DIMENSIONS]
    return np.vstack([matrix, -centre @ matrix]).astype(np.float32)


def save(script: str, learned: list[Learned], projection: Floats, folder: Path) -> None:
    labels = np.array([label for font in learned for label in font.labels])
    points = np.concatenate([font.features[0] for font in learned]) @ projection[:-1] + projection[-1]
    order = np.argsort(labels, kind="stable")
    names, sizes = np.unique(labels, return_counts=True)
    lines = [models.tokens(" ".join(line.split()) + " ", script) for font in learned for line in font.lines]
    lines = [line for line in lines if "\ufffd" not in line]
    counts = Counter(token for line in lines for token in line)
    tokens = [" ", "\ufffd", *sorted(token for token, count in counts.items() if count >= RARE and token != " ")]
    numbers = {token: number for number, token in enumerate(tokens)}
    text = np.array([numbers.get(token, models.UNKNOWN) for line in lines for token in line])
    keys, times = np.unique((text[:-2] * len(tokens) + text[1:-1]) * len(tokens) + text[2:], return_counts=True)
    _, context = np.unique(keys // len(tokens), return_inverse=True)
    # Each trigram is judged as if the model had not seen that one instance of it.
    left_out = np.maximum(times - 1 - models.DISCOUNT, 0.1) / (np.bincount(context, times)[context] + 1)
    np.savez_compressed(
        folder / f"{script}.npz",
        labels=names,
        sizes=sizes.astype(np.uint16),
        points=(points[order] * models.STEPS).round().clip(-127, 127).astype(np.int8),
        tokens=np.array(tokens),
        trigrams=np.diff(keys, prepend=0).astype(np.uint32),
        counts=times.astype(np.uint32),
        usual=np.average(np.log(left_out), weights=times).round(3),
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cache", type=Path, required=True, help="where the fonts and their drawings are kept")
    parser.add_argument("--shared", type=Path, default=Path("../shared"))
    parser.add_argument("--tessdata", type=Path, default=TESSDATA)
    options = parser.parse_args()
    learned = {s: list(learn_script(s, options.cache, options.shared, options.tessdata).values()) for s in SCRIPTS}
    projection = fit_projection([font for found in learned.values() for font in found])
    np.savez_compressed(models.DATA / "projection.npz", matrix=projection)
    for script, found in learned.items():
        save(script, found, projection, models.DATA)


if __name__ == "__main__":
    main()
