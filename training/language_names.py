"""Writes down what each language of the web calls itself. Asking CLDR at run time would load 150 locales."""

from bicrawl_lib.lang import cldr
from bicrawl_lib.lang.languages.codes import CODES, from_code
from bicrawl_lib.lang.languages.spellings import OWN_NAMES


def own_names() -> str:
    """A line for each language that langid knows or that is official in a country, if its code has two letters."""
    tags = filter(None, map(from_code, (*CODES, *cldr.official_languages())))
    languages = sorted({tag.language for tag in tags if len(tag.language) == 2})
    names = {code: sorted(name for name in cldr.own_names(code) if not cldr.is_country(name)) for code in languages}
    return "".join("\t".join([code, *its]) + "\n" for code, its in names.items())


if __name__ == "__main__":
    OWN_NAMES.write_text(own_names(), encoding="utf-8")
