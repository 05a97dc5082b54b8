"""Stand-ins for the past games of Polymarket, Kalshi, ESPN and nflverse, with the real ones' traps.

async with PastServices(week_of_games()) as server:
    point_at(monkeypatch, server)
"""

import json
from datetime import UTC, datetime
from pathlib import Path
from tempfile import TemporaryDirectory

import duckdb
import pandas as pd
from aiohttp import web

from tests.servers.base import Server
from tests.servers.past_games import HOUR_S, MINUTE_S, PLAYS_A_PERIOD, RULES

PAGE = 3
SAMPLE_OFFSET_S = 17  # Polymarket's samples are off the minute
KALSHI_WINNERS = {"atp": "KXATPMATCH"}


def iso(at_s):
    return datetime.fromtimestamp(at_s, UTC).strftime("%Y-%m-%dT%H:%M:%SZ")


def seconds(text):
    return datetime.fromisoformat(text).timestamp()


def clock(shown_s):
    return f"{shown_s // 60}:{shown_s % 60:02}"


def bid_of(match, selection, at_s):
    """Every book is a cent wide."""
    return min(int(100 * match.chance(selection, at_s)), 99) / 100


def page(items, cursor):
    first = int(cursor or 0)
    return items[first : first + PAGE], str(first + PAGE) if items[first + PAGE :] else None


def cloudflare_block():
    return web.Response(status=429, text="error code: 1015", headers={"Retry-After": "0"})


def too_many_requests():
    return web.json_response({"error": {"code": "too_many_requests"}}, status=429)


class PastServices(Server):
    def __init__(self, matches, clock=None):
        super().__init__(clock)
        self.matches = matches
        self.season_began = datetime(2025, 10, 1, tzinfo=UTC)  # earlier games are in another Polymarket series
        self.cutoff = datetime(2026, 4, 10, tzinfo=UTC)  # Kalshi's earlier markets are in its archive
        self.stated_cutoff = None
        self.clob_has_minutes, self.bucket_s = True, 60
        self.fee_changes, self.fee_multiplier = [], 1
        self.espn_edit = lambda summary: summary
        self.damage = lambda path, reply: json.dumps(reply).encode()

    def environment(self):
        hosts = {f"POLYMARKET_{name.upper()}": name for name in ("gamma", "clob", "data")}
        hosts |= {name.upper(): name for name in ("kalshi", "espn", "nflverse")}
        return {f"INPLAY_{name}_URL": f"{self.url}/{path}" for name, path in hosts.items()}

    def routes(self):
        replies = {
            "/gamma/sports": self.sports,
            "/gamma/events/keyset": self.gamma_events,
            "/clob/prices-history": self.clob_history,
            "/data/v2/prices-history": self.buckets,
            "/kalshi/historical/cutoff": lambda _: {
                "market_settled_ts": (self.stated_cutoff or self.cutoff).isoformat()
            },
            "/kalshi/events": self.kalshi_events,
            "/kalshi/markets": self.kalshi_markets,
            "/kalshi/historical/markets": self.kalshi_markets,
            "/kalshi/series/fee_changes": lambda _: {"series_fee_change_arr": self.fee_changes},
            "/kalshi/series/{series}": lambda _: {"series": {"fee_multiplier": self.fee_multiplier}},
            "/kalshi/series/{series}/markets/{ticker}/candlesticks": self.candles,
            "/kalshi/historical/markets/{ticker}/candlesticks": self.candles,
            "/kalshi/live_data/milestone/{id}/game_stats": self.game_stats,
            "/espn/{sport}/{league}/scoreboard": self.scoreboard,
            "/espn/{sport}/{league}/summary": self.summary,
        }

        def as_json(reply):
            async def handle(request):
                return web.Response(body=self.damage(request.path, reply(request)), content_type="application/json")

            return handle

        files = [web.get("/nflverse/pbp/{name}", self.release), web.get("/assets/{name}", self.season_file)]
        return [web.get(path, as_json(reply)) for path, reply in replies.items()] + files

    def match(self, name):
        return next(match for match in self.matches if match.id == name)

    # Polymarket

    def sports(self, request):
        orderings = {league: "home" if league in ("epl", "atp") else "away" for league in RULES}
        return [
            {"sport": league, "series": str(100 + n), "tags": f"1,{200 + n},100639", "ordering": orderings[league]}
            for n, league in enumerate(RULES)
        ]

    def gamma_events(self, request):
        query = request.query
        league = list(RULES)[int(query.get("series_id") or query["tag_id"]) % 100]
        events = [
            gamma_event(match)
            for match in self.matches
            if match.league == league
            and seconds(query["start_time_min"]) <= match.start_s <= seconds(query["start_time_max"])
            and match.settled == (query["closed"] == "true")
            and ("tag_id" in query or match.start >= self.season_began)
        ]
        shown, cursor = page(events, query.get("after_cursor"))
        return {"events": shown} | ({"next_cursor": cursor} if cursor else {})

    def midpoints(self, token, first_s, last_s):
        name, _, selection = token.partition("x")
        match = self.match(name)
        times = range(first_s - first_s % MINUTE_S + SAMPLE_OFFSET_S, min(last_s, match.close_s), MINUTE_S)
        return [(at_s, round(bid_of(match, selection, at_s) + 0.005, 3)) for at_s in times], match.paid(selection)

    def clob_history(self, request):
        query = request.query
        if "interval" in query or not self.clob_has_minutes:
            return {"history": []}
        points, _ = self.midpoints(query["market"], int(query["startTs"]), int(query["endTs"]))
        return {"history": [{"t": at_s, "p": price} for at_s, price in points]}

    def buckets(self, request):
        """A bucket is stamped with its start, and the series ends with the payout, clamped into the window."""
        query, end_s = request.query, int(request.query["end"])
        if int(query.get("bucket_seconds", self.bucket_s)) < self.bucket_s:
            return {"data": [], "pagination": {"has_more": False, "next_cursor": None}}
        points, paid = self.midpoints(query["token_id"], int(query["start"]), end_s)
        data = [{"timestamp": t - t % 60, "price": p, "resolution_seconds": self.bucket_s} for t, p in points]
        data.append({"timestamp": end_s, "price": paid, "resolution_seconds": 0})
        first = int(query.get("cursor", 0))
        return {
            "data": data[first:][:100],
            "pagination": {"next_cursor": str(first + 100) if data[first + 100 :] else None},
        }

    # Kalshi

    def archived(self, match):
        return match.close_s < self.cutoff.timestamp()

    def kalshi_events(self, request):
        query = request.query
        found = [
            (ticker, match)
            for match in sorted(self.matches, key=lambda match: -match.start_s)
            for ticker in kalshi_markets(match)
            if ticker.startswith(query["series_ticker"] + "-") and match.settled
            if match.close_s >= int(query["min_close_ts"])
        ]
        shown, cursor = page(found, query.get("cursor"))
        milestones = [milestone(match) for _, match in shown if query.get("with_milestones")]
        return {"events": [{"event_ticker": one} for one, _ in shown], "milestones": milestones, "cursor": cursor or ""}

    def kalshi_markets(self, request):
        tier = [match for match in self.matches if self.archived(match) == ("historical" in request.path)]
        markets = [
            one for match in tier for one in kalshi_markets(match).get(request.query["event_ticker"], {}).values()
        ]
        return {"markets": markets, "cursor": ""}

    def candles(self, request):
        ticker, first_s, last_s = (
            request.match_info["ticker"],
            int(request.query["start_ts"]),
            int(request.query["end_ts"]),
        )
        match, selection = next(
            (match, selection)
            for match in self.matches
            for markets in kalshi_markets(match).values()
            for selection, market in markets.items()
            if market["ticker"] == ticker
        )
        if self.archived(match) != ("historical" in request.path):
            raise web.HTTPNotFound
        if last_s - first_s > 5000 * MINUTE_S:
            raise web.HTTPBadRequest
        ending = "" if self.archived(match) else "_dollars"

        def side(end_s, cents):
            prices = {
                "open": bid_of(match, selection, end_s - 60),
                "close": bid_of(match, selection, end_s),
                "high": 0.99,
            }
            return {name + ending: f"{price + cents / 100:.4f}" for name, price in prices.items()}

        ends = range(first_s + -first_s % 60, min(last_s, match.close_s) + 1, 60)
        candles = [{"end_period_ts": end_s, "yes_bid": side(end_s, 0), "yes_ask": side(end_s, 1)} for end_s in ends]
        return {"ticker": ticker, "candlesticks": candles}

    def game_stats(self, request):
        match = self.match(request.match_info["id"])
        if match.league != "nba":
            return {"pbp": {}}
        periods = {}
        for at_s, period, played_s, home, away in reversed(match.moments):
            play = {"wall_clock": at_s, "clock": clock(720 - played_s), "home_points": home, "away_points": away}
            periods.setdefault(period, []).append(play)
        return {"pbp": {"periods": [{"period_number": number, "events": plays} for number, plays in periods.items()]}}

    # ESPN

    def scoreboard(self, request):
        league = {"eng.1": "epl"}.get(request.match_info["league"], request.match_info["league"])
        day = [m for m in self.matches if m.league == league and f"{m.day:%Y%m%d}" == request.query["dates"]]
        return {"events": [{"id": m.id, "date": iso(m.start_s), "competitions": [competition(m)]} for m in day]}

    def summary(self, request):
        return self.espn_edit(espn_summary(self.match(request.query["event"])))

    # nflverse

    async def release(self, request):
        raise web.HTTPFound(f"/assets/{request.match_info['name']}")

    async def season_file(self, request):
        rows = [row for match in self.matches if match.league == "nfl" for row in nflverse_rows(match)]
        return web.Response(body=parquet(rows))


def gamma_event(match):
    """In the form of 2025, with no teams, and with today's prices, which are the payouts."""
    soccer, home_first = match.league == "epl", match.league in ("epl", "atp")
    sides = ("home", "away") if home_first else ("away", "home")
    teams = [getattr(match, side) for side in sides]
    names = [team.name if home_first else team.nickname for team in teams]
    slug, title = f"{match.league}-{teams[0].code}-{teams[1].code}-{match.day}".lower(), " vs. ".join(names)

    def market(selection, kind, outcomes, **fields):
        paid = match.paid(selection) if match.settled else 0.999
        listed = {"outcomes": outcomes, "outcomePrices": [str(paid), str(1 - paid)]}
        listed["clobTokenIds"] = [f"{match.id}x{selection}", "0"]
        ending = {"closed": True, "closedTime": iso(match.close_s)} if match.settled else {"closed": False}
        given = {
            "slug": f"{slug}-{selection}",
            "sportsMarketType": kind,
            "secondsDelay": 3,
            "volumeNum": 5e6,
            **ending,
            **match.fees,
        }
        return {name: json.dumps(value) for name, value in listed.items()} | given | fields

    if soccer:
        results = {"home": names[0], "draw": f"Draw ({title})", "away": names[1]}
        markets = [market(side, "moneyline", ["Yes", "No"], groupItemTitle=name) for side, name in results.items()]
    else:
        markets = [market(sides[0], "moneyline", names)]
    if match.league != "atp":
        markets.append(market("over", "totals", ["Over", "Under"], line=RULES[match.league].total))
    score = {} if match.league == "atp" else {"score": "-".join(str(getattr(match.end, side)) for side in sides)}
    times = {"startTime": iso(match.start_s), "finishedTimestamp": iso(match.start_s + 16 * HOUR_S)}
    return {"slug": slug, "title": title, "closed": match.settled, "ended": True, "markets": markets, **times, **score}


def kalshi_markets(match):
    """By event, and then by selection."""
    stem, suffix = f"KX{match.league.upper()}", f"{match.start:%y%b%d%H%M}{match.away.code}{match.home.code}".upper()
    winner, total = f"{KALSHI_WINNERS.get(match.league, stem + 'GAME')}-{suffix}", f"{stem}TOTAL-{suffix}"

    def market(ticker, selection, **fields):
        paid = match.paid(selection)
        result = {"result": {1: "yes", 0: "no"}.get(paid, "scalar"), "settlement_value_dollars": f"{paid:.4f}"}
        return (
            {"ticker": ticker, "status": "finalized", "close_time": iso(match.close_s), "volume_fp": "9.00"}
            | result
            | fields
        )

    strike = "tennis_competitor" if match.league == "atp" else "some_team"
    markets = {
        side: market(f"{winner}-{team.code}", side, yes_sub_title=team.city, custom_strike={strike: team.code})
        for side, team in (("home", match.home), ("away", match.away))
    }
    if match.league == "epl":
        markets["draw"] = market(f"{winner}-TIE", "draw", yes_sub_title="Tie")
    over = market(f"{total}-1", "over", strike_type="greater", floor_strike=RULES[match.league].total)
    return {winner: markets} if match.league == "atp" else {winner: markets, total: {"over": over}}


def milestone(match):
    sides = {"home_team_id": match.home.code, "away_team_id": match.away.code}
    tickers = list(kalshi_markets(match))
    return {"id": match.id, "start_date": iso(match.start_s), "related_event_tickers": tickers, "details": sides}


def competition(match):
    competitors = [
        {
            "homeAway": side,
            "score": str(getattr(match.end, side)),
            "team": {
                "id": team.code,
                "displayName": team.name,
                "shortDisplayName": team.nickname,
                "location": team.city,
                "abbreviation": team.code,
            },
        }
        for side, team in (("home", match.home), ("away", match.away))
    ]
    status = {"period": match.end.period, "type": {"name": "STATUS_FINAL", "state": "post", "completed": True}}
    return {"competitors": competitors, "status": status}


def espn_summary(match):
    rules, plays, before = RULES[match.league], [], match.moments[0]
    for number, moment in enumerate(match.moments):
        step = number % (PLAYS_A_PERIOD + 1)
        shown_s = moment.played_s if match.league in ("nhl", "epl") else rules.period_s - moment.played_s
        play = {
            "wallclock": iso(moment.at_s),
            "period": {"number": moment.period},
            "clock": {"displayValue": clock(shown_s)},
        }
        if match.league == "epl":
            scorer = match.home if moment.home > before.home else match.away if moment.away > before.away else None
            marks = {0: ("kickoff", "start-2nd-half"), PLAYS_A_PERIOD: ("halftime", "end-regular-time")}
            kind = marks[step][moment.period - 1] if step in marks else "goal" if scorer else "substitution"
            play |= {"type": {"type": kind}, "scoringPlay": bool(scorer), "team": {"id": (scorer or match.home).code}}
        else:
            play |= {"homeScore": moment.home, "awayScore": moment.away}
        if match.league == "mlb":
            play["period"]["type"] = "Top" if step < 7 else "Bottom"
            play |= {"type": {"type": "play-result"}, "outs": step % 7 // 2, "onSecond": {"athlete": {"id": "1"}}}
        if match.league == "nfl":
            play["end"] = {"down": 2, "distance": 7, "yardsToEndzone": 61, "team": {"id": match.away.code}}
        plays.append(play)
        before = moment
    log = {"epl": {"keyEvents": plays}, "nfl": {"drives": {"previous": [{"plays": plays[:9]}, {"plays": plays[9:]}]}}}
    live_line = {"provider": {"id": "59"}, "homeTeamOdds": {"moneyLine": -5000}, "awayTeamOdds": {"moneyLine": 1500}}
    return {"header": {"competitions": [competition(match)]}, "pickcenter": [live_line]} | log.get(
        match.league, {"plays": plays}
    )


def nflverse_rows(match):
    game = {"game_id": match.id, "home_team": match.home.code, "away_team": match.away.code}
    game |= {"home_score": match.end.home, "away_score": match.end.away, "replay_or_challenge": 0.0}
    for at_s, period, played_s, home, away in match.moments:
        clocks = {"time_of_day": iso(at_s), "qtr": float(period), "quarter_seconds_remaining": 900.0 - played_s}
        ball = {"posteam": match.away.code, "down": 2.0, "ydstogo": 7.0, "yardline_100": 61.0}
        yield game | clocks | ball | {"posteam_score_post": float(away), "defteam_score_post": float(home)}


def parquet(rows):
    with TemporaryDirectory() as folder, duckdb.connect() as database:
        database.from_df(pd.DataFrame(rows)).write_parquet(f"{folder}/season.parquet")
        return Path(folder, "season.parquet").read_bytes()
