"""Kalshi's REST calls and signed socket, with one made-up game."""

from base64 import b64decode

from aiohttp import web
from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import padding, rsa

from feeds.live.reading import iso_time
from models.times import HOUR_NS
from tests.servers.base import Server

KEY = "ka15h1-0000-0000-0000-000000000001"
GAME = "27JAN02ALTBRI"
ALTON, BRILL = f"KXNBAGAME-{GAME}-ALT", f"KXNBAGAME-{GAME}-BRI"
SPREAD, TOTAL = f"KXNBASPREAD-{GAME}-ALT5", f"KXNBATOTAL-{GAME}-222"
PLAYING = {
    "widget_status": "live",
    "home_points": "58",
    "away_points": 50,
    "period": 3,
    "period_remaining_time": "02:31",
}


def contract(ticker, team=None, strike=None, bid="0.4700", ask="0.4900", **fields):
    return {
        "ticker": ticker,
        "status": "active",
        "result": "",
        "yes_sub_title": team or "",
        "strike_type": "greater" if strike else "structured",
        "floor_strike": strike,
        "custom_strike": team and {"basketball_team": f"id-{team}"},
        "yes_bid_dollars": bid,
        "yes_ask_dollars": ask,
        "yes_bid_size_fp": "310.00",
        "yes_ask_size_fp": "85.50",
        "volume_fp": "9120.25",
        **fields,
    }


def page(start_ns, *contracts, home="Brill", away="Alton", **fields):
    """One event, and its game's milestone."""
    ticker = contracts[0]["ticker"].rpartition("-")[0]
    markets = [{**one, "occurrence_datetime": iso_time(start_ns + 3 * HOUR_NS)} for one in contracts]
    sides = {"home_team_id": f"id-{home}", "away_team_id": f"id-{away}"}
    milestone = {"id": "m1", "start_date": iso_time(start_ns), "related_event_tickers": [ticker], "details": sides}
    return {"events": [{"event_ticker": ticker, "markets": markets, **fields}], "milestones": [milestone], "cursor": ""}


def usual_contracts():
    found = (
        contract(ALTON, "Alton"),
        contract(BRILL, "Brill"),
        contract(SPREAD, "Alton", 4.5),
        contract(TOTAL, None, 221.5),
    )
    return {one["ticker"]: one for one in found}


class Kalshi(Server):
    def __init__(self, clock=None):
        super().__init__(clock)
        self.start_ns, self.details, self.contracts = None, dict(PLAYING), usual_contracts()
        self.tops = dict.fromkeys(self.contracts, (0.47, 0.49)) | {ALTON: (0.2, 0.22), BRILL: (0.78, 0.8)}
        self.books_need_key = self.stalled = self.in_maintenance = False
        self.socket, self.seq, self.commands, self.signatures = None, 0, [], []
        self._public_key, self._keyed = None, {}

    def issue(self, key, path):
        """Register a private key, and save it as the user would."""
        form = serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
        path.write_bytes(key.private_bytes(*form))
        self._public_key, self._keyed = (
            key.public_key(),
            {"INPLAY_KALSHI_KEY": KEY, "INPLAY_KALSHI_KEY_FILE": str(path)},
        )

    def environment(self):
        socket_url = f"ws://{self.host}/trade-api/ws/v2"
        return {"INPLAY_KALSHI_URL": f"{self.url}/trade-api/v2", "INPLAY_KALSHI_SOCKET_URL": socket_url, **self._keyed}

    def routes(self):
        return [web.get("/trade-api/ws/v2", self.stream), web.get("/trade-api/v2/{call:.+}", self.answer)]

    def signed(self, request):
        key, stamp, signature = (request.headers.get(f"KALSHI-ACCESS-{n}") for n in ("KEY", "TIMESTAMP", "SIGNATURE"))
        if key != KEY or abs(int(stamp) * 10**6 - self.clock.now_ns()) > HOUR_NS:
            return False
        self.signatures.append(signature)
        how = padding.PSS(padding.MGF1(hashes.SHA256()), 32), hashes.SHA256()
        try:
            rest = how if isinstance(self._public_key, rsa.RSAPublicKey) else ()
            self._public_key.verify(b64decode(signature), f"{stamp}GET{request.path}".encode(), *rest)
        except InvalidSignature:
            return False
        return True

    async def answer(self, request):
        call, query = request.match_info["call"], request.query
        needs_key = "KALSHI-ACCESS-KEY" in request.headers or (self.books_need_key and call == "markets/orderbooks")
        if needs_key and not self.signed(request):
            return web.json_response({"error": {"code": "authentication_error"}}, status=401)
        if call == "events":
            found = [one for name, one in self.contracts.items() if name.startswith(query["series_ticker"] + "-")]
            over = query.get("status") == "open" and all(one["status"] != "active" for one in found)
            body = page(self.start_ns, *found) if found and self.start_ns and not over else {"events": []}
        elif call == "exchange/status":  # contracts stay active, and keep their books
            body = {"exchange_active": True, "trading_active": not self.in_maintenance}
        elif call == "series":
            body = {
                "series": [{"ticker": name, "title": name.title()} for name in ("KXNBAGAME", "KXLIIGAGAME", "KXNBA")]
            }
        elif call == "markets":
            body = {"markets": [self.contracts[name] for name in query["tickers"].split(",")]}
        elif call == "markets/orderbooks":
            body = {"orderbooks": [self._book(name) for name in query.getall("tickers")]}
        elif call == "markets/candlesticks":
            body = {"markets": [self._candles(name, int(query["end_ts"])) for name in (ALTON, BRILL)]}
        elif call == "live_data/batch":
            body = {
                "live_datas": [{"milestone_id": one, "details": self.details} for one in query.getall("milestone_ids")]
            }
        else:
            body = {"series": {"fee_type": "quadratic", "fee_multiplier": 0.5 if call.endswith("TOTAL") else 1}}
        return web.json_response(body)

    def _book(self, ticker):
        bid, ask = self.tops[ticker]
        no = [["0.0100", "9.00"], [f"{1 - ask:.4f}", "85.50"]]
        return {"ticker": ticker, "orderbook_fp": {"yes_dollars": [[f"{bid:.4f}", "310.00"]], "no_dollars": no}}

    def _candles(self, ticker, end_s):
        bid, ask = ("0.3900", "0.4100") if ticker == ALTON else ("0.5900", "0.6100")
        last = {"end_period_ts": end_s, "yes_bid": {"close_dollars": bid}, "yes_ask": {"close_dollars": ask}}
        in_play = {**last, "end_period_ts": end_s + 60, "yes_bid": {"close_dollars": "0.0500"}}
        return {"market_ticker": ticker, "candlesticks": [last, in_play]}

    async def stream(self, request):
        if not self.signed(request):
            return web.Response(status=401)
        socket = web.WebSocketResponse()
        await socket.prepare(request)
        self.socket, self.seq, self.stalled = socket, 0, False
        async for message in socket:
            self.commands.append(command := message.json())
            params = command["params"]
            if self.stalled:
                await socket.ping(b"heartbeat")
                continue
            if command["cmd"] == "subscribe":
                await socket.send_json({"id": command["id"], "type": "subscribed", "msg": {"sid": 1}})
            elif params["action"] != "get_snapshot":
                await self.send("ok", market_tickers=params["market_tickers"])
            for ticker in params["market_tickers"] if params.get("action") != "delete_markets" else ():
                yes, no = ([[f"{price:.4f}", "100.00"]] for price in self.tops[ticker])
                await self.send("orderbook_snapshot", market_ticker=ticker, yes_dollars_fp=yes, no_dollars_fp=no)
        return socket

    async def send(self, kind, **body):
        self.seq += 1
        await self.socket.send_json({"type": kind, "sid": 1, "seq": self.seq, "msg": body})

    async def bid(self, ticker, price):
        """Add a better bid."""
        self.tops[ticker] = price, self.tops[ticker][1]
        await self.send(
            "orderbook_delta", market_ticker=ticker, side="yes", price_dollars=str(price), delta_fp="100.00"
        )
