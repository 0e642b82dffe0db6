"""Each sentence pair's pattern, by which exports know filler."""

from collections.abc import Iterator, Mapping

from bicrawl_lib.store.database import Database

PAIRS_AT_ONCE = 20_000
PAIRS_PER_PATTERN = 3
# The sentence pairs whose pattern has more than that.
CROWDED = f"""SELECT id, pattern FROM patterns WHERE pair = %(pair)s AND pattern IN (
                  SELECT pattern FROM patterns WHERE pair = %(pair)s
                  GROUP BY 1 HAVING count(*) > {PAIRS_PER_PATTERN})"""


def add(db: Database, pair: str, patterns: Mapping[int, int]) -> None:
    """A sentence pair keeps the pattern of its first spelling."""
    db.execute(
        """INSERT INTO patterns SELECT *, %(pair)s FROM unnest(%(ids)b::bigint[], %(patterns)b::bigint[]) ORDER BY 1
           ON CONFLICT DO NOTHING""",
        pair=pair,
        ids=list(patterns),
        patterns=list(patterns.values()),
    )


def texts(db: Database, pair: str) -> Iterator[list[tuple[int, str, str]]]:
    """(id, src, tgt) of all its sentence pairs."""
    return db.batches("SELECT id, src, tgt FROM sentence_pairs WHERE pair = %(pair)s", PAIRS_AT_ONCE, pair=pair)
