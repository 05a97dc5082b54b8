"""Margin predictors on the AFL, NFL and NBA. The `error` rows give the scales that are shipped."""

from studies.imported import HISTORY, history_of, inplay


def main() -> None:
    with history_of(HISTORY / "nfl" / "results.parquet", HISTORY / "nba" / "games.parquet") as folder:
        inplay(folder, "import", HISTORY / "afl" / "quarters.parquet", "--early-odds")
        inplay(folder, "backtest", "afl", "--margin", "--to", 2012, show=True)  # the overlap with the published seasons
        inplay(folder, "backtest", "afl", "--margin", "--from-round", 6, show=True)
        for sport in ("afl", "nfl", "nba"):
            inplay(folder, "backtest", sport, "--margin", show=True)


if __name__ == "__main__":
    main()
