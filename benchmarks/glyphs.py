"""How well PDFs are read in fonts that the reader has never seen: `python -m benchmarks.glyphs --cache DIR`.

Chromium prints 60 sentences in each font. In `bare` files the text layer is scrambled, and in `nameless` ones it is
gone, as it is in a legacy font of an unknown layout. A sentence is exact, refused (marked as unread), or damaged.
It needs npm, to fetch the fonts.
"""

import argparse
import json
import re
import subprocess
import unicodedata
from collections import Counter, defaultdict
from difflib import SequenceMatcher
from io import BytesIO
from pathlib import Path

from playwright.sync_api import sync_playwright
from pypdf import PdfWriter

from bicrawl_lib.extract.pdf.pieces import UNREAD
from bicrawl_lib.extract.pdf.reading import read_pdf
from bicrawl_lib.fetch import render

FONTS = {
    "km": "kantumruy-pro koh-santepheap nokora suwannaphum content",
    "th": "kanit niramit trirong krub",
    "lo": "phetsarath",
    "hi": "yantramanav eczar tiro-devanagari-hindi poppins",
    "ta": "mukta-malar pavanam",
    "ar": "cairo markazi-text almarai",
    "he": "david-libre assistant rubik",
}
# Spellings that print alike.
ALIKE = {"\u17d2\u178a": "\u17d2\u178f", "\u17d2\u179a\u17d2\u178f": "\u17d2\u178f\u17d2\u179a"}


def _plain(text: str) -> str:
    text = re.sub(r"[\s\u200b-\u200f\u202a-\u202e]", "", unicodedata.normalize("NFKC", text))
    for one, other in ALIKE.items():
        text = text.replace(one, other)
    return text


def _print(cache: Path, font: str, language: str, sentences: list[str]) -> bytes:
    if not (path := cache / f"{font}.pdf").exists():
        subprocess.run(["npm", "install", "--silent", "--prefix", cache, f"@fontsource/{font}"], check=True)
        sheet = cache / f"node_modules/@fontsource/{font}/400.css"
        family = re.findall("font-family: ([^;]+)", sheet.read_text())[0]
        html = f"<meta charset=utf-8><link rel=stylesheet href={sheet.relative_to(cache)}>"
        html += f'<body lang={language} dir=auto style="font: 11pt/1.8 {family}; margin: 2cm">'
        html += "".join(f"<p>{' '.join(sentences[at : at + 3])}" for at in range(0, len(sentences), 3))
        path.with_suffix(".html").write_text(html, encoding="utf-8")
        with sync_playwright() as playwright:
            page = playwright.chromium.launch(executable_path=render._find_browser(), args=render._FLAGS).new_page()
            page.goto(path.with_suffix(".html").resolve().as_uri())
            page.evaluate("document.fonts.ready")
            page.pdf(path=path)
    return path.read_bytes()


def stripped(body: bytes, *, names: bool) -> bytes:
    """Without its spans of ActualText, and unless `names`, without what its fonts say of their glyphs."""
    writer = PdfWriter(BytesIO(body))
    for page in writer.pages:
        content = page.get_contents()
        assert content is not None
        content.set_data(content.get_data().replace(b"/ActualText", b"/Ignored"))
        page.replace_contents(content)
    writer.write(written := BytesIO())
    return written.getvalue() if names else written.getvalue().replace(b"/ToUnicode", b"/NoUnicode")


def _judged(body: bytes, sentences: list[str], verbose: bool) -> Counter[str]:
    text = _plain("".join(block.text for block in read_pdf(body).blocks))
    found = Counter[str]()
    for sentence in map(_plain, sentences):
        if sentence in text:
            found["exact"] += 1
            continue
        start, at, size = SequenceMatcher(None, sentence, text, autojunk=False).find_longest_match()
        read = text[max(at - start, 0) :][: len(sentence) + 3]
        found[verdict := "refused" if UNREAD in read or size < 8 else "damaged"] += 1
        if verbose and found[verdict] < 4:
            changes = SequenceMatcher(None, sentence, read, autojunk=False).get_opcodes()[:-1]
            print("   ", verdict, [(sentence[a:b], read[c:d]) for kind, a, b, c, d in changes if kind != "equal"][:5])
    return found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("languages", nargs="*", default=list(FONTS))
    parser.add_argument("--cache", type=Path, required=True, help="where the fonts and the PDFs are kept")
    parser.add_argument("--shared", type=Path, default=Path("../shared"))
    parser.add_argument("--verbose", action="store_true", help="show what was misread")
    options = parser.parse_args()
    options.cache.mkdir(parents=True, exist_ok=True)
    truth = json.loads((options.shared / "documents/made/truth.json").read_text(encoding="utf-8"))
    totals: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for language in options.languages:
        for font in FONTS[language].split():
            body = _print(options.cache, font, language, truth[language])
            kinds = {"plain": body, "bare": stripped(body, names=True), "nameless": stripped(body, names=False)}
            for kind, file in kinds.items():
                totals[kind] += (found := _judged(file, truth[language], options.verbose))
                print(f"{language} {font:22} {kind:9}", dict(sorted(found.items())))
    for kind, found in totals.items():
        print(f"{kind:9}", {verdict: round(count / found.total(), 3) for verdict, count in sorted(found.items())})


if __name__ == "__main__":
    main()
