from models.events import GameState
from models.markets import TWO_WAY
from tests.feeds.tapes import Tape
from tests.servers.polymarket import token

NBA, EPL = "nba-ant-bee-2027-01-02", "epl-nor-sou-2027-01-02"
ANTS = token(NBA)


class Feed(Tape):
    """A decoder that has read a page of the catalogue."""

    def __init__(self, *events, league="nba"):
        super().__init__("polymarket")
        self.play(f"events {league}", {"events": events})

    @property
    def state(self):
        return self.heard.of(GameState)[-1]

    @property
    def ants(self):
        return self.heard.quotes().get((TWO_WAY, "away"))
