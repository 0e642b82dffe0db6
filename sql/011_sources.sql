-- A user's own files are a source, which is stored as a site is. docs/import.md describes it.

-- Step: sources
ALTER TABLE sites
    ADD source boolean NOT NULL DEFAULT false,  -- its pages are imported files, and its name is no domain
    ADD CONSTRAINT sources_are_not_crawled CHECK (NOT source OR distance IS NULL);
CREATE UNIQUE INDEX sites_sources ON sites (lower(name)) WHERE source;

-- Set on a part of a translation memory: the pair whose two languages its blocks have in turn.
ALTER TABLE pages ADD memory text;

CREATE TABLE source_files (
    site_id     integer NOT NULL REFERENCES sites,
    name        text NOT NULL,       -- in its pages' URLs
    location    text NOT NULL,       -- where it lay at its latest import
    content     bigint NOT NULL,     -- a hash of its bytes
    reader      text NOT NULL,       -- bicrawl's version and the home's pairs, when it was read
    licence     text,
    page_ids    bigint[] NOT NULL,
    malformed   integer[] NOT NULL,  -- the lines of such units
    PRIMARY KEY (site_id, name)
);

CREATE OR REPLACE VIEW site_records AS
SELECT id, name, hash, same_as, distance, entry_url, found_on, moved_to, probed, probe_limit, dry_pages, down,
       crawled_at, pending, machine_translated, catch_all, decision, coalesce(banned, false) AS banned,
       EXISTS (SELECT FROM verdicts v WHERE v.site_id = id AND passed) AS passed,
       EXISTS (SELECT FROM blacklist b WHERE b.site_id = id) AS listed, seed_rank,
       -- Of its stored pages whose answers are not believed yet.
       (SELECT mode() WITHIN GROUP (ORDER BY l.doubt) FROM links l
        WHERE l.site_id = sites.id AND l.doubt IS NOT NULL AND revisit_hours IS NOT NULL) AS doubt,
       (SELECT min(l.doubted_since) FROM links l
        WHERE l.site_id = sites.id AND l.doubt IS NOT NULL AND revisit_hours IS NOT NULL) AS doubted_since,
       to_seek, sought, answers_any,
       (SELECT count(*) FROM links l
        WHERE l.site_id = sites.id AND l.doubt IS NOT NULL AND revisit_hours IS NOT NULL) AS doubted_pages,
       source
FROM sites LEFT JOIN decisions ON site_id = id;

-- Step: stated licences
ALTER TABLE sites ADD licence text;  -- as its template states it, for the pages that declare none
CREATE INDEX sites_licensed ON sites (id) WHERE licence IS NOT NULL;
CREATE TRIGGER licensed AFTER UPDATE OF licence ON sites FOR EACH ROW
    WHEN (OLD.licence IS DISTINCT FROM NEW.licence) EXECUTE FUNCTION note_site_change();

CREATE OR REPLACE VIEW open_page_pairs AS
SELECT pp.id AS page_pair_id, pair, retired, pp.score AS page_score, sentences, src_id, tgt_id, pp.site_id,
       a.url COLLATE "C" AS src_url, b.url COLLATE "C" AS tgt_url, name AS site, a.title AS src_title,
       b.title AS tgt_title, greatest(a.crawled_at, b.crawled_at) AS crawled_at,
       array_to_string(pp.evidence, ', ') AS evidence, coalesce(a.licence, sites.licence) AS src_licence,
       coalesce(b.licence, sites.licence) AS tgt_licence,
       coalesce(a.script, b.script) AS script, a.script AS src_script, b.script AS tgt_script,
       a.variant AS src_variant, b.variant AS tgt_variant, sites.machine_translated IS NOT NULL AS machine_translated
FROM page_pairs pp JOIN sites ON sites.id = pp.site_id
JOIN open_pages a ON a.id = src_id JOIN open_pages b ON b.id = tgt_id;
