"""`bicrawl export`."""

from pathlib import Path
from typing import Annotated

import typer

from bicrawl_lib.cli.options import DatabaseUrl, Home

_QUERIES = {
    "sites": "SELECT name AS site, verdict, evidence FROM sites WHERE same_as IS NULL ORDER BY name",
    "pages": """SELECT a.url AS src_url, b.url AS tgt_url, score, evidence FROM page_pairs
                JOIN pages a ON a.id = src_id JOIN pages b ON b.id = tgt_id WHERE NOT retired ORDER BY 1, 2""",
    "sentences": """SELECT DISTINCT ON (p.id) coalesce(s.src, p.src) AS src, coalesce(s.tgt, p.tgt) AS tgt, s.score,
                           a.url AS src_url, b.url AS tgt_url, sites.name AS site
                    FROM sentence_pairs p JOIN sentence_sources s ON s.pair_id = p.id AND NOT s.retired
                    JOIN page_pairs pp ON pp.id = page_pair_id JOIN sites ON sites.id = pp.site_id
                    JOIN pages a ON a.id = src_id JOIN pages b ON b.id = tgt_id ORDER BY p.id, s.score DESC, a.url""",
}


def export(
    what: Annotated[str, typer.Argument(help="sentences, pages or sites.")],
    output: Annotated[Path, typer.Option("--output", "-o", help="Write to this file.")],
    format: Annotated[str, typer.Option(help="jsonl.")] = "jsonl",
    home: Home = None,
    database: DatabaseUrl = None,
) -> None:
    """Write the corpus."""
    import orjson

    from bicrawl_lib.home import open_home
    from bicrawl_lib.settings import load

    with open_home(load(home, database=database)) as (db, _):
        output.write_bytes(b"".join(orjson.dumps(row._asdict()) + b"\n" for row in db.rows(_QUERIES[what])))
