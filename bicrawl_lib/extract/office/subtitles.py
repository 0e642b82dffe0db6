"""Reads subtitles (SRT, WebVTT, ASS) into what is said, once, without the descriptions of sounds."""

import html
import re
from collections.abc import Iterator
from dataclasses import dataclass

from bicrawl_lib.errors import Unreadable
from bicrawl_lib.extract.blocks import Block
from bicrawl_lib.lang.characters import COLONS, UNSPACED, ends_sentence, line_joint

# Subtitles further apart than this don't go on with one sentence.
LONGEST_PAUSE_MS = 2500
# Within one frame the screen is never seen empty. Subtitlers leave two frames between cues.
FRAME_MS = 42

_TIME = r"(?:\d{1,4}:)?\d\d?:\d\d?[,.]\d{1,3}"
_TIMING = re.compile(rf"^[ \t]*({_TIME})[ \t]*-->[ \t]*({_TIME}).*", re.MULTILINE)
# The next cue's number, or in WebVTT its name.
_NEXT_NAME = re.compile(r"\n(?:[ \t]*\n.+|[ \t]*\d+[ \t]*)\n\Z")
# A reading above characters, any other tag, and the overrides of ASS, which SRT files borrow.
_MARKUP = re.compile(r"<r[tp]\b[^<>]*>[^<]*|</?[a-zA-Z][^<>]*>|<[\d:.]+>|\{\\[^{}]*\}")
# Square brackets describe a sound or name a speaker. Round ones do at the start of a line, or in capitals.
_SOUND = re.compile(
    r"[\[［【][^\[\]［］【】]*[\]］】]:?|(?:^|(?<=^[-–—])|(?<=^[-–—] ))[(（][^()（）]*[)）]:?"
    r"|\([A-Z][A-Z ,'-]{4,}\)$|^\*[^*\n]+\*$",
    re.MULTILINE,
)
_NOTES = re.compile("[♩♪♫♬🎵🎶]")
_SPEAKER = re.compile(r"[-–—] ?(?=[^\d\s-])|>>+ ?")
_WORD_GOES_ON = re.compile(rf"(?!{UNSPACED})\w")


@dataclass
class _Cue:
    start: int  # In milliseconds.
    end: int
    lines: list[str]


def read_subtitles(text: str, presplit: bool = False) -> list[Block]:
    """A sentence may run over several subtitles. With `presplit`, each subtitle is a block."""
    found = _timed_cues(text) if _TIMING.search(text) else _other_cues(text)
    cues = _without_repeats([_Cue(start, end, _lines(markup)) for start, end, markup in found])
    # Many subtitles have no full stops at all.
    punctuated = 4 * sum(ends_sentence(cue.lines[-1], COLONS) for cue in cues) >= len(cues)
    blocks: list[list[str]] = []
    end, was_sung = 0, False
    for cue in cues:
        sung = any(map(_NOTES.search, cue.lines))
        goes_on = punctuated and not (presplit or sung or was_sung) and cue.start <= end + LONGEST_PAUSE_MS
        goes_on = goes_on and bool(blocks) and not ends_sentence(blocks[-1][-1], COLONS)
        for marked in cue.lines:
            line = " ".join(_NOTES.sub(" ", marked).split())
            speaker = None if presplit else _SPEAKER.match(line)
            if goes_on and not speaker and (presplit or not _NOTES.match(marked)):
                blocks[-1] += [line_joint(blocks[-1][-1], line), line]
            else:
                blocks.append([line[speaker.end() :] if speaker else line])
            goes_on = presplit or not _NOTES.match(marked[-1])
        end, was_sung = cue.end, sung
    return [Block("".join(parts)) for parts in blocks]


def _timed_cues(text: str) -> Iterator[tuple[int, int, str]]:
    """SRT and WebVTT. pysubs2 takes WebVTT's names, comments and times of words for text or for cues."""
    head, *parts = _TIMING.split(text)
    for at in range(0, len(parts), 3):
        start, end, markup = parts[at : at + 3]
        markup = _NEXT_NAME.sub("", markup) if at + 3 < len(parts) else markup
        if head.lstrip().startswith("WEBVTT"):  # A comment or a style is a block of its own.
            markup = re.split(r"\n[ \t]*\n(?:NOTE|STYLE|REGION)(?!\S)", markup)[0]
        yield _milliseconds(start), _milliseconds(end), markup


def _milliseconds(time: str) -> int:
    fields = reversed(time.replace(",", ".").split(":"))
    return round(1000 * sum(float(field) * 60**place for place, field in enumerate(fields)))


def _other_cues(text: str) -> list[tuple[int, int, str]]:
    import pysubs2

    try:
        events = pysubs2.SSAFile.from_string(text).get_text_events()
    except (pysubs2.exceptions.Pysubs2Error, ValueError) as error:
        raise Unreadable("damaged") from error
    # ASS may list its events in any order, such as layer by layer.
    return sorted(((event.start, event.end, event.plaintext) for event in events), key=lambda cue: cue[0])


def _lines(markup: str) -> list[str]:
    text = "\n".join(line.strip() for line in html.unescape(_MARKUP.sub("", markup)).split("\n"))
    lines = (" ".join(line.split()) for line in _SOUND.sub("", text).split("\n"))
    return [line for line in lines if any(map(str.isalnum, line))]


def _without_repeats(cues: list[_Cue]) -> list[_Cue]:
    """What stays on the screen was said once: a cue on two layers, a line that rolls up, a line that grows."""
    kept: list[_Cue] = []
    shown: dict[tuple[str, ...], _Cue] = {}  # The last cue with these lines.
    before = _Cue(0, 0, [])
    for cue in filter(lambda cue: cue.lines, cues):
        lines, gap = cue.lines, cue.start - before.end
        same, shown[tuple(lines)] = shown.get(tuple(lines)), cue
        if same and same.start <= cue.start <= same.end + FRAME_MS:
            lines = []
        elif gap <= FRAME_MS and (grown := _grown(before.lines, lines)) and kept[-1].lines[-1] == before.lines[-1]:
            kept[-1].lines[-1], lines = lines[grown - 1], lines[grown:]
        elif gap <= LONGEST_PAUSE_MS:
            # After an empty screen, a whole cue is said again.
            most = min(len(before.lines), len(lines) - (gap > FRAME_MS))
            lines = lines[next((n for n in range(most, 0, -1) if before.lines[-n:] == lines[:n]), 0) :]
        if lines:
            kept.append(_Cue(cue.start, cue.end, list(lines)))
        else:
            kept[-1].end = max(kept[-1].end, cue.end)
        before = cue
    return kept


def _grown(before: list[str], lines: list[str]) -> int:
    """How many of the lines were on the screen, if the last of those was unfinished and has gained words."""
    for n in range(min(len(before), len(lines)), 0, -1):
        start, rest = lines[n - 1][: len(before[-1])], lines[n - 1][len(before[-1]) :]
        if rest and before[-n:] == [*lines[: n - 1], start] and not (ends_sentence(start) or _WORD_GOES_ON.match(rest)):
            return n
    return 0
