"""The Odds API, with made-up games."""

from aiohttp import web

from feeds.live.reading import iso_time
from tests.servers.base import Server

KEY = "0dd5key0000000000000000000000001"
HOME, AWAY = "Brill Bears", "Alton Owls"


def book(key, seen_ns, *outcomes):
    """Each outcome is a name, a price and perhaps a point."""
    rows = [dict(zip(("name", "price", "point"), outcome, strict=False)) for outcome in outcomes]
    return {"key": key, "last_update": iso_time(seen_ns), "outcomes": rows}


def usual_books(seen_ns, line=4.5):
    return [
        book("h2h", seen_ns, (AWAY, 2.6), (HOME, 1.52)),
        book("spreads", seen_ns, (AWAY, 1.95, line), (HOME, 1.87, -line)),
        book("totals", seen_ns, ("Over", 1.87, 221.5), ("Under", 1.95, 221.5)),
    ]


def match(start_ns, sport="basketball_nba", score=None, completed=False, key="g1", **bookmakers):
    return {
        "id": key,
        "sport_key": sport,
        "commence_time": iso_time(start_ns),
        "home_team": HOME,
        "away_team": AWAY,
        "completed": completed,
        "scores": score and [{"name": AWAY, "score": str(score[1])}, {"name": HOME, "score": str(score[0])}],
        "bookmakers": [{"key": name, "markets": books} for name, books in bookmakers.items()],
    }


def failure(status, code, message=""):
    return web.json_response({"message": message, "error_code": code}, status=status)


class OddsApi(Server):
    """Serves one NBA game, from `start_ns`, with prices that are always fresh."""

    def __init__(self, clock=None):
        super().__init__(clock)
        self.start_ns, self.score, self.completed, self.line = None, None, False, 4.5
        self.credits, self.paid = 20_000, True

    def environment(self):
        return {"INPLAY_ODDSAPI_URL": f"{self.url}/v4", "INPLAY_ODDSAPI_KEY": KEY}

    def routes(self):
        return [
            web.get("/v4/sports/{sport}/{what}", self.answer),
            web.get("/v4/{past}/sports/{sport}/{what}", self.answer),
        ]

    async def answer(self, request):
        query, what, past = request.query, request.match_info["what"], "past" in request.match_info
        if query.get("apiKey") != KEY:
            return failure(401, "INVALID_KEY", f"{query.get('apiKey')} is not valid")
        if past and not self.paid:
            return failure(401, "HISTORICAL_UNAVAILABLE_ON_FREE_USAGE_PLAN")
        games = []
        if self.start_ns and request.match_info["sport"] == "basketball_nba":
            books = usual_books(self.start_ns - 60 * 10**9 if past else self.clock.now_ns(), self.line)
            offers = {"onebook": books, "twobook": books[:1]} if what == "odds" else {}
            shown = not self.completed or "daysFrom" in query
            games = [match(self.start_ns, score=self.score, completed=self.completed, **offers)] * shown
        odds_cost = len(query.get("markets", "h2h").split(",")) * len(query.get("regions", "").split(",")) * bool(games)
        cost = {"events": 0, "scores": 1 + ("daysFrom" in query), "odds": odds_cost * (10 if past else 1)}[what]
        if cost > self.credits:
            return failure(401, "OUT_OF_USAGE_CREDITS")
        self.credits -= cost
        headers = {"x-requests-remaining": f"{self.credits}.0", "x-requests-last": str(cost)}
        return web.json_response({"data": games} if past else games, headers=headers)
