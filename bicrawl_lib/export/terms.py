"""`export terms`: the words and phrases of the selected pairs, with their translations."""

from typing import get_type_hints

from bicrawl_lib.alignment.lexicon.terminology import Term, find_terms
from bicrawl_lib.corpus import learned_lexicon
from bicrawl_lib.export import sentences
from bicrawl_lib.export.formats import Table
from bicrawl_lib.export.job import Job, Tally
from bicrawl_lib.store.exports import SentenceQuery

# Of a larger corpus, a sample of this size is read, since the counting is done in memory.
MOST_PAIRS = 50_000


def write(job: Job, least_count: int) -> Tally:
    job.tally.row = "term"
    with job.running():
        job.count_held_back()
        words = learned_lexicon.current(job.db, job.settings, job.held)
        first = job.closing(SentenceQuery(job.db, job.selection, job.conditions).first_rows(MOST_PAIRS))
        pairs = [(row.src, row.tgt) for batch in sentences.taken(job, first, MOST_PAIRS) for row in batch]
        terms = find_terms(pairs, words, least_count)
        columns = {"count" if name == "pairs" else name: kind for name, kind in get_type_hints(Term).items()}
        job.write(Table(columns, [terms], job.pair), None)
        job.tally.add(None, (), len(terms))
    return job.tally
