"""Something to start from, for the languages that the teacher doesn't know: names, and a relative's words."""

from babel import localedata

from bicrawl_lib.alignment.lexicon import shipped
from bicrawl_lib.lang.languages.codes import from_code
from training.distil import MOST_TRANSLATIONS, name_rows, pruned

# Languages that share a script, most names and loan words, and some of their own words with one that has a table.
RELATIVES = {
    "am": "ti",
    "bo": "dz",
    "fa": "ps",
    "hi": "awa bho mag mai",
    "st": "nso tn",
    "tt": "ba",
    "ur": "sd",
    "zu": "nd nr ss",
}
RELATIVE_STRENGTH = 0.8
FEWEST_NAMES = 100


def write_starters() -> None:
    relatives = {language: known for known, languages in RELATIVES.items() for language in languages.split()}
    in_cldr = {tag.language for code in localedata.locale_identifiers() if "_" not in code and (tag := from_code(code))}
    pivot = set(shipped.pivot_words())
    for language in sorted({*in_cldr, *relatives}):
        if shipped.kind_of(language) != "none":
            continue
        rows = [row for row in name_rows(language) if row[1] in pivot]
        if language in relatives and (table := shipped.table(relatives[language], "distilled")):
            links = ((head, *link) for head in table.heads for link in table.entry(head, MOST_TRANSLATIONS))
            rows += [(head, english, RELATIVE_STRENGTH * strength) for head, english, strength in links]
        if len(rows) >= FEWEST_NAMES:
            pruned(rows).write(shipped.path_of(language, "none"), shipped.pivot_words())
