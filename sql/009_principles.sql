-- A page keeps its last good version; one gate decides what may leave; what was given out is remembered; people's work
-- is appended; and a bug is recorded under its page or site. docs/architecture.md explains each.

-- Step: a clock for each page
ALTER TABLE links
    -- What its answers have been since `doubted_since`, at each of `misses` visits, without being believed yet.
    ADD doubt         text CHECK (doubt IN ('changed', 'opted out', 'missing', 'redirects', 'moved')),
    ADD doubted_since timestamptz;
UPDATE links SET etag = NULL, last_modified = NULL, due_at = least(due_at, now()), retry = false WHERE doubted;
UPDATE links SET doubt = 'missing', doubted_since = crawled_at WHERE state = 'failed' AND misses > 0 AND NOT sitemap;
DROP INDEX links_troubled;
ALTER TABLE links DROP doubted;
CREATE INDEX links_troubled ON links (site_id) WHERE failures > 0 OR retry OR doubt IS NOT NULL;

-- A page's newest version, while it has not replaced the stored one. The blobs are as in page_bodies.
CREATE TABLE page_versions (
    id       bigint PRIMARY KEY,  -- the page's
    site_id  integer NOT NULL,
    page     json NOT NULL,       -- what would be its row of `pages`
    language text,                -- a quick guess
    headers  text NOT NULL,
    raw      bytea NOT NULL,
    content  bytea NOT NULL,
    earlier  bytea,               -- the content of the version before it, if that was not believed either
    judged   boolean NOT NULL DEFAULT false,
    own      boolean NOT NULL DEFAULT false  -- it has new text that other pages don't
);
CREATE INDEX ON page_versions (site_id);
ALTER TABLE page_versions ALTER raw SET STORAGE EXTERNAL, ALTER content SET STORAGE EXTERNAL;
-- The alignment of such versions. Its sentence pairs are mined besides those of `alignment`.
ALTER TABLE page_pairs ADD additions bytea;

ALTER TABLE pages
    ADD hidden   boolean NOT NULL DEFAULT false,  -- by an opt-out that is not believed yet: its own, or its successor's
    ADD was_open boolean NOT NULL DEFAULT true,   -- some answer of it has not opted out
    ADD moved_to bigint;                          -- the link that it redirects to
UPDATE pages p SET moved_to = redirect_to FROM links l WHERE l.id = p.id AND state = 'redirected' AND vanished;
CREATE INDEX pages_moved ON pages (moved_to) WHERE moved_to IS NOT NULL;
CREATE INDEX pages_hidden ON pages (site_id) WHERE hidden;

-- All schemes and ports of a host, with www and without, are one server.
CREATE FUNCTION server_of(url text) RETURNS text LANGUAGE sql IMMUTABLE
RETURN regexp_replace(split_part(url, '/', 3), '^www\.|:\d+$', '', 'g');
ALTER TABLE hosts
    ADD moved_to          text,         -- the server that its front page is believed to have moved to
    ADD robots_missing_at timestamptz,  -- since when the file, which opts out, has answered 404
    ADD tdmrep_missing_at timestamptz;
UPDATE hosts SET moved_to = server_of(new.url) FROM links old JOIN links new ON new.id = old.redirect_to
WHERE old.url = origin || '/' AND old.state = 'redirected' AND old.revisit_hours >= 720
  AND server_of(new.url) <> server_of(origin);
CREATE INDEX ON hosts (server_of(origin));
CREATE INDEX hosts_moved ON hosts (site_id) WHERE moved_to IS NOT NULL;

UPDATE sites SET moved_to = NULL WHERE doubt = 'moved';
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
        WHERE l.site_id = sites.id AND l.doubt IS NOT NULL AND revisit_hours IS NOT NULL) AS doubted_pages
FROM sites LEFT JOIN decisions ON site_id = id;
ALTER TABLE sites DROP doubt, DROP doubted_since;

-- A wall that was stored as a page may have left its validators, and then only a full answer brings the text back.
UPDATE links l SET etag = NULL, last_modified = NULL, due_at = least(due_at, now())
WHERE state = 'fetched' AND id IN (
    SELECT unnest(ARRAY[src_id, tgt_id]) FROM page_pairs WHERE retired
    EXCEPT SELECT unnest(ARRAY[src_id, tgt_id]) FROM page_pairs WHERE NOT retired);

ALTER TABLE rounds ADD first boolean NOT NULL DEFAULT false;  -- of a run, or of a chain of the DAG's runs
UPDATE rounds SET first = true WHERE id = (
    SELECT min(id) FROM rounds WHERE started_at > (SELECT max(started_at) - interval '12 hours' FROM rounds));

-- Step: bugs
CREATE TABLE bugs (
    site_id     integer NOT NULL,
    page_id     bigint NOT NULL,  -- 0: it cost the whole site
    url         text,
    stage       text NOT NULL,
    error       text NOT NULL,    -- its type, and where in bicrawl it arose. Its message could quote a page
    happened_at timestamptz NOT NULL DEFAULT now(),
    PRIMARY KEY (site_id, page_id)
);
COMMENT ON TABLE bugs IS 'Unexpected errors. Each cost one page or site, which the next run tries again.';
CREATE VIEW status_of_bugs AS SELECT name AS site, url, stage, error FROM bugs JOIN sites ON id = site_id;
COMMENT ON VIEW status_of_bugs IS 'For `bicrawl status`: the unexpected errors. Its columns may change.';
GRANT SELECT ON status_of_bugs TO PUBLIC;

-- Step: edits and marks
-- Rows are only added. One that is taken back stays, and says by whom.
ALTER TABLE edits
    DROP CONSTRAINT edits_pkey, DROP CONSTRAINT edits_check,
    ADD id         integer GENERATED BY DEFAULT AS IDENTITY PRIMARY KEY,
    ADD seen_src   text,  -- the mined text that the editor saw
    ADD seen_tgt   text,
    ADD tgt_script text,
    ADD undone_at  timestamptz,
    ADD undone_by  text;
UPDATE edits e SET seen_src = p.src, seen_tgt = p.tgt FROM sentence_pairs p WHERE (p.id, p.pair) = (sentence_id, e.pair);
UPDATE edits e SET script = NULL, tgt_script = script WHERE EXISTS (
    SELECT FROM sentence_sources s JOIN page_pairs pp ON pp.id = page_pair_id JOIN pages a ON a.id = src_id
    WHERE (s.sentence_id, s.pair) = (e.sentence_id, e.pair) AND a.script IS NULL);
CREATE INDEX ON edits (sentence_id, pair);
COMMENT ON COLUMN edits.script IS 'Of the first side''s page. A correction of a side holds for the pages in that script.';

ALTER TABLE reviews
    DROP CONSTRAINT reviews_pkey,
    ADD id        integer GENERATED BY DEFAULT AS IDENTITY PRIMARY KEY,
    ADD undone_at timestamptz;
CREATE INDEX ON reviews (sentence_id, pair);

CREATE VIEW edits_now AS
SELECT sentence_id, pair, bool_or(rejected AND undone_at IS NULL) AS rejected,
       -- By script. Of two corrections in one script, the later holds.
       jsonb_object_agg(coalesce(script, ''), src ORDER BY id) FILTER (WHERE NOT rejected AND undone_at IS NULL) AS src,
       jsonb_object_agg(coalesce(tgt_script, ''), tgt ORDER BY id) FILTER (WHERE NOT rejected AND undone_at IS NULL)
           AS tgt,
       (array_agg(coalesce(undone_by, editor) ORDER BY undone_at IS NULL DESC, id DESC))[1] AS editor,
       count(*) + count(undone_at) AS revision, max(edited_at) FILTER (WHERE undone_at IS NULL) AS edited_at
FROM edits GROUP BY 1, 2;
COMMENT ON VIEW edits_now IS 'What the edits of each sentence pair add up to. Its columns may change.';

CREATE VIEW marks_now AS
SELECT sentence_id, pair, bool_and(correct) AS correct, min(reviewed_at) AS reviewed_at
FROM reviews WHERE undone_at IS NULL GROUP BY 1, 2;
COMMENT ON VIEW marks_now IS 'Whether all who marked a sentence pair found it right. Its columns may change.';

-- A deleted pair's text could be read from its edits, or pieced together from the index.
CREATE OR REPLACE FUNCTION erase_traces() RETURNS trigger LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
BEGIN
    IF EXISTS (TABLE erased_pairs) THEN
        DELETE FROM edits e USING erased_pairs p WHERE (sentence_id, e.pair) = (p.id, p.pair) AND NOT rejected;
        UPDATE edits e SET seen_src = NULL, seen_tgt = NULL FROM erased_pairs p
        WHERE (sentence_id, e.pair) = (p.id, p.pair);
        PERFORM pg_advisory_xact_lock(hashtextextended('bicrawl search', 0));
        WITH stale AS (
            UPDATE search_segments SET indexed = false WHERE id IN (
                SELECT segment FROM (SELECT id AS segment, unnest(ids) AS id FROM search_segments WHERE indexed) _
                WHERE id IN (SELECT id FROM erased_pairs))
            RETURNING id)
        DELETE FROM search_blocks WHERE segment_id IN (TABLE stale);
    END IF;
    RETURN NULL;
END $$;

-- Step: the gate
-- Every export, view, search and download reads text through these views, and no other place decides what may leave.
CREATE VIEW open_pages AS
SELECT * FROM pages
WHERE NOT opted_out AND NOT hidden AND site_id NOT IN (SELECT site_id FROM decisions WHERE decision = 'forget');
COMMENT ON VIEW open_pages IS 'The pages whose text may leave the home. Its columns may change.';

CREATE VIEW open_page_pairs AS
SELECT pp.id AS page_pair_id, pair, retired, pp.score AS page_score, sentences, src_id, tgt_id, pp.site_id,
       a.url COLLATE "C" AS src_url, b.url COLLATE "C" AS tgt_url, name AS site, a.title AS src_title,
       b.title AS tgt_title, greatest(a.crawled_at, b.crawled_at) AS crawled_at,
       array_to_string(pp.evidence, ', ') AS evidence, a.licence AS src_licence, b.licence AS tgt_licence,
       coalesce(a.script, b.script) AS script, a.script AS src_script, b.script AS tgt_script,
       a.variant AS src_variant, b.variant AS tgt_variant, sites.machine_translated IS NOT NULL AS machine_translated
FROM page_pairs pp JOIN sites ON sites.id = pp.site_id
JOIN open_pages a ON a.id = src_id JOIN open_pages b ON b.id = tgt_id;
COMMENT ON VIEW open_page_pairs IS 'The live and retired page pairs whose text may leave. Its columns may change.';

CREATE OR REPLACE VIEW all_sources AS
SELECT s.sentence_id AS id, coalesce(new.src, s.src, p.src) AS src, coalesce(new.tgt, s.tgt, p.tgt) AS tgt, s.score,
       src_url, tgt_url, site, crawled_at, evidence, src_licence, tgt_licence, script, p.added_round,
       machine_translated, r.correct, s.page_pair_id, s.pair, s.position, src_variant, tgt_variant,
       coalesce(new.src, new.tgt) IS NOT NULL AS corrected,
       (r.correct OR coalesce(new.src, new.tgt) IS NOT NULL) IS FALSE AS wrong, e.rejected IS TRUE AS rejected,
       e.editor, coalesce(s.src, p.src) AS mined_src, coalesce(s.tgt, p.tgt) AS mined_tgt,
       coalesce(e.revision, 0) AS revision, src_script, tgt_script
FROM sentence_sources s
JOIN sentence_pairs p ON (p.id, p.pair) = (s.sentence_id, s.pair)
JOIN open_page_pairs pp ON pp.page_pair_id = s.page_pair_id
LEFT JOIN marks_now r ON (r.sentence_id, r.pair) = (s.sentence_id, s.pair)
LEFT JOIN edits_now e ON (e.sentence_id, e.pair) = (s.sentence_id, s.pair),
LATERAL (SELECT coalesce(e.src ->> src_script, e.src ->> '') AS src,
                coalesce(e.tgt ->> tgt_script, e.tgt ->> '') AS tgt) new
WHERE NOT s.retired;

CREATE OR REPLACE VIEW corpus AS
SELECT DISTINCT ON (id, pair) id, src, tgt, score, src_url, tgt_url, site, crawled_at, evidence, src_licence,
       tgt_licence, script, added_round, pair, position, src_variant, tgt_variant, corrected
FROM pair_sources WHERE NOT machine_translated AND NOT wrong
ORDER BY id, pair, corrected DESC, score DESC, src_url, tgt_url;

-- What was withdrawn from a page whose sentence pairs were then erased, since its twin opted out.
CREATE TABLE withdrawn_remains (
    page_id bigint NOT NULL,
    site_id integer NOT NULL,
    text    text NOT NULL
);

-- The mined text that people have rejected or corrected away, with each page that has given it. That page may be open
-- while its twin is not.
CREATE VIEW withdrawn_texts AS
SELECT side.page_id, side.text, page_pair_id
FROM edits_now e JOIN sentence_sources s USING (sentence_id, pair)
JOIN sentence_pairs p ON (p.id, p.pair) = (sentence_id, s.pair)
JOIN page_pairs pp ON pp.id = page_pair_id JOIN pages a ON a.id = src_id JOIN pages b ON b.id = tgt_id,
LATERAL (VALUES (src_id, coalesce(s.src, p.src), e.src, a.script),
                (tgt_id, coalesce(s.tgt, p.tgt), e.tgt, b.script)) side(page_id, text, new, script)
-- A page that is no longer usable has no script, so a correction in any holds for it.
WHERE rejected OR EXISTS (
    SELECT FROM jsonb_each_text(side.new) WHERE value IS NOT NULL AND key IN ('', coalesce(side.script, key)))
UNION ALL SELECT page_id, text, NULL FROM withdrawn_remains;
COMMENT ON VIEW withdrawn_texts IS 'Text that no export of whole pages may hold. Its columns may change.';

CREATE FUNCTION note_page_change() RETURNS trigger LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
BEGIN
    UPDATE sentence_sources SET changed_at = now()
    WHERE page_pair_id = ANY(ARRAY(SELECT id FROM page_pairs WHERE NEW.id IN (src_id, tgt_id))) AND NOT retired;
    RETURN NULL;
END $$;
CREATE TRIGGER changed AFTER UPDATE OF hidden, licence ON pages FOR EACH ROW
    WHEN ((OLD.hidden, OLD.licence) IS DISTINCT FROM (NEW.hidden, NEW.licence)) EXECUTE FUNCTION note_page_change();

-- Step: status
CREATE VIEW status_of_links AS
SELECT id AS site_id, ARRAY(SELECT pair FROM verdicts v WHERE v.site_id = s.id AND passed) AS pairs,
       (SELECT count(*) FROM links WHERE site_id = s.id AND due_at <= now())
       + (SELECT count(*) FROM links WHERE site_id = s.id AND retry AND due_at > now())
       + CASE WHEN s.id IN (SELECT site_id FROM decisions WHERE decision = 'crawl'
                              AND decided_at >= (SELECT max(started_at) FROM rounds WHERE closed_at IS NOT NULL))
              THEN (SELECT count(*) FROM links WHERE site_id = s.id AND state = 'new' AND NOT retry AND due_at > now())
              ELSE 0 END AS due
FROM site_records s WHERE (passed OR decision = 'crawl') AND NOT banned;
COMMENT ON VIEW status_of_links IS
    'For each site that is crawled in full, the links that a run would take now. Its columns may change.';
GRANT SELECT ON status_of_links TO PUBLIC;

CREATE OR REPLACE VIEW status_of_home AS
WITH held AS (SELECT name FROM unnest('{run,home,up}'::text[]) name WHERE EXISTS (
    SELECT FROM pg_locks JOIN pg_database d ON d.oid = database AND datname = current_database()
    WHERE locktype = 'advisory' AND (classid::bigint << 32 | objid::bigint) = hashtextextended('bicrawl ' || name, 0)))
SELECT now(), pg_database_size(current_database()) AS database_bytes, asked.*,
       latest.id AS round, latest.started_at AS round_started_at, latest.closed_at AS round_closed_at,
       (SELECT max(closed_at) FROM rounds) AS last_closed_at,
       ARRAY(SELECT name FROM sites WHERE needs_rendering AND same_as IS NULL
               AND id NOT IN (SELECT site_id FROM decisions WHERE banned) ORDER BY distance, name) AS needs_rendering,
       EXISTS (SELECT FROM held WHERE name <> 'up') AS running,
       (SELECT coalesce(sum(due), 0)::bigint FROM status_of_links) AS links_due,
       (SELECT fault FROM deployment, held WHERE name = 'up') AS settings_fault
-- A site that has never given a page may be long dead, and says nothing about this machine's network.
FROM (SELECT count(*) AS asked_sites,
             count(*) FILTER (WHERE down OR id IN (SELECT site_id FROM verdicts WHERE verdict = 'unreachable'))
                 AS unreachable_sites
      FROM site_records s WHERE (distance = 0 OR passed) AND same_as IS NULL
        AND crawled_at > (SELECT max(crawled_at) - interval '20 hours' FROM sites)
        AND EXISTS (SELECT FROM pages WHERE site_id = s.id)) asked
LEFT JOIN (SELECT * FROM rounds ORDER BY id DESC LIMIT 1) latest ON true;

CREATE OR REPLACE VIEW status_of_pairs AS
SELECT pair, coalesce(pairs, 0) AS pairs, coalesce(added_last_day, 0) AS added_last_day,
       coalesce(machine_translated_pairs, 0) AS machine_translated_pairs, people.*,
       (SELECT count(DISTINCT sentence_id) FROM sentence_sources s, home
        WHERE s.pair = l.pair AND NOT retired AND score >= min_score
          AND page_pair_id = ANY(ARRAY(SELECT pp.id FROM pages JOIN page_pairs pp ON pages.id IN (src_id, tgt_id)
                                       WHERE hidden))
          AND NOT EXISTS (SELECT FROM pair_sources o WHERE (o.id, o.pair) = (s.sentence_id, s.pair) OFFSET 0)) AS hidden
FROM language_pairs l
LEFT JOIN (SELECT pair, sum(n)::bigint AS pairs,
                  sum(n) FILTER (WHERE started_at > now() - interval '1 day')::bigint AS added_last_day,
                  sum(n) FILTER (WHERE machine_translated IS NOT NULL)::bigint AS machine_translated_pairs
           FROM (SELECT *, added - retired - forgotten AS n FROM site_rounds) _
           JOIN rounds ON rounds.id = round LEFT JOIN sites ON sites.id = site_id GROUP BY 1) totals USING (pair),
LATERAL (SELECT count(*) FILTER (WHERE NOT correct AND rejected IS NOT TRUE AND e.src IS NULL) AS marked_wrong,
                count(*) FILTER (WHERE rejected) AS rejected,
                count(*) FILTER (WHERE NOT rejected AND e.src IS NOT NULL) AS corrected
         FROM marks_now FULL JOIN edits_now e USING (sentence_id, pair) JOIN sentence_pairs p USING (pair)
         WHERE p.id = sentence_id AND pair = l.pair AND retired_round IS NULL) people
ORDER BY position;

-- Pairs are handed out for review from the highest id down. This is the highest that no one has marked or edited, or
-- has been shown within `turn`, among those that the corpus had after a round. For a reviewer (`but_for`), a pair
-- whose marks and edits were all taken back is open again.
CREATE FUNCTION next_in_sample(of_pair text, after_round integer, turn interval, but_for text) RETURNS bigint
LANGUAGE sql STABLE SECURITY DEFINER SET search_path = bicrawl, pg_temp AS $$
    SELECT id FROM sentence_pairs p
    WHERE pair = of_pair AND retired_round IS NULL AND added_round <= after_round
      AND id NOT IN (SELECT sentence_id FROM reviews WHERE pair = of_pair AND (undone_at IS NULL OR but_for IS NULL)
                     UNION ALL SELECT sentence_id FROM edits
                     WHERE pair = of_pair AND (undone_at IS NULL OR but_for IS NULL)
                     UNION ALL SELECT sentence_id FROM review_turns
                     WHERE pair = of_pair AND reviewer IS DISTINCT FROM but_for AND taken_at > now() - turn)
      AND (SELECT bool_or(NOT machine_translated) FROM pair_sources s WHERE (s.id, s.pair) = (p.id, p.pair))
    ORDER BY id DESC LIMIT 1
$$;

-- The marks above `unmarked` are a uniform sample of the corpus as it stood after `round`.
CREATE OR REPLACE VIEW status_of_marks AS
WITH m AS (SELECT sentence_id AS id, pair, correct,
                  (SELECT coalesce(max(id), 0) FROM rounds WHERE closed_at <= reviewed_at) AS round FROM marks_now),
     reach AS MATERIALIZED (SELECT *, next_in_sample(pair, round, '1000 years', NULL) AS unmarked
                            FROM (SELECT DISTINCT pair, round FROM m) _)
SELECT m.pair, id, correct, score, least(added_round, round) AS added_round, round,
       1 - least(1, coalesce(added_later / nullif(size, 0), 0))::float AS covers, unmarked
FROM m JOIN reach USING (pair, round)
JOIN LATERAL (SELECT max(score) AS score, min(added_round) AS added_round FROM all_sources s
              WHERE (s.id, s.pair) = (m.id, m.pair) AND NOT machine_translated) best
       ON score >= (SELECT min_score FROM home)
LEFT JOIN (SELECT pair, round, sum(added) OVER (PARTITION BY pair ORDER BY round DESC) - added AS added_later,
                  first_value(pairs) OVER (PARTITION BY pair ORDER BY round DESC) AS size
           FROM growth_by_round) growth USING (pair, round);

-- Step: what cursors have given
ALTER TABLE export_cursors DROP CONSTRAINT export_cursors_pkey, ADD id integer GENERATED BY DEFAULT AS IDENTITY PRIMARY KEY,
    ADD UNIQUE (name, pair);
-- The rows of a cursor's copy, in parts by their ids. A hash of 0 says that the copy may have the row in any form.
CREATE TABLE given_rows (
    cursor_id integer NOT NULL REFERENCES export_cursors ON DELETE CASCADE,
    part      smallint NOT NULL,
    ids       bigint[] NOT NULL,
    hashes    bigint[] NOT NULL,
    PRIMARY KEY (cursor_id, part)
);
ALTER TABLE given_rows ALTER ids SET STORAGE EXTERNAL, ALTER hashes SET STORAGE EXTERNAL;
INSERT INTO export_cursors (name, pair, round_id, options)
SELECT '(delta)', pair, delivered_round, '' FROM deployment, language_pairs WHERE delivered_round > 0;
ALTER TABLE deployment DROP delivered_round;
-- Nobody knows what the older cursors' copies hold, so their next export tells of every pair once.
INSERT INTO given_rows
SELECT c.id, known.id >> 52, array_agg(known.id), array_agg(0::bigint)
FROM export_cursors c JOIN (SELECT id, pair FROM sentence_pairs UNION SELECT id, pair FROM forgotten_pairs) known
     ON known.pair = c.pair OR c.pair NOT IN (SELECT pair FROM language_pairs)
        AND split_part(known.pair, '-', 1) = split_part(c.pair, '-', 1)
GROUP BY 1, 2;

-- Step: splits
-- They hold for all of a home's language pairs. Each page that was given out has a row, and so has each sentence.
CREATE TEMPORARY TABLE placed ON COMMIT DROP AS
SELECT id, unit, min(split) AS split FROM (
    SELECT id, unit, split FROM splits WHERE unit = 'site'
    UNION ALL SELECT unnest(ARRAY[src_id, tgt_id]), 'page', split
    FROM split_members m JOIN splits s ON (s.pair, s.id) = (m.pair, unit_id) JOIN page_pairs pp ON pp.id = page_pair_id) _
GROUP BY 1, 2;
ALTER TABLE language_pairs ADD split_by text CHECK (split_by IN ('site', 'page'));
UPDATE language_pairs l SET split_by = (SELECT unit FROM splits WHERE pair = l.pair LIMIT 1);
DROP TABLE split_members;
DELETE FROM splits;
ALTER TABLE splits DROP CONSTRAINT splits_pkey, DROP pair, ADD PRIMARY KEY (id);
INSERT INTO splits TABLE placed;
DELETE FROM split_sentences a USING split_sentences b WHERE a.key = b.key AND (a.split, a.pair) < (b.split, b.pair);
ALTER TABLE split_sentences DROP CONSTRAINT split_sentences_pkey, DROP pair, ADD PRIMARY KEY (key);

-- Step: what is left to mend
-- The steps of an upgrade that SQL can't take. Whatever next opens the home takes them: see rounds/upgrade.py.
CREATE TABLE upgrade_steps (name text PRIMARY KEY);
INSERT INTO upgrade_steps SELECT 'filler' WHERE EXISTS (TABLE patterns_due);
INSERT INTO upgrade_steps SELECT 'opt-outs' WHERE EXISTS (TABLE pages);
INSERT INTO upgrade_steps SELECT 'splits' WHERE EXISTS (TABLE splits);
DROP TABLE patterns_due;
GRANT SELECT ON upgrade_steps TO PUBLIC;
