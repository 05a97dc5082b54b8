"""Hubáček and Šír's Table 3, rerun on the NBA of 2013/14 to 2021/22 with their network."""

from studies.imported import HISTORY, history_of, inplay


def main() -> None:
    with history_of(HISTORY / "nba" / "games.parquet", HISTORY / "nba" / "player_box.parquet") as folder:
        seasons = ("--from", 2014, "--to", 2022)
        inplay(folder, "backtest", "nba", "--decorrelation", "--learner", "network", *seasons, show=True)


if __name__ == "__main__":
    main()
