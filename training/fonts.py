"""The open fonts that glyphs are learned from, and what each of their glyphs stands for."""

import re
import subprocess
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from io import BytesIO
from itertools import groupby
from pathlib import Path

import uharfbuzz
from fontTools.ttLib import TTFont

from bicrawl_lib.lang.visual_order import SCRIPTS, as_glyph, signs

DEBIAN = """dejavu-core hosny-amiri khmeros liberation2 lohit-beng-bengali lohit-deva lohit-gujr lohit-guru lohit-knda
lohit-mlym lohit-orya lohit-taml lohit-telu meera-inimai myanmar navilu noto-core sil-annapurna sil-ezra sil-harmattan
sil-lateef sil-mondulkiri sil-mondulkiri-extra sil-padauk sil-scheherazade smc-gayathri smc-manjari smc-meera
smc-rachana teluguvijayam"""
FONTSOURCE = """abhaya-libre alexandria anuphan bai-jamjuree baloo-2 baloo-bhai-2 biryani caladea carlito catamaran
eb-garamond el-messiri fahkwang frank-ruhl-libre halant hanuman heebo hind hind-madurai hind-siliguri hind-vadodara
ibm-plex-sans-arabic ibm-plex-sans-thai inknut-antiqua k2d karma khand lato martel mukta noto-naskh-arabic
noto-sans-devanagari noto-sans-khmer noto-sans-tamil open-sans prompt rajdhani rasa readex-pro roboto sarabun
source-serif-4 tajawal taviraj varela-round vazirmatn"""
# Patterns for the names of each script's font files.
FILES = {
    "Latn": r"Liberation(Sans|Serif)-|LiberationMono-R|DejaVu(Sans|Serif)\.|Noto(Sans|Serif)-(Regular|Bold)\.|KhmerOS\."
    r"|(caladea|carlito|eb-garamond|lato|open-sans|roboto|source-serif-4)-latin-400",
    "Khmr": r"Khmer|Mondulkiri|Busra|Mo5V56(d[cio]|Bu|MO)|Mo9V|RataV|-khmer-[47]00",
    "Thai": r"Thai-|-thai-[47]00",
    "Laoo": r"Lao-",
    "Mymr": r"Myanmar-|Padauk|Pyidaungsu|mmrCensus|Myanmar(SansPro|Sanpya|Tagu|Chatu\.|Njaun|Yinmar|Sabae)",
    "Deva": r"Devanagari|Annapurna|-devanagari-400|halant-devanagari-700",
    "Beng": r"Bengali|-bengali-400",
    "Guru": r"Gurmukhi",
    "Gujr": r"Gujarati|-gujarati-400",
    "Orya": r"Oriya|Odia",
    "Taml": r"Tamil[-.]|MeeraInimai|-tamil-[47]00",
    "Telu": r"Telugu|Mandali|NTR|suranna|mallanna",
    "Knda": r"Kannada|Navilu",
    "Mlym": r"Malayalam|(Meera|Rachana|Manjari|Gayathri)-Regular",
    "Sinh": r"Sinhala|-sinhala-400",
    "Arab": r"Arabic-|Amiri-(Regular|Bold)\.|(Scheherazade\w*|Lateef|Harmattan)-(Regular|Bold)|DejaVuSans\."
    r"|-arabic-400",
    "Hebr": r"Hebrew-|SILEOT\.|Liberation(Sans|Serif)-(Regular|Bold)\.|DejaVuSans\.|-hebrew-[47]00",
}
PUNCTUATION = "0123456789!\"#$%&'()*+,-./:;<=>?@[]_{}«»°±×–—‘’“”„•…©®"


def download(cache: Path) -> None:
    """Unpack the fonts' packages without installing them."""
    (folder := cache / "fonts").mkdir(parents=True)
    subprocess.run(["apt-get", "download", *(f"fonts-{name}" for name in DEBIAN.split())], cwd=folder, check=True)
    for package in folder.glob("*.deb"):
        subprocess.run(["dpkg", "-x", package, folder], check=True)
    subprocess.run(
        ["npm", "install", "--prefix", folder, *(f"@fontsource/{n}" for n in FONTSOURCE.split())], check=True
    )


def files(cache: Path, script: str) -> list[Path]:
    if not (cache / "fonts").exists():
        download(cache)
    found = (*(cache / "fonts/usr/share/fonts").rglob("*.[ot]tf"), *(cache / "fonts").rglob("*-normal.woff"))
    # "UI" fonts repeat the others' shapes.
    wanted = (path for path in found if re.search(FILES[script], path.name) and "UI" not in path.name)
    return sorted(wanted, key=lambda path: path.name)


class Font:
    def __init__(self, path: Path) -> None:
        self.name, self.body = path.stem, path.read_bytes()
        if path.suffix == ".woff":
            font, unpacked = TTFont(path), BytesIO()
            font.flavor = None
            font.save(unpacked)
            self.body = unpacked.getvalue()
        self._font = uharfbuzz.Font(uharfbuzz.Face(self.body))
        self.em: int = self._font.face.upem

    def glyph(self, character: str) -> int:
        return int(self._font.get_nominal_glyph(ord(character)) or 0)

    def is_empty(self, glyph: int) -> bool:
        extents = self._font.get_glyph_extents(glyph)
        return not (extents and extents.width)

    def advance(self, glyph: int) -> float:
        return float(self._font.get_glyph_h_advance(glyph) / self.em)

    def shaped(self, text: str) -> list[tuple[int, int, float, float, float]]:
        """From left to right: each glyph, where its cluster begins in the text, its advance, and its offsets."""
        buffer = uharfbuzz.Buffer()
        buffer.add_codepoints([ord(character) for character in text])
        buffer.guess_segment_properties()
        uharfbuzz.shape(self._font, buffer)
        return [
            (info.codepoint, info.cluster, at.x_advance / self.em, at.x_offset / self.em, at.y_offset / self.em)
            for info, at in zip(buffer.glyph_infos, buffer.glyph_positions, strict=True)
        ]

    def clusters(self, word: str) -> Iterator[tuple[str, tuple[int, ...]]]:
        shaped = self.shaped(word)
        starts = sorted({cluster for _, cluster, *_ in shaped})
        ends = dict(zip(starts, [*starts[1:], len(word)], strict=True))
        for start, group in groupby(shaped, lambda glyph: glyph[1]):
            yield word[start : ends[start]], tuple(glyph for glyph, *_ in group)

    def objects(self, number: int) -> dict[int, bytes]:
        """The font as a PDF holds it, with the glyphs' numbers for their codes."""
        outlines = ("FontFile3", "CIDFontType0") if self.body.startswith(b"OTTO") else ("FontFile2", "CIDFontType2")
        widths = " ".join(f"{1000 * self.advance(glyph):.0f}" for glyph in range(self._font.face.glyph_count))
        font = (
            f"<</Type/Font/Subtype/Type0/BaseFont/F{number}/Encoding/Identity-H/DescendantFonts[<</Type/Font"
            f"/Subtype/{outlines[1]}/BaseFont/F{number}/CIDToGIDMap/Identity/W[0[{widths}]]"
            f"/FontDescriptor<</Flags 4/{outlines[0]} {number + 1} 0 R>>>>]>>"
        )
        return {number: font.encode(), number + 1: b"<</Length %d>>stream\n%s\nendstream" % (len(self.body), self.body)}


def as_pdf(objects: dict[int, bytes]) -> bytes:
    """Object 2 is the root of the pages. PDFium rebuilds the table of offsets."""
    objects = {1: b"<</Type/Catalog/Pages 2 0 R>>", **objects}
    body = b"".join(b"%d 0 obj\n%s\nendobj\n" % item for item in objects.items())
    return b"%PDF-1.7\n" + body + b"trailer<</Root 1 0 R>>\n%%EOF"


def _without(whole: str, parts: Iterable[str]) -> str | None:
    for part in sorted(parts, key=len, reverse=True):
        for piece in [part] if part in whole else part:
            if piece not in whole:
                return None
            whole = whole.replace(piece, "", 1)
    return whole


def labels(font: Font, script: str, words: Sequence[str], characters: Iterable[str]) -> dict[int, str]:
    """The visual text of each glyph that these words or characters use.

    The font's character map names some. In a cluster with one other glyph, that one shows what the rest leave over.
    """
    left = SCRIPTS[script].left
    mapped = {font.glyph(c): signs(c, script) for c in sorted(characters, reverse=True) if font.glyph(c)}
    known = {glyph: label for glyph, label in mapped.items() if len(label) == 1} | {font.glyph(" "): ""}
    unusable = {0, font.glyph("\u25cc")}
    clusters = {
        (re.sub("[\u200c\u200d]" * (script != "Sinh") or "\u200c", "", signs(text, script)), glyphs)
        for word in words
        for text, glyphs in font.clusters(word)
        if unusable.isdisjoint(glyphs)
    }
    # Some fonts leave an empty glyph where they have joined two signs.
    known = {glyph: "" for _, glyphs in clusters for glyph in glyphs if font.is_empty(glyph)} | known
    while True:
        votes: defaultdict[int, Counter[str]] = defaultdict(Counter)
        for text, glyphs in sorted(clusters):
            new = [glyph for glyph in glyphs if glyph not in known]
            if len(new) == 1 and (rest := _without(text, (known[g] for g in glyphs if g in known))) is not None:
                votes[new[0]][rest] += 1
        if not votes:
            break
        known |= {glyph: counts.most_common(1)[0][0] for glyph, counts in votes.items()}
        clusters = {cluster for cluster in clusters if not known.keys() >= set(cluster[1])}
    whole = {glyph: label for glyph, label in mapped.items() if not (left and re.search(f"[{left}]", label))}
    found = {glyph: as_glyph(label, script) for glyph, label in (whole | known).items()}
    return {glyph: label for glyph, label in found.items() if not any(unicodedata.category(c) == "Cc" for c in label)}
