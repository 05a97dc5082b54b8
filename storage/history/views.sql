-- The tables of inplay's history, as DuckDB views that keep up with new rows. inplay rewrites this file.
-- Open it with `duckdb -init views.sql`, with `.read views.sql`, or by executing its text from any client.

SET GLOBAL TimeZone = 'UTC';
-- Lets DuckDB leave replaced segments unopened, so that compaction may delete them during a query.
SET GLOBAL dynamic_or_filter_threshold = 256;

CREATE SCHEMA IF NOT EXISTS stored;

-- Whether a change was made before this query began. A stamp far ahead comes from another clock, and counts as made.
CREATE OR REPLACE MACRO stored.made(us) AS us NOT BETWEEN epoch_us(now()) + 1 AND epoch_us(now()) + $grace_us;

CREATE OR REPLACE MACRO stored.series(venue, market, selection, line, period, three_way) AS concat(
    venue, '|', market, '|', selection, '|', printf('%.3f', line + 0.0), '|', period, '|', if(three_way, '3', ''));

-- Whether a signal or a bet is on one of the `others`: the series that its run has and the winning run lacks.
CREATE OR REPLACE MACRO stored.spared(others, venue, market, selection, line, three_way) AS
    list_contains(others, stored.series(venue, market, selection, line, 'full', three_way));

-- Where runs hold the same thing, the lowest rank is shown: live runs, earliest first; then finished replays, latest
-- first; then unfinished replays, latest first.
CREATE OR REPLACE VIEW stored.manifests $AS
SELECT *, row_number() OVER (ORDER BY NOT live, if(live, started_us, NULL), stored.made(finished_us) IS NOT TRUE, run DESC)
    AS rank
FROM (SELECT filename, unnest(from_json(content, '{"format": "INT", "run": "VARCHAR", "live": "BOOLEAN",
    "started_us": "BIGINT", "finished_us": "BIGINT", "fingerprint": "VARCHAR", "latest_us": "BIGINT",
    "heard_us": [["BIGINT"]], "segments": [{"file": "VARCHAR", "since_us": "BIGINT", "until_us": "BIGINT"}]}'))
    FROM read_text($manifests)
    WHERE if(json_valid(content), true, error(filename || ': damaged; move its folder out of the history')))
WHERE if(format > $format, error(filename || ': written in a newer format; upgrade inplay'), true);

CREATE OR REPLACE VIEW runs $AS
SELECT run, live, to_timestamp(started_us / 1e6) AS started, finished_us IS NOT NULL AS finished,
    nullif(fingerprint, '') AS fingerprint
FROM stored.manifests;

CREATE OR REPLACE VIEW quotes $AS
$rule
SELECT $quotes_columns FROM (
    -- Naming a series is slow, so it is done only in runs with something to hide.
    SELECT *, if(rank IN (SELECT rank FROM hidden), stored.series(venue, market, selection, line, period, three_way), '')
        AS series
    FROM $quotes) r
ANTI JOIN hidden h ON h.rank = r.rank AND h.game = r.game AND epoch_us(ts) BETWEEN h.first AND h.last
    AND h.series = r.series AND h.series <> '';

CREATE OR REPLACE VIEW estimates $AS
$rule
SELECT $estimates_columns FROM $estimates r
ANTI JOIN hidden h ON h.rank = r.rank AND h.game = r.game AND h.series = '' AND epoch_us(ts) BETWEEN h.first AND h.last;

-- Replays of different markets with one file of game state give the same states.
CREATE OR REPLACE VIEW states $AS
$rule
SELECT $states_columns FROM $states r
ANTI JOIN hidden h ON h.rank = r.rank AND h.game = r.game AND h.series = '' AND epoch_us(ts) BETWEEN h.first AND h.last
QUALIFY r.rank = min(r.rank) OVER (PARTITION BY $states_columns)
ORDER BY ts, position;

CREATE OR REPLACE VIEW signals $AS
$rule
SELECT $signals_columns FROM $signals r
ANTI JOIN hidden h ON h.rank = r.rank AND h.game = r.game AND h.series = '' AND epoch_us(ts) BETWEEN h.first AND h.last
    AND NOT stored.spared(others, venue, market, selection, line, three_way);

CREATE OR REPLACE VIEW feeds $AS
$rule
SELECT $feeds_columns FROM $feeds r
ANTI JOIN hidden h ON h.rank = r.rank AND h.game = '' AND epoch_us(ts) BETWEEN h.first AND h.last;

-- A live run may settle a bet that an earlier one placed. A bet that the user entered is never hidden.
CREATE OR REPLACE VIEW stored.bets $AS
$rule,
marked AS (
    SELECT *, ground = $user OR NOT EXISTS (
        FROM hidden h WHERE h.rank = r.rank AND h.game = r.game AND h.series = ''
            AND epoch_us(ts) BETWEEN h.first AND h.last
            AND NOT stored.spared(others, venue, market, selection, line, three_way)
    ) AS shown
    FROM $bets r)
FROM (SELECT $bets_columns, live FROM marked WHERE shown OR live
WINDOW one_bet AS (PARTITION BY bet, if(ground = $user, NULL, ts), game)
QUALIFY bool_or(shown) OVER one_bet AND row_number() OVER (one_bet ORDER BY NOT live, updated DESC, rank, position DESC) = 1)
WHERE result <> $deleted ORDER BY ts, bet;

CREATE OR REPLACE VIEW bets $AS SELECT * EXCLUDE live FROM stored.bets;

-- Each run's last word on a game, and then the latest value that any run has for each column. An id that comes back
-- with other teams, or long after its game was under way, is another game unless it has the same start.
CREATE OR REPLACE VIEW stored.games $AS
$rule,
latest AS (
    SELECT r.*, min(ts) OVER one_run AS first_ts FROM $games r
    ANTI JOIN hidden h ON h.rank = r.rank AND h.game = r.game AND h.series = '' AND epoch_us(ts) BETWEEN h.first AND h.last
    WINDOW one_run AS (PARTITION BY r.game, r.rank)
    QUALIFY row_number() OVER (one_run ORDER BY position DESC) = 1),
compared AS (
    SELECT *, (start = lag(start) OVER by_time) IS NOT TRUE AND first_ts > lag(ts) OVER by_time AND (
        home <> lag(home) OVER by_time OR away <> lag(away) OVER by_time
        OR lag(status) OVER by_time <> 'pre' AND first_ts > lag(ts) OVER by_time + INTERVAL 12 HOUR) AS another
    FROM latest WINDOW by_time AS (PARTITION BY game ORDER BY ts, rank DESC)),
numbered AS (
    SELECT *, count(*) FILTER (another) OVER (PARTITION BY game ORDER BY ts, rank DESC) AS outing FROM compared)
SELECT game, arg_max(COLUMNS(* EXCLUDE (game, fault, first_ts, outing)), (ts, -rank)),
    arg_max_null(fault, (ts, -rank)) AS fault, min(first_ts) AS first_ts, outing
FROM numbered GROUP BY game, outing;

CREATE OR REPLACE VIEW games $AS SELECT $games_columns FROM stored.games ORDER BY ts, game;

-- Each use of an id that names several games: a name of its own, and the time that belongs to it.
CREATE OR REPLACE VIEW stored.reused $AS
SELECT game, game || '#' || (outing + 1) AS name, if(outing = 0, '-infinity', first_ts) AS since,
    lead(first_ts, 1, 'infinity') OVER (PARTITION BY game ORDER BY outing) AS until
FROM stored.games QUALIFY count(*) OVER (PARTITION BY game) > 1;

-- A table's rows with those names in place of reused ids, so that joining and grouping on `game` is safe.
CREATE OR REPLACE MACRO apart(table_name) AS TABLE
SELECT r.* REPLACE (coalesce(u.name, r.game) AS game)
FROM query_table(table_name) r LEFT JOIN stored.reused u ON u.game = r.game AND r.ts >= u.since AND r.ts < u.until;

CREATE OR REPLACE VIEW parameters $AS
$rule
SELECT DISTINCT run, $parameters_columns FROM $parameters JOIN manifests USING (rank);

$others

CREATE OR REPLACE VIEW results $AS $results;

CREATE OR REPLACE VIEW player_box $AS $player_box;
