import random

import pytest

from bicrawl_lib.extract.office.subtitles import read_subtitles

SAID = [
    "We grow tea on the hills above the town.",
    "No.",
    "It is picked by hand in the spring.",
    "Would you like some?",
]


def saved(cues, kind, gap=0):
    """A cue is its text, and lasts a second less the gap in hundredths; or its start, its end and its text."""
    timed = [(100 * n, 100 * n + 100 - gap, cue) if isinstance(cue, str) else cue for n, cue in enumerate(cues)]
    rows = [(*(f"0:{at // 6000:02}:{at // 100 % 60:02}.{at % 100:02}" for at in times), text) for *times, text in timed]
    if kind == "ass":
        head = "[Script Info]\nScriptType: v4.00+\n[V4+ Styles]\n[Events]\n"
        return head + "".join(
            f"Dialogue: 0,{a},{b},Default,,0,0,0,,{text}".replace("\n", r"\N") + "\n" for a, b, text in rows
        )
    if kind == "vtt":
        return "WEBVTT\n\n" + "".join(
            f"c{a}\n0{a}0 --> 0{b}0 line:0\n{text}\n\nNOTE checked\n\n" for a, b, text in rows
        )
    return "".join(
        f"{n}\n" + f"0{a}0 --> 0{b}0".replace(".", ",") + f"\n{text}\n\n" for n, (a, b, text) in enumerate(rows)
    )


def read(*args, **options):
    return [block.text for block in read_subtitles(saved(*args, **options))]


@pytest.mark.parametrize("kind", ["srt", "vtt", "ass"])
@pytest.mark.parametrize(
    ("cues", "said"),
    [
        (["[door closes]\nWho is", "(sighs) there? [dog\nbarks]", "♪ ♪", "（笑）Me."], ["Who is there?", "Me."]),
        (["- [Ann] Hello.\n- (laughs) Hi.", "- [cough]\n- Sit (if you can)."], ["Hello.", "Hi.", "Sit (if you can)."]),
        (["♪ Over the hills ♪", "Come in."], ["Over the hills", "Come in."]),
        (
            ["Read this.", "NOTE: the door is shut.", "NOTE the time."],
            ["Read this.", "NOTE: the door is shut.", "NOTE the time."],
        ),
        (["<ruby>漢<rp>(</rp><rt>かん</rt><rp>)</rp>字<rt>じ</ruby>を", "書く。"], ["漢字を書く。"]),
        ([r"{\an8}<i>A</i><00:00:01.000> &amp;<00:00:01.500> B: 1 < 2 > 0."], ["A & B: 1 < 2 > 0."]),
        ([(0, 200, "Go."), (0, 200, "Stay."), (0, 200, r"{\blur3}Go."), (210, 300, "Go.")], ["Go.", "Stay.", "Go."]),
        (["It was", "1984"], ["It was", "1984"]),
    ],
)
def test_only_what_is_said_is_read(kind, cues, said):
    assert read(cues, kind) == said


@pytest.mark.parametrize("kind", ["srt", "vtt", "ass"])
@pytest.mark.parametrize("height", [1, 2, 3])
def test_rolling_and_growing_lines_are_read_once(kind, height):
    chance = random.Random(height)
    for _ in range(10):
        lines, rolling, growing = [], [], []
        for words in map(str.split, SAID):
            while words:
                size = chance.randint(2, 5)
                line, words = words[:size], words[size:]
                above = lines[len(lines) - min(height - 1, len(lines)) :]
                growing += ["\n".join([*above, " ".join(line[: n + 1])]) for n in range(len(line))]
                rolling.append(growing[-1])
                lines.append(" ".join(line))
        assert read(rolling, kind) == read(rolling, kind, gap=10) == read(growing, kind) == SAID


def test_captions_that_hold_each_line_for_a_moment_are_read_once():
    cues = [
        (0, 199, " \nwe grow<00:00:01.000><c> tea</c>"),
        (199, 200, "we grow tea\n "),
        (200, 399, "we grow tea\nhere"),
    ]
    assert read([*cues, (399, 400, "here\n ")], "vtt") == ["we grow tea", "here"]
