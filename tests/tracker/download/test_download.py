"""Downloads from local servers, as a replay then sees them."""

import asyncio
import gzip
import json
import random
import shutil
from collections import Counter
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, date, datetime, timedelta
from itertools import pairwise

import pandas as pd
import pytest
from aiohttp import web

from feeds.live.protocols import Refused
from feeds.past.games import Reason
from models.events import SECOND_NS, ClosingPrices, Damage, GameListed, GameState, MarketListed, Prices
from storage.history import connect
from tests.servers.base import mutations, until
from tests.servers.killing import start_inplay
from tests.servers.past import SAMPLE_OFFSET_S, bid_of, cloudflare_block, too_many_requests
from tests.servers.past_games import TEAMS, Match, week_of_games
from tracker.download import stored_games

ANTS, BEES = TEAMS[:2]
ROUNDS = 12
HISTORY = "/clob/prices-history"


def one_game(league="nba", start=datetime(2026, 4, 7, tzinfo=UTC), **fields):
    return Match(league, start, ANTS, BEES, **fields)


def reasons(tally):
    return {(cause.feed, cause.reason): len(games) for cause, games in tally.omissions.items()}


def quotes(events, selection, venue="polymarket"):
    """By the second."""
    prices = (event for event in events.of(Prices) if event.venue == venue)
    return {one.ts_ns // SECOND_NS: quote for one in prices for quote in one.quotes if quote.selection == selection}


def payouts(events, venue):
    closed = (event for event in events.of(MarketListed) if event.venue == venue and event.status == "closed")
    return {
        selection: paid
        for event in closed
        for selection, paid in event.payouts or [(s, g > 0) for s, g in event.results]
    }


def scores(events):
    """When each score was first shown."""
    first = {}
    for state in events.of(GameState):
        first.setdefault((state.home_score, state.away_score), state.ts_ns // SECOND_NS)
    return first


async def in_a_process(server, *words):
    process = await start_inplay(*words, environment=server.environment())
    out, err = await process.communicate()
    return process.returncode, out.decode(), err.decode()


async def test_a_week_downloads_through_a_kill_and_429s_and_replays_with_its_results(server, data_dir):
    server.matches = week_of_games(a_day=1)
    server.script[HISTORY] += [cloudflare_block()]
    words = ("download", "nba", "--from", "2026-04-06", "--to", "2026-04-12", "--feed", "espn")
    process = await start_inplay(*words, environment=server.environment())
    await until(lambda: len(server.asked("prices-history")) >= 7, every_s=0.002)
    process.kill()
    await process.communicate()
    kept = len(stored_games(data_dir))
    assert 0 < kept < 7

    server.script["/espn/basketball/nba/summary"] += [too_many_requests()]
    status, out, err = await in_a_process(server, *words)
    assert status == 0, err
    assert f"{7 - kept} games downloaded, {kept} already here, 0 skipped; 7 with plays" in out
    assert "1¢ either side" in out and "ESPN's terms" in err and "day 7 of 7" in err
    asked = Counter(str(request.rel_url) for request in server.requests if not request.path.endswith("/sports"))
    assert asked.total() - len(asked) <= 2 + 2  # the 429s, and a request or a day's list that was cut off

    server.requests.clear()
    assert "0 games downloaded, 7 already here" in (await in_a_process(server, *words))[1]
    assert not server.requests

    status, out, err = await in_a_process(server, "replay", data_dir / "downloads", "--jobs", "1", "--format", "json")
    assert (status, len(json.loads(out))) == (0, 7), err
    with connect(data_dir) as history:
        games = history.execute("select home, status, home_score, away_score from games order by start").fetchall()
        won = "select selection from settlements where market = 'moneyline' and result = 'won' order by ts"
        winners = [selection for (selection,) in history.execute(won).fetchall()]
        assert history.execute("select count(distinct game) from evidence").fetchone() == (7,)
    assert winners == ["home" if match.end.home > match.end.away else "away" for match in server.matches]
    assert games == [(match.home.name, "final", match.end.home, match.end.away) for match in server.matches]


@pytest.mark.parametrize("league", ["nba", "nfl", "epl", "nhl", "mlb"])
async def test_both_venues_and_the_plays_are_one_game_with_its_results(server, download, replayed, league):
    match = one_game(league, seed=3)
    server.matches = [match]
    tally = await download("polymarket", "kalshi", "espn")
    assert (tally.stored, tally.with_plays, reasons(tally)) == (1, 1, {})
    events = replayed()
    assert not events.of(Damage)
    assert {(game.home, game.away, game.league) for game in events.of(GameListed)} == {(ANTS.name, BEES.name, league)}
    final = events.of(GameState)[-1]
    assert (final.status, final.home_score, final.away_score) == ("final", match.end.home, match.end.away)
    for venue in ("polymarket", "kalshi"):
        paid = payouts(events, venue)
        assert (paid["home"], paid["away"]) == (match.end.home > match.end.away, match.end.away > match.end.home)
        assert paid["over"] == 1 - paid["under"] == match.paid("over")
    for (home, away), shown_s in scores(events).items():
        if home or away:
            assert shown_s >= 60 + next(one.at_s for one in match.moments if one.home >= home and one.away >= away)


async def test_tennis_has_prices_and_a_result_but_no_plays(server, download, replayed):
    server.matches = [match := one_game("atp", seed=1)]
    tally = await download("polymarket", "espn")
    assert (tally.stored, tally.with_plays, server.asked("scoreboard")) == (1, 0, [])
    events = replayed()
    assert [state.status for state in events.of(GameState)] == ["pre", "live", "final"]
    assert payouts(events, "polymarket")["home"] == (match.end.home > match.end.away)


@pytest.mark.parametrize(("league", "feed"), [("nba", "espn"), ("nba", "kalshi"), ("nfl", "nflverse")])
async def test_a_play_arrives_a_minute_late_unless_told_otherwise(server, download, replayed, league, feed):
    server.matches = [match := one_game(league)]
    await download(feed)
    moment = next(moment for moment in match.moments if moment.home)
    assert scores(replayed())[moment.home, moment.away] == moment.at_s + 60
    assert scores(replayed(score_lag_s=5))[moment.home, moment.away] == moment.at_s + 5


async def test_prices_are_not_carried_to_a_new_score_and_move_before_it_arrives(server, download, replayed):
    server.matches = [match := one_game()]
    await download("espn")
    events = replayed()
    home = quotes(events, "home")
    assert {at_s % 60 for at_s in home} == {SAMPLE_OFFSET_S}
    before, moment = next((a, b) for a, b in pairwise(match.moments) if b.home >= a.home + 5)
    assert home[moment.at_s + SAMPLE_OFFSET_S].back < home[before.at_s + SAMPLE_OFFSET_S].back
    assert scores(events)[moment.home, moment.away] > moment.at_s + SAMPLE_OFFSET_S


async def test_a_midpoint_becomes_an_offer_with_a_half_spread_and_no_size(server, download, replayed):
    server.matches = [match := one_game()]
    at_s = match.start_s + SAMPLE_OFFSET_S
    away, over = (bid_of(match, side, at_s) + 0.005 for side in ("away", "over"))
    await download()
    events = replayed()
    for selection, mid, half in (("away", away, 0.01), ("home", 1 - away, 0.01), ("over", over, 0.03)):
        quote = quotes(events, selection)[at_s]
        assert (1 / quote.lay, 1 / quote.back) == pytest.approx((mid - half, mid + half))
        assert (quote.back_size, quote.lay_size, quote.volume) == (None, None, None)
    assert (await download(half_spread=0.04)).requests == 0
    assert 1 / quotes(replayed(), "away")[at_s].back == pytest.approx(away + 0.04)


@pytest.mark.parametrize("days_later", [pytest.param(0, id="archived"), pytest.param(10, id="recent")])
@pytest.mark.parametrize("stated_year", [2020, 2030])
async def test_kalshi_is_found_in_either_tier_and_a_close_stays_at_its_minutes_end(
    server, download, replayed, days_later, stated_year
):
    server.matches = [match := one_game(start=datetime(2026, 4, 7 + days_later, tzinfo=UTC))]
    server.stated_cutoff = datetime(stated_year, 1, 1, tzinfo=UTC)
    await download("kalshi")
    lays = {at_s: 1 / quote.lay for at_s, quote in quotes(replayed(), "home", "kalshi").items() if quote.lay}
    assert len(lays) > 100
    assert lays == pytest.approx({at_s: bid_of(match, "home", at_s) for at_s in lays})
    assert not server.asked("trades")  # which are no offers


async def test_a_bucket_counts_from_its_end_and_the_payout_is_no_price(server, download, replayed):
    server.matches, server.clob_has_minutes = [match := one_game()], False
    await download()
    asks = {at_s: 1 / quote.back for at_s, quote in quotes(replayed(), "away").items() if quote.back}
    seen_s = SAMPLE_OFFSET_S - 60
    assert len(asks) > 100
    assert asks == pytest.approx({at_s: bid_of(match, "away", at_s + seen_s) + 0.015 for at_s in asks})


async def test_nothing_of_the_result_is_known_before_the_end(server, download, replayed):
    server.matches = [match := one_game()]
    await download()
    events = replayed()
    early = [event for event in events if event.ts_ns <= match.end.at_s * SECOND_NS]
    assert all(
        event.status == "open" and not event.payouts + event.results
        for event in early
        if isinstance(event, MarketListed)
    )
    assert not any(event.home_score or event.status == "final" for event in early if isinstance(event, GameState))
    assert (events.of(GameState)[-1].home_score, events.of(GameState)[-1].away_score) == match.end[-2:]


async def test_a_line_from_during_the_game_is_not_taken_for_the_close(server, download, replayed):
    server.matches = [match := one_game()]
    await download("espn")
    events = replayed()
    assert not events.of(ClosingPrices) and {prices.venue for prices in events.of(Prices)} == {"polymarket"}
    assert min(quotes(events, "home")) < match.start_s - 3000


async def test_prices_run_to_the_close_however_long_the_game(server, download, replayed):
    server.matches = [match := one_game()]
    match.moments[-2:] = [moment._replace(at_s=moment.at_s + 9 * 3600) for moment in match.moments[-2:]]
    await download("polymarket", "kalshi", kinds=("moneyline",))
    events = replayed()
    assert all(max(quotes(events, "home", venue)) > match.end.at_s for venue in ("polymarket", "kalshi"))
    assert not quotes(events, "over")


async def test_a_narrower_download_takes_no_market_away(server, download, replayed):
    server.matches = [one_game()]
    await download(kinds=("moneyline",))
    assert (await download(kinds=("total",))).requests == 1
    assert (await download(kinds=("moneyline",))).unchanged == 1
    events = replayed()
    assert quotes(events, "home") and quotes(events, "over")


@pytest.mark.parametrize("league", ["nfl", "epl"])
async def test_damaged_replies_never_crash_it_or_leave_a_file_that_will_not_play(
    server, download, replayed, data_dir, league
):
    server.matches, rng, stored = [one_game(league, seed=3)], random.Random(1), 0
    sound = server.damage
    server.damage = lambda path, reply: (
        next(mutations(reply, 1, rng.random())) if rng.random() < 0.3 else sound(path, reply)
    )
    for _ in range(ROUNDS):
        shutil.rmtree(data_dir, ignore_errors=True)
        server.clob_has_minutes = rng.random() < 0.7
        with suppress(Refused):
            if (await download("polymarket", "kalshi", "espn")).stored:
                stored += 1
                assert not replayed().of(Damage)
    assert stored


async def test_a_real_kalshi_game_from_its_milestone_to_its_final(server, download, replayed, shared):
    def real(name):
        data = (shared / "past-games/kalshi" / name).read_bytes()
        return json.loads(gzip.decompress(data) if name.endswith(".gz") else data)

    milestone, event = real("nba_atl_orl_milestone.json")["milestone"], "KXNBAGAME-26APR01ATLORL"
    like = real("markets_settled.json.gz")["markets"][0] | {"close_time": "2026-04-02T01:40:00Z"}
    rows = pd.read_csv(shared / "past-games/kalshi/nba_atl_orl_candles.csv.gz", parse_dates=["ts_utc"])
    replies, markets = {}, []
    for code, side, result in (("ORL", "home", "no"), ("ATL", "away", "yes")):
        ticker, team = f"{event}-{code}", {"basketball_team": milestone["details"][f"{side}_team_id"]}
        markets.append(like | {"ticker": ticker, "yes_sub_title": code, "custom_strike": team, "result": result})
        candles = [
            {"end_period_ts": int(row.ts_utc.timestamp())}
            | {"yes_bid": {"close": f"{row.yes_bid_close:.4f}"}, "yes_ask": {"close": f"{row.yes_ask_close:.4f}"}}
            for row in rows[rows.ticker == ticker].itertuples()
        ]
        replies[f"historical/markets/{ticker}/candlesticks"] = {"candlesticks": candles}
    replies["events"] = {"events": [{"event_ticker": event}], "milestones": [milestone]}
    replies["historical/markets"] = {"markets": markets}
    replies[f"live_data/milestone/{milestone['id']}/game_stats"] = real("nba_atl_orl_game_stats.json.gz")
    for path, reply in replies.items():
        server.script[f"/kalshi/{path}"].append(web.json_response(reply))
    server.matches = [one_game(start=datetime(2026, 4, 1, 23, tzinfo=UTC), settled=False)]
    assert (await download("kalshi")).with_plays == 1
    events = replayed()
    assert payouts(events, "kalshi") == {"home": 0, "away": 1}
    assert scores(events)[101, 130] == 1775093554 + 60
    quote = quotes(events, "away", "kalshi")[1775085240]  # 23:14
    assert (1 / quote.lay, 1 / quote.back) == pytest.approx((0.51, 0.52))


async def test_a_tie_pays_a_half(server, download, replayed):
    server.matches = [one_game("nfl", payout=0.5)]
    await download("polymarket", "kalshi", "espn")
    events = replayed()
    assert [payouts(events, venue)[side] for venue in ("polymarket", "kalshi") for side in ("home", "away")] == [
        0.5
    ] * 4


@pytest.mark.parametrize(
    ("day", "fees", "rate"),
    [
        pytest.param(date(2025, 3, 1), {}, 0.0, id="an earlier season, before fees"),
        pytest.param(date(2026, 3, 1), {}, 0.0, id="when only two leagues paid"),
        pytest.param(date(2026, 4, 1), {}, 0.03, id="first rate"),
        pytest.param(date(2026, 11, 1), {}, 0.05, id="second rate"),
        pytest.param(date(2026, 11, 1), {"feesEnabled": True, "feeSchedule": {"rate": 0.03}}, 0.03, id="its own"),
        pytest.param(date(2026, 11, 1), {"feesEnabled": False}, 0.0, id="its own: none"),
    ],
)
async def test_polymarkets_fee_is_that_of_the_day(server, download, replayed, day, fees, rate):
    server.matches = [one_game(start=datetime(day.year, day.month, day.day, tzinfo=UTC), fees=fees)]
    await download()
    assert {(one.terms.fee_rate, one.terms.delay_s) for one in replayed().of(MarketListed)} == {(rate, 3)}


@pytest.mark.parametrize(("changed", "rate"), [((), 0.014), (("05",), 0.07), (("03", "05"), 0.035)])
async def test_kalshis_fee_is_that_of_the_day(server, download, replayed, changed, rate):
    server.matches, server.fee_multiplier = [one_game()], 0.2
    multipliers = {"03": 0.5, "05": 0.2}
    server.fee_changes = [{"scheduled_ts": f"2026-{m}-01T00:00:00Z", "fee_multiplier": multipliers[m]} for m in changed]
    await download("kalshi")
    assert {round(one.terms.fee_rate, 6) for one in replayed().of(MarketListed)} == {rate}


async def test_an_empty_reply_is_counted_and_asked_for_again(server, download, data_dir):
    server.matches = [match := one_game()]
    server.script["/gamma/events/keyset"] += [web.json_response({"events": []}) for _ in range(4)]
    tally = await download()
    assert (tally.stored, tally.empty_days) == (0, {"polymarket": [match.day]})

    server.clob_has_minutes, server.bucket_s = False, 1800
    tally = await download()
    assert (tally.skipped, reasons(tally), stored_games(data_dir)) == (1, {("polymarket", Reason.NO_PRICES): 1}, [])

    server.clob_has_minutes = True
    server.script[f"/kalshi/live_data/milestone/{match.id}/game_stats"] += [web.json_response({"pbp": {}})]
    tally = await download("polymarket", "kalshi")
    assert (tally.stored, tally.with_plays, reasons(tally)) == (1, 0, {("kalshi", Reason.NO_PLAYS): 1})

    tally = await download("polymarket", "kalshi")
    assert (tally.stored, tally.with_plays, tally.requests) == (1, 1, 1)


async def test_one_empty_market_is_asked_for_again_alone(server, download, replayed):
    server.matches, server.bucket_s = [match := one_game()], 300
    points, _ = server.midpoints(f"{match.id}xaway", match.start_s, match.close_s)
    histories = [{"t": at_s, "p": price} for at_s, price in points], []
    server.script[HISTORY] += [web.json_response({"history": history}) for history in histories]
    assert (await download()).missing_contracts == 1
    tally = await download()
    assert (tally.missing_contracts, tally.requests) == (0, 1)
    assert quotes(replayed(), "over")


async def test_an_unsettled_game_waits(server, download):
    server.matches = [match := one_game(settled=False)]
    assert reasons(await download()) == {("polymarket", Reason.UNSETTLED): 1}
    match.settled = True
    assert (await download()).stored == 1


async def test_later_feeds_join_the_stored_game_even_with_the_sides_reversed(server, download, data_dir, replayed):
    server.matches = [match := one_game(seed=2)]
    await download("kalshi")
    (first,) = stored_games(data_dir)
    turned = replace(match, home=BEES, away=ANTS)
    turned.moments = [moment._replace(home=moment.away, away=moment.home) for moment in match.moments]
    server.matches = [turned]
    await download("polymarket", "espn")
    (second,) = stored_games(data_dir)
    assert (second.path, sorted(second.notes.venues)) == (first.path, ["kalshi", "polymarket"])
    events = replayed()
    assert payouts(events, "polymarket") == payouts(events, "kalshi")


async def test_a_game_that_may_be_stored_under_other_names_is_not_stored_twice(server, download, data_dir):
    server.matches = [match := one_game()]
    await download()
    server.matches = [replace(match, away=BEES._replace(code="BRL"))]
    assert reasons(await download("kalshi")) == {("kalshi", Reason.DOUBTFUL_JOIN): 1}
    assert len(stored_games(data_dir)) == 1


async def test_a_doubleheader_is_two_games_each_with_its_own_plays(server, download, data_dir, replayed):
    noon = datetime(2026, 6, 2, 17, tzinfo=UTC)
    server.matches = [one_game("mlb", noon, seed=1), one_game("mlb", noon + timedelta(hours=5), seed=2)]
    assert (await download("kalshi", "espn")).with_plays == 2
    finals = [(state.home_score, state.away_score) for state in replayed().of(GameState) if state.status == "final"]
    assert finals == [match.end[-2:] for match in server.matches]


async def test_plays_with_another_winner_are_refused_and_the_next_feed_is_tried(server, download, data_dir):
    match = one_game()
    server.matches = [replace(match, payout=float(match.end.away > match.end.home))]
    assert reasons(await download("espn")) == {("espn", Reason.WRONG_WINNER): 1}
    server.matches = [one_game(start=match.start + timedelta(days=3))]
    server.espn_edit = lambda summary: summary | {"plays": summary["plays"][:20]}
    assert reasons(await download("espn")) == {("espn", Reason.WRONG_SCORE): 1}
    await download("polymarket", "espn", "kalshi")
    assert [game.notes.plays for game in stored_games(data_dir)] == ["", "kalshi"]


async def test_requests_are_paced_and_slow_down_after_a_429(server, download):
    server.matches = week_of_games(a_day=1)
    server.script["/kalshi/events"] += [too_many_requests(), cloudflare_block(), web.Response(text="<html>")]
    assert (await download("kalshi")).stored == 7
    gaps_s = [(later - earlier) / SECOND_NS for earlier, later in pairwise(server.times_ns)]
    assert min(gaps_s) >= 0.33 and gaps_s[0] >= 0.5 and gaps_s[1] >= 1 and gaps_s[-1] < 0.34
    assert (await download("kalshi")).requests == 0


async def test_a_failing_request_costs_one_game_and_a_failing_service_stops_the_run(server, download, data_dir):
    server.matches = week_of_games(a_day=1)
    server.script[HISTORY] += [web.Response(status=503) for _ in range(4)]
    tally = await download()
    assert (tally.stored, tally.failed, reasons(tally)) == (6, True, {("polymarket", Reason.FAILED): 1})
    server.script[HISTORY] += [web.Response(status=429, headers={"Retry-After": "3600"})]
    with pytest.raises(Refused, match="wait 60 minutes"):
        await download()
    server.script["/espn/basketball/nba/scoreboard"] += [web.Response(status=500) for _ in range(99)]
    with pytest.raises(Refused, match="espn: HTTP 500"):
        await download("espn")
    assert len(stored_games(data_dir)) == 7


async def test_stored_games_are_listed_by_league_and_day_and_deleted_files_come_back(server, download, data_dir):
    server.matches = week_of_games(a_day=1)
    await download()
    chosen = stored_games(data_dir, ["nba", "nfl"], date(2026, 4, 8), date(2026, 4, 9))
    assert [game.day.day for game in chosen] == [8, 9] and not stored_games(data_dir, ["nfl"])
    (chosen[0].path / "polymarket.csv.gz").unlink()
    (chosen[1].path / "scores.csv.gz").unlink()
    tally = await download()
    assert (tally.stored, tally.requests) == (2, 0)
    assert all(len(list(game.path.glob("*.csv.gz"))) == 2 for game in chosen)


async def test_restricted_feeds_are_asked_only_when_named(server, inplay):
    server.matches = [one_game()]
    status, out, err = await asyncio.to_thread(inplay, "download", "nba", "--from", "2026-04-06", "--to", "2026-04-06")
    assert (status, {request.path.split("/")[1] for request in server.requests}) == (0, {"gamma", "clob"}), err
    assert "add --feed espn or --feed kalshi" in out


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("nba --from 2026-04-08 --to 2026-04-06", "--from 2026-04-08 is after --to 2026-04-06"),
        ("nba --from 04/06/2026 --to 2026-04-06", "'04/06/2026' is not a date"),
        ("nba --from 2999-01-01 --to 2999-01-02", "to today"),
        ("nba --from 2026-04-06 --to 2026-04-06 --feed betfair", "no past games come from 'betfair'"),
        ("nba --from 2026-04-06 --to 2026-04-06 --market corners", "unknown market 'corners'"),
        ("nba --from 2026-04-06 --to 2026-04-06 --half-spread nan", "--half-spread is nan"),
        ("kxfoogame --from 2026-04-06 --to 2026-04-06", "use --feed kalshi"),
        ("? --from 2026-04-06 --to 2026-04-06", "unknown league"),
    ],
)
async def test_bad_input_gets_one_line(server, inplay, words, cause):
    status, out, err = await asyncio.to_thread(inplay, "download", *words.split())
    assert (status, out, err.count("\n"), server.requests) == (2, "", 1, [])
    assert cause in err
