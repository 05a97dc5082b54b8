"""`inplay fit margin`: a predictor of the margin from the moneyline, saved for `watch` and `replay`."""

import argparse

from tracker.cli.fit.options import add_games_options, add_margin_options, fit_margins
from tracker.settings import load_settings


def configure(parser: argparse.ArgumentParser) -> None:
    add_games_options(parser)
    add_margin_options(parser, "error")


def run(args: argparse.Namespace) -> int:
    from storage.fitted import save_model
    from tracker.fitting.prematch.findings import model_name

    settings = load_settings(args)
    test = fit_margins(args, settings, everything=False)
    findings, model = test.findings(), test.saved()
    if model.objective in ("error", "error-worst-season"):
        path = save_model(settings.data_path, model_name("margin", model.sport), model)
        findings.verdict.append(f"Saved to {path}. It gives the expected margin of a live game that has no spread.")
    else:
        path = save_model(settings.data_path, model_name("study-margin", model.sport, model.objective), model)
        findings.verdict.append(f"Saved to {path}. Live games don't use it: this objective distorts the margin.")
    findings.print(args.format)
    return 0
