"""Corpora made to order: alignments are planted as the detector would store them, and a real round mines them."""

import json
from datetime import UTC, datetime

from typer.testing import CliRunner

from bicrawl_lib.cli.main import app
from bicrawl_lib.errors import BicrawlError
from bicrawl_lib.fetch.domains import site_hash, site_of
from bicrawl_lib.fetch.urls import identity
from bicrawl_lib.store import verdicts
from bicrawl_lib.store.database import pack


def notice(n, score=0.9):
    return f"第{n}号通告说图书馆今天开放。", f"Notice {n} says that the library is open today.", score


def plant(home, url, pairs, *, licence=None, script="Hans", variant=None, twin=None):
    """Make these (src, tgt, score) all that the page pair URL/zh and URL/en gives. `home.run()` mines them.

    With `twin`, the English page is TWIN/en.
    """
    db, name = home.db, site_of(url)
    site_id = db.value(
        """INSERT INTO sites (name, hash, distance, entry_url) VALUES (%(name)s, %(hash)s, 0, %(url)s)
           ON CONFLICT (name) DO UPDATE SET name = excluded.name RETURNING id""",
        name=name,
        hash=site_hash(name),
        url=url,
    )
    verdicts.save(db, [verdicts.Verdict(site_id, "zh-en", "bilingual", passed=True)])
    urls = {"zh": f"{url}/zh", "en": f"{twin or url}/en"}
    for language in urls:
        db.execute(
            """INSERT INTO pages (id, site_id, url, folder, twin_key, crawled_at, text_hash, title, changed, language,
                                  licence, script, variant)
               VALUES (%(id)s, %(site)s, %(url)s, 0, 0, %(when)s, 0, '', false, %(language)s, %(licence)s, %(script)s,
                       %(variant)s)
               ON CONFLICT DO NOTHING""",
            id=identity(urls[language]),
            site=site_id,
            url=urls[language],
            when=datetime(2026, 3, 4, 5, 6, 7, tzinfo=UTC),
            language=language,
            licence=licence,
            script=script if language == "zh" else None,
            variant=(variant or script) if language == "zh" else None,
        )
    db.execute(
        """INSERT INTO page_pairs (site_id, src_id, tgt_id, score, strength, evidence, sentences, alignment, pair)
           VALUES (%(site)s, %(src)s, %(tgt)s, 0.9, 1, '{hreflang}', %(size)s, %(alignment)s, 'zh-en')
           ON CONFLICT (src_id, tgt_id, pair) DO UPDATE
           SET sentences = excluded.sentences, alignment = excluded.alignment, mined = false""",
        site=site_id,
        src=identity(urls["zh"]),
        tgt=identity(urls["en"]),
        size=len(pairs),
        alignment=pack(pairs),
    )
    return home


def flag_as_machine_translated(home, site, mark="Weglot"):
    home.db.execute("UPDATE sites SET machine_translated = %(mark)s WHERE name = %(site)s", mark=mark, site=site)


def attempt(home, *args, **options):
    """The command line inside the test's process, which spares each call an interpreter's start."""
    words = [*args, "--home", home.path, "--database", home.database]
    return CliRunner().invoke(app, list(map(str, words)), **options)


def command(home, *args):
    done = attempt(home, *args, catch_exceptions=False)
    assert done.exit_code == 0, done.stderr
    return done


def refusal(home, *args):
    """The one line with which a command refuses."""
    error = attempt(home, *args).exception
    assert isinstance(error, BicrawlError), error
    assert "\n" not in str(error)
    return str(error)


def exported(home, *options, what="sentences"):
    """With all the filler, since the sentences that tests make up follow a few patterns."""
    options = (*options, "--keep-filler") if what == "sentences" else options
    return rows(home, what, *options)


def rows(home, what, *options):
    return [
        json.loads(line) for line in command(home, "export", what, "--format", "jsonl", *options).stdout.splitlines()
    ]


def texts(found):
    return {(row["src"], row["tgt"]) for row in found}


def notices(*numbers):
    return {notice(n)[:2] for n in numbers}
