"""Betfair's login, catalogue and stream, over TLS from a throwaway authority, with made-up games."""

import asyncio
import json
import ssl
from contextlib import suppress

import trustme
from aiohttp import web

from feeds.live.reading import iso_time
from tests.feeds.betfair.messages import define
from tests.servers.base import Server

KEY, PASSWORD = "appKey0000000001", "pass&w+rd é1"
RUNNERS = {
    "MATCH_ODDS": {7: "Northby", 8: "Southam", 58805: "The Draw"},
    "OVER_UNDER_45": {1222347: "Under 4.5 Goals", 1222346: "Over 4.5 Goals"},
    "HALF_TIME": {7: "Northby", 8: "Southam", 58805: "The Draw"},
}
PRICES = {7: (2.1, 2.14), 8: (3.9, 4.0), 58805: (3.6, 3.7), 1222347: (1.2, 1.22), 1222346: (5.6, 6.0)}


def entry(market, start_ns, kind="MATCH_ODDS", game="900", competition="English Premier League", **parts):
    return {
        "marketId": market,
        "marketName": kind,
        "description": {"marketType": kind},
        "runners": [{"selectionId": runner, "runnerName": name} for runner, name in RUNNERS[kind].items()],
        "eventType": {"id": "1"},
        "competition": {"id": "77", "name": competition},
        "event": {"id": game, "name": f"Northby v Southam{game.removeprefix('900')}", "openDate": iso_time(start_ns)},
        **parts,
    }


def offers(runner, back, lay):
    return {"id": runner, "bdatb": [[0, back, 80.5]], "bdatl": [[0, lay, 42]]}


def image(listed, **fields):
    """A market as the stream gives it, with no names."""
    kind, event = listed["description"]["marketType"], listed["event"]
    prices = [offers(runner, *PRICES[runner]) for runner in RUNNERS[kind]]
    known = {"marketType": kind, "eventId": event["id"], "openDate": event["openDate"], "eventName": None, **fields}
    return define(listed["marketId"], *RUNNERS[kind], rc=prices, img=True, **known)


def rpc_error(code):
    return web.json_response({"error": {"code": -32099, "data": {"APINGException": {"errorCode": code}}}})


class Betfair(Server):
    """`folder` gets the authority's certificate, and the user's own."""

    def __init__(self, clock, folder):
        super().__init__(clock)
        self.folder, self.markets, self.tokens, self.logins, self.calls = folder, [], [], [], []
        self.subscriptions, self.writer, self.authentications = [], None, 0
        self.scores = []
        self.login_error = ""  # with which even the right password is refused
        self.conflate_ms, self.limit, self.stalled, self.stream_errors = 0, 200, False, []
        authority = trustme.CA()
        authority.cert_pem.write_to_path(folder / "authority.pem")
        authority.issue_cert("user.example").private_key_and_cert_chain_pem.write_to_path(folder / "user.pem")
        self._tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        self._tls.verify_mode = ssl.CERT_OPTIONAL
        authority.issue_cert("127.0.0.1").configure_cert(self._tls)
        authority.configure_trust(self._tls)

    async def __aenter__(self):
        await super().__aenter__()
        await web.TCPSite(self._runner, "127.0.0.1", 0, ssl_context=self._tls).start()
        self._stream = await asyncio.start_server(self._serve, "127.0.0.1", 0, ssl=self._tls)
        return self

    async def __aexit__(self, *raised):
        self._stream.close()
        await super().__aexit__(*raised)

    def environment(self):
        url = f"https://127.0.0.1:{self._runner.addresses[1][1]}"
        settings = {
            "KEY": KEY, "USERNAME": "someone", "PASSWORD": PASSWORD, "LOGIN_URL": f"{url}/api",
            "CERT_LOGIN_URL": f"{url}/api", "API_URL": f"{url}/rpc",
            "STREAM_URL": f"tls://127.0.0.1:{self._stream.sockets[0].getsockname()[1]}",
        }  # fmt: skip
        trusted = {"SSL_CERT_FILE": str(self.folder / "authority.pem")}
        return trusted | {f"INPLAY_BETFAIR_{name}": value for name, value in settings.items()}

    def routes(self):
        return [web.post("/api/{call}", self.identity), web.post("/rpc", self.catalogue)]

    async def identity(self, request):
        call = request.match_info["call"]
        if call in ("keepAlive", "logout"):
            known = request.headers["X-Authentication"] in self.tokens
            return web.json_response({"status": "SUCCESS" if known else "FAIL", "error": "" if known else "NO_SESSION"})
        self.logins.append(call)
        code = "SUCCESS" if (await request.post())["password"] == PASSWORD else "INVALID_USERNAME_OR_PASSWORD"
        if call == "login":
            code = self.login_error or code
        if call == "certlogin" and not request.get_extra_info("peercert"):
            code = "CERT_AUTH_REQUIRED"
        token = f"sessionToken/{len(self.logins)}+=" * (code == "SUCCESS")
        self.tokens.append(token)
        if call == "certlogin":
            return web.json_response({"loginStatus": code, "sessionToken": token})
        return web.json_response(
            {"status": "SUCCESS" if token else "FAIL", "token": token, "error": "" if token else code}
        )

    async def catalogue(self, request):
        if request.headers["X-Application"] != KEY:
            return rpc_error("INVALID_APP_KEY")
        if request.headers["X-Authentication"] not in self.tokens:
            return rpc_error("INVALID_SESSION_INFORMATION")
        if (await request.json())["method"].endswith("listScores"):
            return web.json_response({"result": self.scores}) if self.scores else web.Response(status=404)
        self.calls.append(params := (await request.json())["params"])
        wanted, described = params["filter"], "MARKET_DESCRIPTION" in params["marketProjection"]
        if described and params["maxResults"] > 200:
            return rpc_error("TOO_MUCH_DATA")
        span = wanted.get("marketStartTime", {"from": "", "to": "9"})
        found = [
            {name: part for name, part in market.items() if described or name != "description"}
            for market in self.markets
            if market["description"]["marketType"] in wanted["marketTypeCodes"]
            and market["event"]["id"] in wanted.get("eventIds", [market["event"]["id"]])
            and market["eventType"]["id"] in wanted.get("eventTypeIds", ["1"])
            and span["from"] <= market["event"]["openDate"] <= span["to"]
        ]
        return web.json_response({"jsonrpc": "2.0", "result": found[: params["maxResults"]]})

    def write(self, **message):
        """In two pieces, as a read may end anywhere."""
        line = json.dumps(message).encode() + b"\r\n"
        self.writer.write(line[:17])
        self.writer.write(line[17:])

    def change(self, *changes, **fields):
        self.write(op="mcm", id=self.subscriptions[-1]["id"], **{"clk": "later", "mc": changes or None, **fields})

    def fail(self, code, **fields):
        self.write(op="status", statusCode="FAILURE", errorCode=code, connectionClosed=True, **fields)

    async def _serve(self, reader, writer):
        self.writer, self.stalled, beating = writer, False, None
        self.write(op="connection", connectionId="1")
        with suppress(OSError, asyncio.CancelledError):
            while line := await reader.readline():
                assert line.endswith(b"\r\n")
                if self._answer(json.loads(line)):
                    beating = beating or asyncio.create_task(self._beat(writer))
        if beating:
            beating.cancel()
        writer.transport.abort()

    def _answer(self, request):
        """Say whether a subscription has begun."""
        if request["op"] == "authentication":
            self.authentications += 1
            if self.stream_errors or request["session"] not in self.tokens:
                self.fail((self.stream_errors or ["NO_SESSION"]).pop(0), errorMessage=f"in {request}")
            else:
                self.write(op="status", id=request["id"], statusCode="SUCCESS")
            return False
        self.subscriptions.append(request)
        wanted = request["marketFilter"]["marketIds"]
        if len(wanted) > self.limit:
            self.fail("SUBSCRIPTION_LIMIT_EXCEEDED", id=request["id"])
            return False
        self.write(op="status", id=request["id"], statusCode="SUCCESS")
        terms = {"conflateMs": self.conflate_ms, "heartbeatMs": 5000}
        if "clk" in request:
            self.change(ct="RESUB_DELTA", **terms)
        else:
            images = [image(market) for market in self.markets if market["marketId"] in wanted]
            self.change(*images[:1], ct="SUB_IMAGE", segmentType="SEG_START", initialClk="first", clk=None, **terms)
            self.change(*images[1:], ct="SUB_IMAGE", segmentType="SEG_END", clk="imaged", padding="x" * 100_000)
        return True

    async def _beat(self, writer):
        while self.writer is writer and not writer.is_closing():
            if not self.stalled:
                self.change(ct="HEARTBEAT", clk=None)
            await self.clock.sleep(1)
