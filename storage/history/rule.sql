WITH manifests AS MATERIALIZED (FROM stored.manifests),
files AS MATERIALIZED (
    SELECT filename[:-len('run.json') - 1] || segment.file AS path, segment.file, rank, live
    FROM (SELECT filename, rank, live, unnest(segments) AS segment FROM manifests)
    WHERE stored.made(coalesce(segment.since_us, 0)) AND stored.made(segment.until_us) IS NOT TRUE),
covers AS MATERIALIZED (
    SELECT rank, live, game, series, epoch_us(min(first)) AS first,
        if(live, any_value(latest_us), epoch_us(max(last))) AS last
    FROM $covers JOIN manifests USING (rank, live)
    GROUP BY rank, live, game, series),
-- Each pair of runs that hold one series, or one game, at the same time. Two recorders get a message a moment apart.
clashes AS MATERIALIZED (
    SELECT lost.rank, won.rank AS winner, game, series, lost.live AS both_live, won.live,
        won.first - if(lost.live, 250000, 0) AS first, won.last + if(lost.live, 250000, 0) AS last,
        lost.first AS lost_first, lost.last AS lost_last
    FROM covers lost JOIN covers won USING (game, series)
    WHERE won.rank < lost.rank AND won.first <= lost.last AND lost.first <= won.last),
priced AS (
    SELECT rank, game, min(first) AS first, max(last) AS last, list(series) AS series
    FROM covers SEMI JOIN clashes USING (game) WHERE series <> '' GROUP BY ALL),
shared AS (
    SELECT rank, winner, game, min(first) AS first, max(last) AS last,
        min(lost_first) < min(first) AS starts_later, max(lost_last) > max(last) AS ends_sooner
    FROM clashes WHERE series <> '' GROUP BY ALL),
-- What was worked out from a game's prices gives way to a live run, or to a replay of some of the same prices.
-- It gives way whole, except for an end at which it has prices that the winner lacks.
superseded AS (
    SELECT c.rank, c.winner, c.game, c.series, c.both_live,
        CASE WHEN c.live OR lost.first IS NULL THEN c.first WHEN starts_later THEN shared.first
            WHEN lost.first < c.first THEN c.first ELSE least(c.first, lost_first) END AS first,
        CASE WHEN c.live OR lost.last IS NULL THEN c.last WHEN ends_sooner THEN shared.last
            WHEN lost.last > c.last THEN c.last ELSE greatest(c.last, lost_last) END AS last,
        list_filter(coalesce(lost.series, []), lambda one: list_contains(won.series, one) IS NOT TRUE) AS others
    FROM clashes c
    LEFT JOIN shared ON (shared.rank, shared.winner, shared.game) = (c.rank, c.winner, c.game)
    LEFT JOIN priced lost ON lost.rank = c.rank AND lost.game = c.game
    LEFT JOIN priced won ON won.rank = c.winner AND won.game = c.game
    WHERE c.series = '' AND (c.live OR shared.game IS NOT NULL OR lost.game IS NULL)
    UNION ALL BY NAME
    SELECT rank, winner, game, series, both_live, first, last FROM clashes WHERE series <> ''),
-- A second recorder shows through wherever the first was cut off.
hidden AS (
    SELECT s.rank, game, series, others, greatest(first, heard[1] - 250000) AS first, least(last, heard[2] + 250000) AS last
    FROM superseded s
    LEFT JOIN (SELECT rank, unnest(heard_us) AS heard FROM manifests) h ON h.rank = winner AND both_live
    WHERE NOT (both_live AND game = ''))
