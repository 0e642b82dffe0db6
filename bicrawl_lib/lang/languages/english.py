"""English."""

import re

from bicrawl_lib.lang.languages.language import Language

_TITLES = """mr mrs ms messrs dr prof rev hon st mt gen col lt sgt capt maj adm gov sen sens rep reps pres supt insp
vs cf e.g i.e viz approx fig figs eq vol pp h.e ph.d assoc asst atty brig cmdr cpl pvt amb engr rt mme mlle msgr"""

_IRREGULAR = """be:am,is,are,was,were,been have:has,had do:does,did,done go:goes,went,gone say:said see:saw,seen
take:took,taken come:came give:gave,given get:got,gotten make:made know:knew,known think:thought tell:told find:found
feel:felt become:became begin:began,begun bring:brought buy:bought catch:caught choose:chose,chosen draw:drew,drawn
drink:drank,drunk drive:drove,driven eat:ate,eaten fall:fell,fallen fight:fought fly:flew,flown break:broke,broken
forget:forgot,forgotten grow:grew,grown hear:heard hide:hid,hidden hold:held keep:kept lead:led lose:lost mean:meant
meet:met pay:paid ride:rode,ridden rise:risen run:ran sell:sold send:sent shake:shook,shaken shoot:shot sing:sang,sung
sit:sat sleep:slept speak:spoke,spoken spend:spent stand:stood steal:stole,stolen strike:struck teach:taught
throw:threw,thrown understand:understood wake:woke,woken wear:wore,worn win:won write:wrote,written build:built
hang:hung blow:blew,blown weep:wept seek:sought flee:fled feed:fed dig:dug kneel:knelt sweep:swept swim:swam bend:bent
man:men woman:women child:children foot:feet tooth:teeth mouse:mice wife:wives knife:knives i:me he:him we:us
they:them not:cannot"""

_CARDINALS = """one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen
seventeen eighteen nineteen twenty"""
_ORDINALS = "first second third fourth fifth sixth seventh eighth ninth tenth"
_MONTHS = "january february march april may june july august september october november december"
_SHORT_MONTHS = "jan feb mar apr may jun jul aug sep oct nov dec"

# Abbreviations before a number: "No. 5", "Jan. 12".
BEFORE_NUMBER = re.compile(r"(?i)nos?|p|art|sec|ch|ca?|ext|tel|al|jan|feb|mar|apr|ju[nl]|aug|sept?|oct|nov|dec")
# Abbreviations that may end a sentence, as initials may. They do when a word that usually opens one follows.
MAY_END = re.compile(r"(?i)inc|ltd|co|corp|jr|sr|dept|univ|ave|bros|al")
OPENER = re.compile(r"The|This|That|These|Those|There|It|In|He|She|They|We|You|But|However|If|When|For|As|An?")
_CLITIC = re.compile(r"(?<=[a-z])['’](?:s|d|ll|re|ve|m)\b")
_NEGATION = re.compile(r"\b(?:ca|wo|([a-z]+))n['’]t\b")


def without_contractions(text: str) -> str:
    return _NEGATION.sub(r"\1 not", _CLITIC.sub("", text))


def _numerals() -> dict[str, list[str]]:
    numerals: dict[str, list[str]] = {}
    for series in (_CARDINALS, _ORDINALS, _MONTHS, _SHORT_MONTHS):
        for number, word in enumerate(series.split(), 1):
            numerals.setdefault(str(number), []).append(word)
    return numerals


ENGLISH = Language(
    stemmer="en",
    encodings=("cp1252",),
    titles=frozenset(_TITLES.split()),
    plain_words=r" (?:[Tt]he|and|that|with|you|your|this|from|it|will|be|which)(?= )",
    base_forms={
        form: base for base, forms in (entry.split(":") for entry in _IRREGULAR.split()) for form in forms.split(",")
    },
    numerals=_numerals(),
)

# Every shipped table translates into it, and any two languages meet there.
PIVOT = "en"
