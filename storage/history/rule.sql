-- Which segments count (`files`), and which of their rows give way to another run's (`hidden`). Times are in microseconds.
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
        won.first - if(lost.live, $slack, 0) AS first, won.last + if(lost.live, $slack, 0) AS last,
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
-- A run shows through a silence of the winner's in which it has rows. No replay shows through a live run's.
stretches AS (SELECT rank, live, heard[1] AS first, heard[2] AS last FROM manifests, unnest(heard_us) AS one(heard)),
silences AS (
    SELECT rank, live, last AS first, lead(first, 1, if(live, $never, NULL)) OVER (PARTITION BY rank ORDER BY first) AS last
    FROM stretches),
rivals AS (SELECT DISTINCT rank, winner FROM superseded),
openings AS (
    SELECT rivals.rank, winner, s.first + if(s.live, $slack, 0) AS first, s.last - if(s.live, $slack, 0) AS last
    FROM rivals JOIN silences s ON s.rank = winner
    JOIN stretches own ON own.rank = rivals.rank AND own.live = s.live AND own.first < s.last AND own.last > s.first
    UNION SELECT rank, winner, $never, $never FROM rivals),
closed AS (
    SELECT rank, winner, lag(last, 1, -$never) OVER (PARTITION BY rank, winner ORDER BY first) AS starts, first AS ends
    FROM openings),
hidden AS (
    SELECT rank, game, series, others, greatest(first, starts) AS first, least(last, ends) AS last
    FROM superseded JOIN closed USING (rank, winner)
    WHERE starts <= last AND first <= ends AND NOT (both_live AND game = ''))
