"""A stand-in for Polymarket, with the real one's documented and reported quirks. All names and prices are made up."""

import json
from contextlib import suppress
from zlib import crc32

from aiohttp import web

from feeds.live.reading import iso_time
from tests.servers.base import Server

SERIES = {
    "nfl": "101",
    "nba": "102",
    "epl": "103",
    "cfb": "104",
    "mlb": "105",
    "atp": "106",
    "pol": "107",
    "rug": "108",
}
AWAY_FIRST = ("nfl", "nba", "cfb", "mlb")
TAGS = {"epl": "1,100639,100350", "pol": "1,100639,100350"}


def token(slug, outcome=0):
    return f"{crc32(slug.encode())}{outcome}".ljust(77, "7")


def market(slug, kind, outcomes, **fields):
    return {
        "slug": slug,
        "version": "v1",
        "sportsMarketType": kind,
        "outcomes": json.dumps(outcomes),
        "clobTokenIds": json.dumps([token(slug), token(slug, 1)]),
        "positionIds": ["1", "2"],
        "active": True,
        "closed": False,
        "acceptingOrders": True,
        "secondsDelay": 1,
        "feesEnabled": True,
        "feeSchedule": {"rate": 0.03, "exponent": 1, "takerOnly": True},
        **fields,
    }


def event(slug, title, start_ns, markets, game_id, **fields):
    listed = {"startDate": "2020-01-01T00:00:00Z", "startTime": iso_time(start_ns), "closed": False}
    return {"slug": slug, "title": title, "gameId": game_id, "markets": markets, **listed, **fields}


def us_game(start_ns, slug="nba-ant-bee-2027-01-02", game_id=1, away="Ants", home="Bees", **fields):
    """Alton Ants at Brill Bees. The moneyline's book is `token(slug)`, and it is the away side's."""
    markets = [
        market(slug, "moneyline", [away, home]),
        market(f"{slug}-spread", "spreads", [home, away], line=-4.5, question=f"Spread: {home} (-4.5)"),
        market(f"{slug}-total", "totals", ["Over", "Under"], line=220.5),
        market(f"{slug}-1h-total", "first_half_totals", ["Over", "Under"], line=110.5),
    ]
    teams = [
        {"name": f"Alton {away}", "alias": away, "abbreviation": "ant", "ordering": "away"},
        {"name": f"Brill {home}", "alias": home, "abbreviation": "bee", "ordering": "home"},
    ]
    return event(slug, f"{away} vs. {home}", start_ns, markets, game_id, teams=teams, **fields)


def college_game(start_ns, away=("Auburn", "Tigers"), home=("Clemson", "Tigers"), game_id=3, **fields):
    """Here `name` is the mascot, and `alias` the school."""
    slug = f"cfb-{away[0]}-{home[0]}-2027-01-02".lower()
    sides = {"away": away, "home": home}
    teams = [{"name": mascot, "alias": school, "ordering": side} for side, (school, mascot) in sides.items()]
    markets = [market(slug, "moneyline", [away[0], home[0]])]
    return event(slug, f"{away[0]} vs. {home[0]}", start_ns, markets, game_id, teams=teams, **fields)


def with_props(game, count=300):
    """A real game has 150 to 300 markets of about 3.5 KB, nearly all of types that are not read."""
    props = [market(f"{game['slug']}-{n}", "points", ["Yes", "No"], description="x" * 3000) for n in range(count)]
    return game | {"markets": props + game["markets"]}


def resolved(game, *prices):
    """The game, with every market closed at these prices for its two outcomes."""
    paid = {"closed": True, "outcomePrices": json.dumps(list(map(str, prices)))}
    return game | {"closed": True, "markets": [one | paid for one in game["markets"]]}


def soccer_game(start_ns, slug="epl-nor-sou-2027-01-02", game_id=2, home="Northby FC", away="Southam FC", **fields):
    """Three events, the main one last."""
    title, yes = f"{home} vs. {away}", ["Yes", "No"]
    results = {"nor": home, "draw": f"Draw ({title})", "sou": away}
    main = [market(f"{slug}-{code}", "moneyline", yes, groupItemTitle=name) for code, name in results.items()]
    more = [
        market(f"{slug}-spread-away", "spreads", [away, home], line=-1.5),
        market(f"{slug}-total", "totals", ["Over", "Under"], line=2.5),
        market(f"{slug}-corners", "total_corners", ["Over", "Under"], line=9.5),
        market(f"{slug}-btts", "both_teams_to_score", yes),
    ]
    exact = [market(f"{slug}-exact-score-{cell}", "soccer_exact_score", yes) for cell in ("0-0", "2-1", "any-other")]
    return [
        event(f"{slug}-more-markets", f"{title} - More Markets", start_ns, more, None, parentEventId=7),
        event(f"{slug}-exact-score", f"{title} - Exact Score", start_ns, exact, game_id, parentEventId=7),
        event(slug, title, start_ns, main, game_id, **fields),
    ]


def book(asset, bids, asks, size=500):
    """Worst price first, as the exchange sends them."""
    sides = {"bids": sorted(bids), "asks": sorted(asks, reverse=True)}
    levels = {side: [{"price": str(price), "size": str(size)} for price in prices] for side, prices in sides.items()}
    return {"event_type": "book", "asset_id": asset, "timestamp": "1700000000000", **levels}


def price_change(changes, ts_ns, best=None):
    """`changes` are (asset, side, price, new size)."""
    stated = {"best_bid": str(best[0]), "best_ask": str(best[1])} if best else {}
    entries = [{"asset_id": a, "side": s, "price": str(p), "size": str(n), **stated} for a, s, p, n in changes]
    return {"event_type": "price_change", "timestamp": str(ts_ns // 10**6), "price_changes": entries}


def score(text, period, elapsed, game_id=1, league=None, **fields):
    league = league or {1: "nba", 2: "epl"}.get(game_id)
    frame = {"gameId": game_id, "leagueAbbreviation": league, "status": "InProgress", "live": True, "ended": False}
    return {**frame, "score": text, "period": period, "elapsed": elapsed, **fields}


class Polymarket(Server):
    def __init__(self, clock=None):
        super().__init__(clock)
        self.events = []
        self.prices = {}  # by token: best bid and ask
        self.closing = {}  # by token
        self.history_routes = {"data"}  # the official client has left "clob"
        self.stalled = False  # sockets still accept subscriptions and answer PING
        self.markets = {}  # each open market socket's tokens
        self.score_sockets = []
        self.said = []  # everything that clients sent on a socket

    def environment(self):
        paths = {"GAMMA": f"{self.url}/gamma", "CLOB": f"{self.url}/clob", "DATA": f"{self.url}/data"}
        paths |= {"MARKET": f"ws://{self.host}/ws/market", "SPORTS": f"ws://{self.host}/ws/sports"}
        return {f"INPLAY_POLYMARKET_{name}_URL": url for name, url in paths.items()}

    def routes(self):
        return [
            web.get("/gamma/sports", self._sports),
            web.get("/gamma/events/keyset", self._events),
            web.post("/clob/books", self._books),
            web.get("/clob/prices-history", self._history),
            web.get("/data/v2/prices-history", self._buckets),
            web.get("/ws/market", self._market_socket),
            web.get("/ws/sports", self._score_socket),
        ]

    async def quote(self, asset, bid, ask):
        """Move a book, and tell its subscribers."""
        old_bid, old_ask = self.prices[asset]
        self.prices[asset] = bid, ask
        changes = [("BUY", old_bid, 0), ("SELL", old_ask, 0), ("BUY", bid, 500), ("SELL", ask, 500)]
        message = price_change([(asset, *change) for change in changes], self.clock.now_ns(), (bid, ask))
        if not self.stalled:
            await _send([socket for socket, held in self.markets.items() if asset in held], message)

    async def send_market(self, message):
        await _send(self.markets, message)

    async def send_score(self, message):
        await _send(self.score_sockets, message)

    def _book(self, asset):
        bid, ask = self.prices[asset]
        return book(asset, {0.01, bid}, {0.99, ask})

    async def _sports(self, request):
        entries = [
            {"sport": code, "series": series, "tags": TAGS.get(code, "1,100639")}
            | {"ordering": "away" if code in AWAY_FIRST else "home"}
            for code, series in SERIES.items()
        ]
        return web.json_response(entries)

    async def _events(self, request):
        query = request.query
        limit = min(int(query.get("limit", 20)), 100)
        if limit > 50 and "gzip" not in request.headers.get("Accept-Encoding", ""):
            return web.json_response({"error": "gzip_required"}, status=406)
        found = [
            event
            for event in self.events
            if query.get("closed", "true") == json.dumps(event["closed"])
            and query.get("series_id") in (None, SERIES[event["slug"][:3]])
            and event["slug"] in query.getall("slug", [event["slug"]])
            and query.get("start_time_min", "") <= event["startTime"] <= query.get("start_time_max", "9")
        ]
        first = int(query.get("after_cursor", 0))
        more = {"next_cursor": str(first + limit)} if first + limit < len(found) else {}
        reply = web.json_response({"events": found[first : first + limit], **more})
        reply.enable_compression()
        return reply

    async def _books(self, request):
        assets = [item["token_id"] for item in await request.json()]
        return web.json_response([self._book(asset) for asset in assets if asset in self.prices])

    async def _buckets(self, request):
        """A bucket is stamped at its start, and a resolved market's payout is clamped to the end that was asked for."""
        if "data" not in self.history_routes:
            return web.json_response({"error": "not found"}, status=404)
        price, end_s = self.closing.get(request.query["token_id"]), int(request.query["end"])
        points = [(end_s - 600, 0.5, 60), (end_s - 60, price, 60), (end_s - 30, 0.9, 60), (end_s, 0.99, 0)]
        names = ("timestamp", "price", "resolution_seconds")
        return web.json_response({"data": [dict(zip(names, point, strict=True)) for point in points if price]})

    async def _history(self, request):
        if "clob" not in self.history_routes:
            return web.json_response({"error": "not found"}, status=404)
        price, end_s = self.closing.get(request.query["market"]), int(request.query["endTs"])
        points = [{"t": end_s - 600, "p": 0.5}, {"t": end_s - 60, "p": price}, {"t": end_s + 60, "p": 0.9}]
        return web.json_response({"history": points if price else []})

    async def _market_socket(self, request):
        socket = web.WebSocketResponse(compress=False)
        await socket.prepare(request)
        held = self.markets[socket] = set()
        try:
            async for message in socket:
                self.said.append(message.data)
                if message.data == "PING":
                    await _send([socket], "PONG")
                    continue
                asked = json.loads(message.data)
                assets = asked["assets_ids"]
                if asked.get("operation") == "unsubscribe":
                    held -= set(assets)
                elif held & set(assets) or not (asked.get("operation") or asked.get("type") == "market"):
                    await _send([socket], "INVALID OPERATION")
                else:
                    held |= set(assets)
                    if asked.get("initial_dump") and len(held) <= 500 and not self.stalled:
                        await _send([socket], [self._book(asset) for asset in assets if asset in self.prices])
        finally:
            del self.markets[socket]
        return socket

    async def _score_socket(self, request):
        socket = web.WebSocketResponse()
        await socket.prepare(request)
        self.score_sockets.append(socket)
        try:
            async for message in socket:
                self.said.append(message.data)
        finally:
            self.score_sockets.remove(socket)
        return socket


async def _send(sockets, message):
    for socket in list(sockets):
        with suppress(ConnectionError):
            await socket.send_str(message if isinstance(message, str) else json.dumps(message))
