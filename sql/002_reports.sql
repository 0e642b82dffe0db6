-- The views that users and reports query. docs/reports.md describes them.

CREATE VIEW pair_sources AS
SELECT s.pair_id AS id, coalesce(s.src, p.src) AS src, coalesce(s.tgt, p.tgt) AS tgt, s.score,
       a.url COLLATE "C" AS src_url, b.url COLLATE "C" AS tgt_url, sites.name AS site,
       greatest(a.crawled_at, b.crawled_at) AS crawled_at, array_to_string(pp.evidence, ', ') AS evidence,
       a.licence AS src_licence, b.licence AS tgt_licence, coalesce(a.script, b.script) AS script, p.added_round,
       sites.machine_translated IS NOT NULL AS machine_translated, reviews.correct, s.page_pair_id
FROM sentence_sources s
JOIN sentence_pairs p ON p.id = s.pair_id
JOIN page_pairs pp ON pp.id = s.page_pair_id
JOIN sites ON sites.id = pp.site_id
JOIN pages a ON a.id = pp.src_id
JOIN pages b ON b.id = pp.tgt_id
LEFT JOIN reviews ON reviews.pair_id = s.pair_id
WHERE NOT s.retired;
COMMENT ON VIEW pair_sources IS 'Every place where a current sentence pair is found, with the text as it is spelt there.';

CREATE VIEW corpus AS
SELECT DISTINCT ON (id) id, src, tgt, score, src_url, tgt_url, site, crawled_at, evidence, src_licence, tgt_licence,
       script, added_round
FROM pair_sources
WHERE NOT machine_translated AND NOT EXISTS (SELECT FROM reviews r WHERE r.pair_id = id AND NOT r.correct)
ORDER BY id, score DESC, src_url, tgt_url;
COMMENT ON VIEW corpus IS 'What `bicrawl export sentences` writes: each current pair once, from its best source.';

-- The views below add up stage_counts, so that none of them reads the corpus.
CREATE VIEW site_rounds AS
SELECT round_id AS round, coalesce(s.same_as, site_id) AS site_id,
       CASE stage WHEN 'crawl' THEN count ELSE 0 END AS requests,
       CASE outcome WHEN 'page' THEN count ELSE 0 END AS pages,
       CASE outcome WHEN 'added' THEN count ELSE 0 END AS added,
       CASE outcome WHEN 'retired' THEN count ELSE 0 END AS retired,
       -- A forgotten site's pair that another site also gives is inherited by that one.
       CASE outcome WHEN 'forgotten' THEN count WHEN 'inherited' THEN -count ELSE 0 END AS forgotten
FROM stage_counts LEFT JOIN sites s ON s.id = site_id AND same_as IS NOT NULL
WHERE stage IN ('crawl', 'read', 'forget') OR (stage = 'mine' AND outcome IN ('added', 'retired'));
COMMENT ON VIEW site_rounds IS 'Requests, pages and pairs by round and site. Each has several rows: add them up.';

CREATE VIEW growth_by_round AS
SELECT id AS round, started_at, closed_at, coalesce(requests, 0) AS requests, coalesce(pages, 0) AS pages,
       coalesce(added, 0) AS added, coalesce(retired, 0) AS retired, coalesce(forgotten, 0) AS forgotten,
       coalesce(sum(added - retired - forgotten) OVER (ORDER BY id), 0)::bigint AS pairs
FROM rounds LEFT JOIN (
    SELECT round AS id, sum(requests)::bigint AS requests, sum(pages)::bigint AS pages, sum(added)::bigint AS added,
           sum(retired)::bigint AS retired, sum(forgotten)::bigint AS forgotten
    FROM site_rounds GROUP BY 1) totals USING (id)
ORDER BY id;
COMMENT ON VIEW growth_by_round IS 'What each round fetched, added and removed; pairs is the corpus''s size after it.';

CREATE VIEW growth_by_day AS
SELECT (started_at AT TIME ZONE 'UTC')::date AS day, count(*) AS rounds, sum(requests)::bigint AS requests,
       sum(pages)::bigint AS pages, sum(added)::bigint AS added, sum(retired)::bigint AS retired,
       sum(forgotten)::bigint AS forgotten, (array_agg(pairs ORDER BY round DESC))[1] AS pairs
FROM growth_by_round GROUP BY 1 ORDER BY 1;
COMMENT ON VIEW growth_by_day IS 'growth_by_round, added up by the day (UTC) on which each round started.';

CREATE VIEW site_yield AS
SELECT name AS site, verdict, coalesce(pairs, 0) AS pairs, coalesce(page_pairs, 0) AS page_pairs,
       coalesce(requests, 0) AS requests, round(pairs::numeric / nullif(requests, 0), 2)::float AS pairs_per_request,
       evidence, machine_translated, needs_rendering, distance, found_on, crawled_at
FROM sites
LEFT JOIN (SELECT site_id AS id, sum(added - retired - forgotten)::bigint AS pairs, sum(requests)::bigint AS requests
           FROM site_rounds GROUP BY 1) totals USING (id)
LEFT JOIN (SELECT site_id AS id, count(*) AS page_pairs FROM page_pairs WHERE NOT retired GROUP BY 1) paired USING (id)
WHERE same_as IS NULL
ORDER BY 3 DESC, name;
COMMENT ON VIEW site_yield IS 'Each site''s verdict and yield. A pair counts for the first site that gave it.';

CREATE VIEW site_funnel AS
SELECT site_id, array_position('{filter,extract,put off,prune,crawl,read,detect,blacklist,mine,forget}', stage) AS step,
       stage, outcome,
       outcome IN ('new link', 'new site', 'page', 'not modified', 'redirect', 'sitemap', 'candidates', 'page pairs',
                   'pages in both languages', 'added', 'duplicate', 'inherited') AS kept,
       sum(count)::bigint AS count
FROM stage_counts GROUP BY site_id, stage, outcome;
COMMENT ON VIEW site_funnel IS 'funnel, for each row of sites. site_id 0 stands for no one site.';

CREATE VIEW funnel AS
SELECT step, stage, outcome, kept, sum(count)::bigint AS count
FROM site_funnel GROUP BY 1, 2, 3, 4 ORDER BY step, kept DESC, 5 DESC, outcome;
COMMENT ON VIEW funnel IS 'From links to pairs, over all rounds: what each stage kept, and what it dropped by reason.';

CREATE VIEW link_states AS
SELECT state, reason, count(*) AS links, count(*) FILTER (WHERE due_at <= now()) AS due
FROM links GROUP BY 1, 2 ORDER BY 3 DESC, 1, 2;
COMMENT ON VIEW link_states IS 'The link repository by state and reason, with how many links are due now.';

CREATE VIEW freshness AS
SELECT (ARRAY['over 90 days', '30 to 90 days', '7 to 30 days', '1 to 7 days', 'under a day'])[band + 1] AS age, links, due
FROM (SELECT width_bucket(crawled_at, (SELECT ARRAY[now() - interval '90 days', now() - interval '30 days',
                                                    now() - interval '7 days', now() - interval '1 day'])) AS band,
             count(*) AS links, count(*) FILTER (WHERE due_at <= now()) AS due
      FROM links WHERE state = 'fetched' GROUP BY 1) bands
ORDER BY band DESC;
COMMENT ON VIEW freshness IS 'Fetched links by the time since their last visit, with how many are due now.';

CREATE VIEW blacklisted_sites AS
SELECT name AS site, by_user, added_at, expires_at, b.evidence
FROM blacklist b JOIN sites ON id = site_id ORDER BY added_at DESC, name;
COMMENT ON VIEW blacklisted_sites IS 'The sites that are not crawled, and why. expires_at is NULL for good.';
