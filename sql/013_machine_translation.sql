-- Machine translation is judged by page. A site is flagged only for what shows in all its pages together.

-- Step: machine translation by page
ALTER TABLE pages ADD plug_in text;  -- one that may serve a person's translation or a machine's
UPDATE pages SET plug_in = machine_translated, machine_translated = NULL
WHERE machine_translated IN ('TranslatePress', 'WPML', 'Localize', 'Bablic', 'Transifex Live', 'WOVN', 'Langify', 'LangShop');
-- These run in the visitor's browser. The makers that also serve pages stay flagged until `remine` reads them again.
UPDATE pages SET machine_translated = NULL
WHERE machine_translated IN ('Google Translate', 'Microsoft Translator', 'translate.js');
UPDATE sites SET machine_translated = NULL WHERE machine_translated !~ '\d';  -- the name of a mark, and no count
CREATE INDEX pages_by_machine ON pages (site_id) WHERE machine_translated IS NOT NULL;
CREATE TRIGGER translator_changed AFTER UPDATE OF machine_translated ON pages FOR EACH ROW
    WHEN ((OLD.machine_translated IS NULL) <> (NEW.machine_translated IS NULL)) EXECUTE FUNCTION note_page_change();

CREATE OR REPLACE VIEW open_page_pairs AS
SELECT pp.id AS page_pair_id, pair, retired, pp.score AS page_score, sentences, src_id, tgt_id, pp.site_id,
       a.url COLLATE "C" AS src_url, b.url COLLATE "C" AS tgt_url, name AS site, a.title AS src_title,
       b.title AS tgt_title, greatest(a.crawled_at, b.crawled_at) AS crawled_at,
       array_to_string(pp.evidence, ', ') AS evidence, coalesce(a.licence, sites.licence) AS src_licence,
       coalesce(b.licence, sites.licence) AS tgt_licence,
       coalesce(a.script, b.script) AS script, a.script AS src_script, b.script AS tgt_script,
       -- A page that holds both languages has the variant of only one.
       CASE WHEN src_id <> tgt_id OR a.language = split_part(pair, '-', 1) THEN a.variant END AS src_variant,
       CASE WHEN src_id <> tgt_id OR a.language <> split_part(pair, '-', 1) THEN b.variant END AS tgt_variant,
       -- Column by column, which the planner has statistics for. It would take a coalesce to be all but never NULL.
       (sites.machine_translated IS NOT NULL OR a.machine_translated IS NOT NULL
        OR b.machine_translated IS NOT NULL) AS machine_translated
FROM page_pairs pp JOIN sites ON sites.id = pp.site_id
JOIN open_pages a ON a.id = src_id JOIN open_pages b ON b.id = tgt_id;

CREATE VIEW machine_page_pairs AS
SELECT pp.id FROM sites JOIN page_pairs pp ON site_id = sites.id WHERE machine_translated IS NOT NULL
UNION SELECT pp.id FROM pages JOIN page_pairs pp ON pages.id IN (src_id, tgt_id) WHERE machine_translated IS NOT NULL;
COMMENT ON VIEW machine_page_pairs IS 'The ids that open_page_pairs calls machine_translated, found by index.';

CREATE OR REPLACE VIEW status_of_pairs AS
SELECT pair, coalesce(pairs, 0) AS pairs, coalesce(added_last_day, 0) AS added_last_day,
       (SELECT count(DISTINCT sentence_id) FROM sentence_sources s, home
        WHERE s.pair = l.pair AND NOT retired AND score >= min_score AND page_pair_id = ANY(ARRAY(TABLE machine_page_pairs))
          AND NOT EXISTS (SELECT FROM sentence_sources o
                          WHERE (o.sentence_id, o.pair) = (s.sentence_id, s.pair) AND NOT o.retired
                            AND o.score >= min_score AND o.page_pair_id NOT IN (TABLE machine_page_pairs) OFFSET 0))
           AS machine_translated_pairs, people.*,
       (SELECT count(DISTINCT sentence_id) FROM sentence_sources s, home
        WHERE s.pair = l.pair AND NOT retired AND score >= min_score
          AND page_pair_id = ANY(ARRAY(SELECT pp.id FROM pages JOIN page_pairs pp ON pages.id IN (src_id, tgt_id)
                                       WHERE hidden))
          AND NOT EXISTS (SELECT FROM pair_sources o WHERE (o.id, o.pair) = (s.sentence_id, s.pair) OFFSET 0)) AS hidden
FROM language_pairs l
LEFT JOIN (SELECT pair, sum(n)::bigint AS pairs,
                  sum(n) FILTER (WHERE started_at > now() - interval '1 day')::bigint AS added_last_day
           FROM (SELECT *, added - retired - forgotten AS n FROM site_rounds) _
           JOIN rounds ON rounds.id = round GROUP BY 1) totals USING (pair),
LATERAL (SELECT count(*) FILTER (WHERE NOT correct AND rejected IS NOT TRUE AND e.src IS NULL) AS marked_wrong,
                count(*) FILTER (WHERE rejected) AS rejected,
                count(*) FILTER (WHERE NOT rejected AND e.src IS NOT NULL) AS corrected
         FROM marks_now FULL JOIN edits_now e USING (sentence_id, pair) JOIN sentence_pairs p USING (pair)
         WHERE p.id = sentence_id AND pair = l.pair AND retired_round IS NULL) people
ORDER BY position;
