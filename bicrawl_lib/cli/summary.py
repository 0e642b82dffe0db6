"""What a command tells at the end of a run: what it found, and what to do next."""

import shlex
import sys
from collections.abc import Callable, Mapping, Sequence

from bicrawl_lib.api import Corpus
from bicrawl_lib.message_wording import flag
from bicrawl_lib.rounds.progress import clock
from bicrawl_lib.rounds.run import RunError, Summary
from bicrawl_lib.settings import Settings
from bicrawl_lib.store import bugs, held_back
from bicrawl_lib.store.status import VerdictCount, of_pairs, of_sites

SHOWN_SITES = 3


def _say(line: str = "") -> None:
    print(line, file=sys.stderr)


def command(settings: Settings, words: str) -> str:
    """A command to suggest, for this home."""
    default = settings.home == Settings.model_fields["home"].default
    return f"bicrawl {words}" + ("" if default else f" --home {shlex.quote(str(settings.home))}")


def _spelt(flags: Mapping[str, object]) -> str:
    """The flags as typed, except that a proxy's password stays off the screen."""
    shown = {name: "URL" if name == "proxy" and "@" in str(value) else value for name, value in flags.items()}
    return "".join(f" {flag(name)} {shlex.quote(str(v))}" for name, v in shown.items() if v is not None)


def follow(corpus: Corpus, work: Callable[[], Summary], flags: Mapping[str, object] | None = None) -> Summary:
    """Do the work and sum it up. `flags` are those of a crawl.

    The commands that it suggests repeat them, or they would crawl without the proxy, faster, or further.
    """
    try:
        summary = work()
    except KeyboardInterrupt:
        again = f"`{command(corpus.settings, f'run{_spelt(flags)}')}`" if flags else "the same command"
        _say(f"\nStopped. Nothing stored is lost: {again} carries on.")
        raise
    except RunError:
        _tell_verdicts(of_sites(corpus.db, SHOWN_SITES))
        raise
    _summarise(corpus, summary, _spelt(flags or {}))
    return summary


def _tell_verdicts(verdicts: Sequence[VerdictCount]) -> None:
    for verdict in verdicts:
        names = ", ".join(verdict.examples) + (", …" if verdict.sites > SHOWN_SITES else "")
        _say(f"  {verdict.sites:>6,} {verdict.verdict:<12} {names}")


def _summarise(corpus: Corpus, run: Summary, flags: str) -> None:
    db, settings = corpus.db, corpus.settings
    sizes, verdicts = corpus.pairs(), of_sites(db, SHOWN_SITES)
    retired = f" and {run.retired:,} retired" if run.retired else ""
    _say(f"\n{run.added:,} new sentence pairs{retired} from {run.pages:,} pages, in {clock(run.seconds)}.")
    _say(f"The corpus holds {' and '.join(f'{size.sentence_pairs:,} {size.pair}' for size in sizes)} pairs.")
    for facts in of_pairs(db):
        if words := held_back.in_words(facts.held_back):
            _say(f"Exports hold back some {facts.pair} pairs: {words}.")
    _tell_verdicts(verdicts)
    if met := bugs.listed(db):
        _say(f"Bugs in bicrawl cost {len(met):,} pages or sites, such as {met[0]}. The next run tries them again.")
    steps = []
    if filled := [size.pair for size in sizes if size.sentence_pairs]:
        steps.append(
            (f"export sentences{f' --pair {filled[0]}' * (len(sizes) > 1)} -o corpus.tsv", "write the corpus to a file")
        )
    if run.more:
        steps.append((f"run{flags}", "carry on: links are still due"))
    if barren := next((v.examples[0] for v in verdicts if v.verdict != "bilingual"), None):
        steps.append((f"explain {barren}", "see why a site gave nothing"))
    steps.append((f"up{flags}", "keep it growing every night") if verdicts else ("run URL", "add a site"))
    _say("Next:")
    width = max(len(command(settings, words)) for words, _ in steps)
    for words, purpose in steps:
        _say(f"  {command(settings, words):<{width}}  # {purpose}")
