"""`inplay fit prematch`: a model of results, tested walking forward and saved for `watch` and `replay`."""

import argparse
from functools import partial

from tracker.cli.fit.options import add_games_options, add_learner_options, load_dataset
from tracker.output import progress
from tracker.settings import load_settings


def configure(parser: argparse.ArgumentParser) -> None:
    add_games_options(parser)
    add_learner_options(parser)


def run(args: argparse.Namespace) -> int:
    from models.errors import NoEstimate
    from models.prematch.final import NO_EVIDENCE, earned_weight, final_model
    from models.prematch.games import day_text
    from models.prematch.walk import MIN_TRAINING, walk_forward
    from storage.fitted import save_model
    from tracker.fitting.prematch.backtest import Backtest
    from tracker.fitting.prematch.findings import Findings, model_name

    settings = load_settings(args)
    label, data, plan = load_dataset(args, settings)
    try:
        walk = walk_forward(data, plan, partial(progress, label="Walking forward"))
    except NoEstimate:
        recipe, weight = plan.recipes[0], NO_EVIDENCE
        findings = Findings(f"{label}: there is no later season to test on.", {}, [weight.evidence])
    else:
        recipe, weight = walk.next_choice, earned_weight(walk)
        findings = Backtest(walk, label).findings(with_bets=False)
    gamma = plan.gamma if data.usable(recipe, priced=True).sum() >= MIN_TRAINING else 0.0
    model = final_model(data, label, recipe, gamma, weight, plan.seed)
    path = save_model(settings.data_path, model_name("prematch", model.sport, label), model)
    period = f"{day_text(model.first_day)} to {day_text(model.last_day)}"
    findings.verdict.append(f"Saved to {path}: {recipe}, γ = {gamma:g}, trained from {period}.")
    findings.print(args.format)
    return 0
