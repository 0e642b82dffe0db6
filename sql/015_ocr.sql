-- Step: scans
ALTER TABLE pages ADD scans integer;
COMMENT ON COLUMN pages.scans IS 'Of a PDF, how many of its pages wait for OCR. NULL for anything else.';
CREATE INDEX pages_pdfs ON pages (site_id) WHERE scans IS NOT NULL;

-- Step: the origins of sentences
ALTER TABLE sentence_sources ADD ocr text NOT NULL DEFAULT '', ADD src_page integer, ADD tgt_page integer;
COMMENT ON COLUMN sentence_sources.ocr IS 'sure or doubtful, if OCR read a side. A doubtful source is kept like a weak one.';
COMMENT ON COLUMN sentence_sources.src_page IS 'In a PDF, the page that its paragraph begins on, from 1.';
CREATE INDEX sentence_sources_doubtful ON sentence_sources (sentence_id) WHERE ocr = 'doubtful';
DROP TRIGGER changed ON sentence_sources;
CREATE TRIGGER changed BEFORE UPDATE OF score, retired, src, tgt, ocr ON sentence_sources
    FOR EACH ROW EXECUTE FUNCTION note_source_change();

CREATE OR REPLACE VIEW all_sources AS
SELECT s.sentence_id AS id, coalesce(new.src, s.src, p.src) AS src, coalesce(new.tgt, s.tgt, p.tgt) AS tgt, s.score,
       src_url, tgt_url, site, crawled_at, evidence, src_licence, tgt_licence, script, p.added_round,
       machine_translated, r.correct, s.page_pair_id, s.pair, s.position, src_variant, tgt_variant,
       coalesce(new.src, new.tgt) IS NOT NULL AS corrected,
       (r.correct OR coalesce(new.src, new.tgt) IS NOT NULL) IS FALSE AS wrong, e.rejected IS TRUE AS rejected,
       e.editor, coalesce(s.src, p.src) AS mined_src, coalesce(s.tgt, p.tgt) AS mined_tgt,
       coalesce(e.revision, 0) AS revision, src_script, tgt_script, s.ocr, s.src_page, s.tgt_page
FROM sentence_sources s
JOIN sentence_pairs p ON (p.id, p.pair) = (s.sentence_id, s.pair)
JOIN open_page_pairs pp ON pp.page_pair_id = s.page_pair_id
LEFT JOIN marks_now r ON (r.sentence_id, r.pair) = (s.sentence_id, s.pair)
LEFT JOIN edits_now e ON (e.sentence_id, e.pair) = (s.sentence_id, s.pair),
LATERAL (SELECT coalesce(e.src ->> src_script, e.src ->> '') AS src,
                coalesce(e.tgt ->> tgt_script, e.tgt ->> '') AS tgt) new
WHERE NOT s.retired;

CREATE OR REPLACE VIEW scored_sources AS
SELECT id, src, tgt, score, src_url, tgt_url, site, crawled_at, evidence, src_licence, tgt_licence, script, added_round,
       machine_translated, correct, page_pair_id, pair, position, src_variant, tgt_variant, corrected, wrong,
       ocr, src_page, tgt_page
FROM all_sources WHERE NOT rejected;

CREATE OR REPLACE VIEW pair_sources AS
SELECT * FROM scored_sources WHERE score >= (SELECT min_score FROM home) AND ocr <> 'doubtful';

CREATE OR REPLACE VIEW corpus AS
SELECT DISTINCT ON (id, pair) id, src, tgt, score, src_url, tgt_url, site, crawled_at, evidence, src_licence,
       tgt_licence, script, added_round, pair, position, src_variant, tgt_variant, corrected, ocr, src_page, tgt_page
FROM pair_sources WHERE NOT machine_translated AND NOT wrong
ORDER BY id, pair, corrected DESC, score DESC, src_url, tgt_url;
