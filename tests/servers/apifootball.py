"""API-Football, with one made-up match."""

from aiohttp import web

from feeds.live.reading import iso_time
from models.events import SECOND_NS
from tests.servers.base import Server

ODDS_AGE_NS = 40 * SECOND_NS
KEY = "f00tba11000000000000000000000001"


def envelope(*items, errors=None, pages=1):
    return {"errors": errors or [], "results": len(items), "paging": {"current": 1, "total": pages}, "response": items}


def fixture(start_ns, short="2H", score=(1, 1), elapsed=71, league=39, **fields):
    return {
        "fixture": {"id": 1500001, "date": iso_time(start_ns), "status": {"short": short, "elapsed": elapsed}},
        "league": {"id": league, "season": 2026},
        "teams": {"home": {"id": 11, "name": "Northby", "winner": True}, "away": {"id": 22, "name": "Southam"}},
        "goals": {"home": score[0], "away": score[1]},
        **fields,
    }


def row(value, odd, handicap=None, main=None, suspended=False):
    return {"value": value, "odd": str(odd), "handicap": handicap, "main": main, "suspended": suspended}


def bet(number, *rows):
    return {"id": number, "name": "", "values": rows}


RESULT = bet(59, row("Away", 6.5), row("Home", 4.0), row("Draw", 1.53))
SCORES = bet(23, row("1-1", 1.7), row("2-1", 4.75), row("1-2", 8), row("1-0", 3.1, suspended=True), row("0-2", 9))
TOTALS = bet(36, row("Over", 2.2, "2.5"), row("Under", 1.65, "2.5"))
HANDICAP = bet(33, row("Home", 2.7, "-0.25"), row("Away", 1.45, "0.25"))
BEFORE = {
    "bookmakers": [
        {
            "name": "Sample",
            "bets": [
                {"id": 1, "name": "Match Winner", "values": [row("Home", 2.1), row("Draw", 3.4), row("Away", 3.6)]},
                {"id": 5, "name": "Goals Over/Under", "values": [row("Over 2.5", 1.9), row("Under 2.5", 1.9)]},
                {"id": 59, "name": "Own Goal", "values": [row("Home", 30), row("Draw", 1.1), row("Away", 30)]},
            ],
        }
    ]
}


def live(seen_ns, *bets, score=(1, 1), half="Second Half", **flags):
    return {
        "fixture": {"id": 1500001, "status": {"long": half, "elapsed": 71, "seconds": "71:05"}},
        "teams": {"home": {"id": 11, "goals": score[0]}, "away": {"id": 22, "goals": score[1]}},
        "status": {"stopped": False, "blocked": False, "finished": False, **flags},
        "update": iso_time(seen_ns),
        "odds": bets or (RESULT, SCORES, TOTALS, HANDICAP),
    }


class ApiFootball(Server):
    def __init__(self, clock=None):
        super().__init__(clock)
        self.start_ns, self.short, self.score = None, "2H", (1, 1)
        self.quota, self.this_minute = 7500, 200

    def environment(self):
        return {"INPLAY_APIFOOTBALL_URL": self.url, "INPLAY_APIFOOTBALL_KEY": KEY}

    def routes(self):
        return [web.get(path, self.answer) for path in ("/fixtures", "/odds/live", "/odds")]

    async def answer(self, request):
        if (key := request.headers.get("x-apisports-key")) != KEY:
            return web.json_response(envelope(errors={"token": f"Error/Missing application key {key}"}))
        if not self.quota:
            return web.json_response(envelope(errors={"requests": "You have reached the request limit for the day"}))
        self.quota -= 1
        items = []
        if self.start_ns and request.path == "/fixtures":
            day = iso_time(self.start_ns)[:10]
            shown = self.short in ("HT", "2H") if "live" in request.query else request.query.get("date", day) == day
            items = [fixture(self.start_ns, self.short, self.score)] * shown
        elif self.start_ns:
            half = {"half": "Halftime", "stopped": True} if self.short == "HT" else {"finished": self.short != "2H"}
            seen_ns = self.clock.now_ns() - ODDS_AGE_NS
            items = [BEFORE if request.path == "/odds" else live(seen_ns, score=self.score, **half)]
        headers = {"x-ratelimit-requests-remaining": str(self.quota), "X-RateLimit-Remaining": str(self.this_minute)}
        return web.json_response(envelope(*items), headers=headers)
