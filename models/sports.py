"""One profile per sport: its clock, how a level game ends, and the priors that estimates start from."""

from dataclasses import dataclass, replace
from typing import Final, Literal


@dataclass(frozen=True, slots=True, kw_only=True)
class Sport:
    name: str
    model: Literal["brownian", "skellam"]
    periods: int
    period_s: float
    counts_down: bool  # how the scoreboard shows the clock
    clock_runs_on: bool  # the clock does not stop, so it can be carried forward between reports
    overtime_s: float  # 0 where a level game stands as a draw
    margin_sd: float  # of the final margin around the pre-game spread
    mean_total: float
    total_sd: float  # of the final total around the pre-game line
    forecaster: str  # whose fitted in-play model it uses
    grain: float  # points by which a line may be off a smooth curve, as scores come in lumps; 0 with an exact model
    cooling_s: float  # how long prices need to settle after a score; 0 where the next one comes as soon

    @property
    def regulation_s(self) -> float:
        return self.periods * self.period_s

    def period_name(self, period: int) -> str:
        if period > self.periods:
            return "OT" if self.overtime_s else "ET"
        return f"{'Q' if self.periods == 4 else 'H'}{period}"


SOCCER: Final = Sport(
    name="soccer", model="skellam", periods=2, period_s=2700, counts_down=False, clock_runs_on=True,
    overtime_s=0, margin_sd=1.65, mean_total=2.75, total_sd=1.65, forecaster="soccer", grain=0, cooling_s=90,
)  # fmt: skip
NFL: Final = Sport(
    name="nfl", model="brownian", periods=4, period_s=900, counts_down=True, clock_runs_on=False,
    overtime_s=600, margin_sd=13.2, mean_total=45.0, total_sd=13.4, forecaster="nfl", grain=2, cooling_s=45,
)  # fmt: skip
NBA: Final = Sport(
    name="nba", model="brownian", periods=4, period_s=720, counts_down=True, clock_runs_on=False,
    overtime_s=300, margin_sd=12.4, mean_total=225.0, total_sd=18.0, forecaster="nba", grain=1, cooling_s=0,
)  # fmt: skip
AFL: Final = Sport(
    name="afl", model="brownian", periods=4, period_s=1200, counts_down=True, clock_runs_on=False,
    overtime_s=0, margin_sd=33.9, mean_total=165.0, total_sd=29.0, forecaster="afl", grain=2.5, cooling_s=20,
)  # fmt: skip

# No such games were available to fit on. These borrow the professional models, with customary figures for spread.
NCAAF: Final = replace(NFL, name="ncaaf", margin_sd=15.5, mean_total=54.0, total_sd=16.5)
NCAAB: Final = replace(NBA, name="ncaab", periods=2, period_s=1200, margin_sd=11.0, mean_total=145.0, total_sd=17.0)
BASKETBALL: Final = replace(NBA, name="basketball", period_s=600, margin_sd=12.0, mean_total=165.0, total_sd=16.5)

SPORTS: Final = {sport.name: sport for sport in (SOCCER, NFL, NBA, AFL, NCAAF, NCAAB, BASKETBALL)}
