"""Zhang, Sun, Li and Gao's three-way study, rerun on the Premier League of 2020/21 to 2025/26."""

from studies.imported import FOOTBALL_DATA, history_of, inplay


def main() -> None:
    with history_of(*FOOTBALL_DATA.glob("*/E0.csv")) as folder:
        command = ("backtest", "E0", "--from", 2020, "--sweep", 0.4, "--learner")
        inplay(folder, *command, "logistic,boosting,xgboost,lightgbm", show=True)
        inplay(folder, *command, "logistic,xgboost", "--calibration-penalty", "0,5", show=True)
        inplay(folder, *command, "xgboost", show=True)  # the paper's choice
        inplay(folder, *command, "logistic", show=True)


if __name__ == "__main__":
    main()
