"""The AFL's figures. A level game is a draw, but so rarely that the moneyline has two ways."""

from typing import Final

from models.sports.high_scoring import HighScoring

AFL: Final = HighScoring(
    name="afl",
    family="afl",
    forecaster="afl",
    model_class="models.sports.afl.model:AflModel",
    match_maker="models.sports.afl.generated:AflMatch",
    periods=4,
    period_s=1200,
    lasts_s=170 * 60,
    margin_sd=33.9,
    mean_total=165.0,
    total_sd=29.0,
    margin_per_log_odds=21.0,
    grain=2.5,
    cooling_s=20,
    big_score=6,
    plays=((6, "goal"), (1, "behind")),
)
