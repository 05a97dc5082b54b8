-- The tables of inplay's history, as DuckDB views that keep up with new rows. inplay rewrites this file.
-- Open it with `duckdb -init views.sql`, with `.read views.sql`, or by executing its text from any client.

SET GLOBAL TimeZone = 'UTC';
-- Lets DuckDB leave replaced segments unopened, so that they may be deleted during a query.
SET GLOBAL dynamic_or_filter_threshold = 256;

CREATE SCHEMA IF NOT EXISTS stored;

-- Whether a change was made before this query began. A stamp far ahead comes from another clock, and counts as made.
CREATE OR REPLACE MACRO stored.made(us) AS us NOT BETWEEN epoch_us(now()) + 1 AND epoch_us(now()) + $grace_us;

-- Each folder that counts, with its segments: those that the catalogue lists, and those of runs that are going on.
CREATE OR REPLACE VIEW stored.folders WITH (defer_binding) AS
WITH catalogue AS MATERIALIZED (
    FROM (SELECT unnest(from_json(content, '{"format": "INT", "swept_us": "BIGINT", "gone": ["VARCHAR"], "folders": [{
        "name": "VARCHAR", "live": "BOOLEAN", "since_us": "BIGINT", "until_us": "BIGINT", "files": [{"file": "VARCHAR"}]}]}'))
        FROM (SELECT any_value(content) AS content FROM read_text($catalogue) WHERE json_valid(content)))
    WHERE CASE WHEN format IS NULL THEN error($catalogue || ': missing or damaged; run `inplay doctor`')
        WHEN format > $format THEN error('the history is in a newer format; upgrade inplay')
        WHEN NOT stored.made(swept_us) THEN error('a run was replaced as this query began; run it again') ELSE true END),
taken_in AS MATERIALIZED (
    FROM (SELECT unnest(folders, max_depth := 2) FROM catalogue) WHERE stored.made(coalesce(since_us, 0))),
going_on AS (
    SELECT unnest(from_json(content, '{"runs": [{"run": "VARCHAR", "live": "BOOLEAN"}],
        "segments": [{"file": "VARCHAR", "held": "BOOLEAN", "since_us": "BIGINT", "until_us": "BIGINT"}]}'))
    FROM read_text($open_manifests) WHERE json_valid(content))
SELECT name, live, true AS ended, list_transform(files, lambda one: one.file) AS files
FROM taken_in WHERE stored.made(until_us) IS NOT TRUE
UNION ALL
SELECT runs[1].run AS name, runs[1].live, false, [one.file FOR one IN segments
    IF one.held IS NOT TRUE AND stored.made(one.since_us) AND stored.made(one.until_us) IS NOT TRUE]
FROM going_on WHERE name NOT IN (SELECT name FROM taken_in UNION ALL SELECT unnest(gone) FROM catalogue);

-- One table's segments. A missing one stops the query, unless the variable `left_out` lists it.
CREATE OR REPLACE MACRO stored.files(table_name, pattern) AS TABLE
SELECT path, run, live FROM (
    SELECT $runs_folder || name || $separator || one.file AS path, name AS run, live
    FROM (SELECT name, live, {file: unnest(files)} AS one FROM stored.folders)
    WHERE starts_with(one.file, table_name || '.')) wanted
LEFT JOIN glob(pattern) found ON found.file = wanted.path
WHERE CASE WHEN list_contains(getvariable('left_out'), path) THEN false WHEN found.file IS NOT NULL THEN true
    ELSE error(path || ': missing or damaged; run `inplay doctor`') END;

$tables

CREATE OR REPLACE VIEW runs $AS
SELECT run, live, to_timestamp(started_us / 1e6) AS started, finished IS TRUE AS finished, fingerprint
FROM (SELECT unnest(from_json(content, '{"runs": [{"run": "VARCHAR", "live": "BOOLEAN", "started_us": "BIGINT",
        "finished": "BOOLEAN", "fingerprint": "VARCHAR"}]}').runs, max_depth := 2)
    FROM read_text([$manifests, $open_manifests])
    SEMI JOIN stored.folders ON filename = $runs_folder || name || $separator || if(ended, 'run.json', 'open.json')
    WHERE json_valid(content));

CREATE OR REPLACE VIEW parameters $AS
SELECT DISTINCT run, $parameters_columns FROM $parameters_rows SEMI JOIN runs USING (run);

-- Each run's last word on a game, and of those the latest value that any has for each column.
CREATE OR REPLACE VIEW games $AS
WITH last_words AS (
    SELECT $games_columns, (ts, live, run) AS said FROM $games_rows
    QUALIFY row_number() OVER (PARTITION BY game, run ORDER BY ts DESC, file DESC, place DESC) = 1)
SELECT $games_columns FROM (
    SELECT game, arg_max(COLUMNS(* EXCLUDE (game, fault, generated, said)), said), arg_max_null(fault, said) AS fault,
        bool_or(generated OR league IS NOT DISTINCT FROM 'generated') AS generated -- format 1 had only the league
    FROM last_words GROUP BY game)
ORDER BY ts, game;

-- Each bet as last known. A later live run may settle it, and the user may change a real one.
CREATE OR REPLACE VIEW stored.latest_bets WITH (defer_binding) AS
FROM (FROM $bets_rows QUALIFY row_number() OVER (
    PARTITION BY game, bet, if(ground = $user, NULL, ts)
    ORDER BY live DESC, revision DESC, updated DESC, run DESC, file DESC, place DESC) = 1)
WHERE result <> $deleted;

CREATE OR REPLACE VIEW bets $AS SELECT $bets_columns FROM stored.latest_bets ORDER BY ts, bet;

CREATE OR REPLACE VIEW results $AS $results;

CREATE OR REPLACE VIEW player_box $AS $player_box;
