"""A stand-in for ESPN, with the real one's reported quirks. All names and prices are made up."""

from collections import defaultdict
from datetime import datetime
from zoneinfo import ZoneInfo

from aiohttp import web

from feeds.live.reading import iso_time
from tests.servers.base import Server

LINE = {
    "provider": {"id": "100"},
    "moneyline": {
        "home": {"close": {"odds": "-200"}, "current": {"odds": "-900"}},
        "away": {"close": {"odds": "+150"}, "current": {"odds": "OFF"}},
    },
    "pointSpread": {"home": {"close": {"line": "-4.5", "odds": "-110"}}, "away": {"close": {"odds": "EVEN"}}},
    "total": {"over": {"close": {"line": "o220.5", "odds": "-125"}}, "under": {"close": {"odds": "+105"}}},
}


def game(start_ns, name="IN_PROGRESS", score=(0, 0), home="Brill Bees", away="Alton Ants", id="401", **fields):
    """`fields` of the status are `period`, `clock` and `displayClock`. Any others are the competition's."""
    done = name.startswith(("FINAL", "FULL_TIME"))
    state = "pre" if name == "SCHEDULED" else "post" if done or name == "POSTPONED" else "in"
    status = {key: fields.pop(key) for key in ("period", "clock", "displayClock") if key in fields}
    status["type"] = {"name": f"STATUS_{name}", "state": state, "completed": done}
    competitors = [
        {"homeAway": "away", "score": str(score[1]), "team": {"id": "1", "displayName": away}},
        {"homeAway": "home", "score": str(score[0]), "team": {"id": "2", "displayName": home}},
    ]
    competition = {"status": status, "competitors": competitors, **fields}
    return {"id": id, "date": iso_time(start_ns)[:16] + "Z", "competitions": [competition]}


class Espn(Server):
    def __init__(self, clock=None):
        super().__init__(clock)
        self.games = defaultdict(list)  # by the league's part of the path
        self.pickcenter = []

    def environment(self):
        return {"INPLAY_ESPN_URL": self.url, "INPLAY_USER_AGENT": "tracker/1.0 (+https://user.example)"}

    def routes(self):
        return [
            web.get("/{sport}/{league}/scoreboard", self._board),
            web.get("/{sport}/{league}/summary", self._summary),
        ]

    async def _board(self, request):
        query, league = request.query, request.match_info["league"]
        if "(+http" not in request.headers.get("User-Agent", "") or "Mozilla" in request.headers["User-Agent"]:
            return web.Response(status=403, text="<html>Access denied</html>")
        if "-" in query["dates"]:
            return web.json_response({"code": 400, "message": "Failed to get events endpoint."}, status=400)
        limit = int(query.get("limit", 25))
        if limit >= 600 or ("college" in league and "groups" not in query):
            limit = 25
        days = [
            (datetime.fromisoformat(game["date"]).astimezone(ZoneInfo("US/Eastern")), game)
            for game in self.games[league]
        ]
        return web.json_response({"events": [game for day, game in days if f"{day:%Y%m%d}" == query["dates"]][:limit]})

    async def _summary(self, request):
        return web.json_response({"pickcenter": self.pickcenter})
