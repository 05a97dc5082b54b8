"""Basketball's figures. Only the NBA's model was fitted; the others borrow it, with customary figures for spread."""

from dataclasses import replace
from typing import Final

from models.sports.high_scoring import HighScoring

NBA: Final = HighScoring(
    name="nba",
    family="basketball",
    forecaster="nba",
    model_class="models.sports.basketball.model:BasketballModel",
    match_maker="models.sports.basketball.generated:BasketballMatch",
    demo="models.sports.basketball.generated:demo_match",
    periods=4,
    period_s=720,
    overtime_s=300,
    away_first=True,
    lasts_s=140 * 60,
    margin_sd=12.4,
    mean_total=225.0,
    total_sd=18.0,
    margin_per_log_odds=7.0,
    grain=1,
    big_score=0,
    odd_endings=(),
    plays=((3, "three"), (2, "two")),
)


def _forty_minutes(name: str, *, periods: int, margin_sd: float, mean_total: float, total_sd: float) -> HighScoring:
    return replace(
        NBA,
        name=name,
        demo="",
        periods=periods,
        period_s=2400 / periods,
        lasts_s=130 * 60,
        margin_sd=margin_sd,
        mean_total=mean_total,
        total_sd=total_sd,
        margin_per_log_odds=NBA.margin_per_log_odds * margin_sd / NBA.margin_sd,
    )


BASKETBALL: Final = _forty_minutes("basketball", periods=4, margin_sd=12.0, mean_total=165.0, total_sd=16.5)
WNBA: Final = _forty_minutes("wnba", periods=4, margin_sd=11.5, mean_total=163.0, total_sd=16.0)
NCAAB: Final = _forty_minutes("ncaab", periods=2, margin_sd=11.0, mean_total=145.0, total_sd=17.0)
NCAAW: Final = _forty_minutes("ncaaw", periods=4, margin_sd=11.5, mean_total=132.0, total_sd=16.0)  # women's college
