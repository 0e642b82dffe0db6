"""Whether a whole site is a machine's translation, though no page says so. Each sign has a wide margin."""

from collections.abc import Mapping
from dataclasses import dataclass

from bicrawl_lib.cleaning.reasons import Reason

# One page may only show off a plug-in. It counts when this share of the pages carries it.
MARKED_SHARE = 0.1
# The European Union translates by hand into 24 languages, and some of its sites add a few.
DOZENS_OF_LANGUAGES = 36
# With a plug-in that can call a machine, or with broken output, fewer will do: but more than the UN's six.
MANY_LANGUAGES = 12
# Volunteers reach dozens of languages too, but never for nearly every page alike.
EVERY_PAGE = 0.9
FEWEST_PAGES = 5
# Sites that people wrote break under one pair in two hundred.
FEWEST_BROKEN = 5
BROKEN_SHARE = 0.05
BROKEN_SHARE_IN_DOUBT = 0.02


@dataclass(frozen=True)
class SiteFacts:
    pages: int
    plug_ins: Mapping[str, int]  # its pages, by the plug-in that they show
    offered: Mapping[int, int]  # its pages, by `metadata.offered_languages`
    outcomes: Mapping[str, int]  # its aligned sentence pairs, by what cleaning made of them


def evidence(facts: SiteFacts) -> str | None:
    """Why the site is taken to be machine-translated, if it is."""
    languages = _languages_of_every_page(facts)
    if languages >= DOZENS_OF_LANGUAGES:
        return f"nearly every page is offered in {languages} languages"
    plug_in = min((name for name, n in facts.plug_ins.items() if n >= MARKED_SHARE * facts.pages), default=None)
    # WPML is what translation agencies work in, so it says nothing about a site in many languages.
    if plug_in and plug_in != "WPML" and languages >= MANY_LANGUAGES:
        return f"{plug_in} offers nearly every page in {languages} languages"
    broken = facts.outcomes.get(Reason.BROKEN_OUTPUT, 0)
    pairs = sum(facts.outcomes.values())
    share = BROKEN_SHARE_IN_DOUBT if plug_in or languages >= MANY_LANGUAGES else BROKEN_SHARE
    if broken >= max(FEWEST_BROKEN, share * pairs):
        return f"{broken:,} of its {pairs:,} sentence pairs are broken in ways that only machines write"
    return None


def _languages_of_every_page(facts: SiteFacts) -> int:
    languages, pages = max(facts.offered.items(), key=lambda entry: entry[::-1], default=(0, 0))
    # A page may leave its own language out of the list.
    pages += max(facts.offered.get(languages - 1, 0), facts.offered.get(languages + 1, 0))
    return languages if pages >= max(FEWEST_PAGES, EVERY_PAGE * facts.pages) else 0
