import numpy as np
import pytest
from scipy.stats import norm

from models.volatility.comparison import Support, choose, compare
from models.volatility.likelihood import log_likelihood
from models.volatility.model import PARAMETERS, Parameters, simulate
from models.volatility.sampler import sample

LIVELY = Parameters(jump_rate=0.04, vol_jump_rate=0.04, vol_jump_mean=1.5, persistence=0.9, leverage=-0.6)


def by_particles(returns, model, p, count=100_000):
    """Draw each step's jumps as the model states them, and weigh by the shock that the return then needs.

    Its own error is about 0.1.
    """
    random = np.random.default_rng(0)
    h, total = random.normal(p.level, 1, count), 0.0
    for value in returns:
        jumped = (random.random(count) < p.jump_rate) & (model != "sv")
        lifted = jumped if model == "svcj" else (random.random(count) < p.vol_jump_rate) & (model == "svij")
        lift = lifted * random.exponential(p.vol_jump_mean, count)
        jump = jumped * random.normal(p.jump_mean + p.jump_link * lift * (model == "svcj"), p.jump_sd)
        shock = (value - p.drift - jump) * np.exp(-h / 2)
        weight = norm.pdf(shock) * np.exp(-h / 2)
        total += np.log(weight.mean())
        push = p.leverage * shock + np.sqrt(1 - p.leverage**2) * random.standard_normal(count)
        h = p.level + p.persistence * (h - p.level) + p.vol_of_vol * push + lift
        h = np.repeat(h, random.multinomial(count, weight / weight.sum()))
    return total


@pytest.mark.parametrize("model", PARAMETERS)
def test_the_likelihood_matches_a_particle_filter(model):
    returns = simulate(model, LIVELY, 30, seed=1).returns
    returns[10] -= 0.03 if model == "sv" else 0.07
    assert log_likelihood(returns, model, LIVELY, -14, -2) == pytest.approx(
        by_particles(returns, model, LIVELY), abs=0.25
    )


@pytest.mark.parametrize("made_by", ["sv", "svcj"])
def test_it_chooses_the_model_that_made_the_series(made_by):
    returns = simulate(made_by, LIVELY, 500).returns
    supports = compare(returns, {model: sample(returns, model, chains=2, draws=100) for model in PARAMETERS})
    assert choose(supports) == made_by
    assert sum(support.probability for support in supports.values()) == pytest.approx(1)


@pytest.mark.parametrize(("behind", "chosen"), [(2.9, "svj"), (3.1, "svij")])
def test_a_richer_model_must_be_three_times_as_likely(behind, chosen):
    factors = {"sv": -9.0, "svj": -np.log(behind), "svcj": -0.5, "svij": 0.0}
    assert choose({model: Support(0, factor, 0) for model, factor in factors.items()}) == chosen
