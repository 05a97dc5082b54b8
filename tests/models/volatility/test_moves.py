"""A correct move leaves the posterior alone. So if many worlds are drawn from the prior, each with its own returns, and
each is then moved many times, the worlds must still look like draws from the prior (Geweke, 2004)."""

import numpy as np
import pytest
from scipy import stats

from models.volatility.chains import Chains, Dynamics
from models.volatility.diffusion import move_diffusion
from models.volatility.jumps import draw_jumps, move_locally
from models.volatility.model import PARAMETERS

WORLDS, STEPS = 1500, 24
PRIORS = {
    "level": stats.norm(0, 2),
    "persistence": stats.beta(20, 1.5, loc=-1, scale=2),
    "vol_of_vol": stats.gamma(2, scale=0.1),
    "leverage": stats.beta(3, 3, loc=-1, scale=2),
    "drift": stats.norm(),
    "jump_rate": stats.beta(1.5, 60),
    "vol_jump_rate": stats.beta(2, 200),
    "vol_jump_mean": stats.invgamma(6, scale=5),
    "jump_sd": stats.gengamma(2.5, -2, scale=60**0.5),  # its square is inverse gamma
}


def worlds(model):
    random = np.random.default_rng(1)
    p = {name: prior.rvs((WORLDS, 1), random_state=random) for name, prior in PRIORS.items()}
    level, persistence, vol_of_vol, leverage, *_ = p.values()
    sd = p["jump_sd"]
    mean, link = random.normal(0, sd / 0.5**0.5), random.normal(0, sd / 2) * (model == "svcj")
    shock, own, size = random.standard_normal((3, WORLDS, STEPS))
    jumped = (random.random(shock.shape) < p["jump_rate"]) & (model != "sv")
    lifted = jumped if model == "svcj" else (random.random(shock.shape) < p["vol_jump_rate"]) & (model == "svij")
    lifts = lifted * random.exponential(p["vol_jump_mean"], shock.shape)
    pushes = vol_of_vol * (leverage * shock + np.sqrt(1 - leverage**2) * own) + lifts
    h = [random.normal(level)]
    for t in range(STEPS):
        h.append(level + persistence * (h[-1] - level) + pushes[:, t, None])
    h, jumps = np.hstack(h), jumped * (mean + link * lifts + sd * size)
    y = p["drift"] + np.exp(h[:, :-1] / 2) * shock + jumps
    return Chains(
        model=model, random=random, y=y, h=h, jumps=jumps, lifts=lifts,
        reference=np.log(y.var(axis=1, keepdims=True)) + 0 * h,
        free=np.hstack((level, np.arctanh(persistence), np.log(vol_of_vol), np.arctanh(leverage))),
        jump_mean=mean, jump_sd=sd, jump_link=link,
        **{name: p[name] for name in ("drift", "jump_rate", "vol_jump_rate", "vol_jump_mean")},
    )  # fmt: skip


@pytest.mark.parametrize("model", ["sv", "svj", "svcj", "svij"])
def test_the_moves_keep_the_joint_distribution(model):
    chains = worlds(model)
    first = chains.free.copy()
    with np.errstate(all="ignore"):
        for _ in range(25):
            move_diffusion(chains, np.full((WORLDS, 1), 0.3), chains.random.normal(0, 0.35, (1, WORLDS, 4)))
            move_locally(chains)
            draw_jumps(chains)
    assert (chains.free != first).any(axis=1).mean() > 0.95

    dynamics = Dynamics.of(chains.free)
    for name in PRIORS.keys() & set(PARAMETERS[model]):
        assert (
            stats.kstest(
                getattr(dynamics if name in Dynamics._fields else chains, name).ravel(), PRIORS[name].cdf
            ).pvalue
            > 0.001
        ), name
    shock = (chains.y - chains.drift - chains.jumps) * np.exp(-chains.h[:, :-1] / 2)
    own = dynamics.surprise(chains.h, chains.lifts) / dynamics.vol_of_vol - dynamics.leverage * shock
    for noise in (shock, own / np.sqrt(1 - dynamics.leverage**2), chains.jump_mean / chains.jump_sd * 0.5**0.5):
        assert stats.kstest(noise.ravel(), "norm").pvalue > 0.001
    assert (chains.jumps != 0).mean() == pytest.approx(0 if model == "sv" else 1.5 / 61.5, rel=0.12)
    assert (chains.lifts > 0).mean() == pytest.approx({"svcj": 1.5 / 61.5, "svij": 2 / 202}.get(model, 0), rel=0.15)
    if model in ("svcj", "svij"):
        assert stats.kstest((chains.lifts / chains.vol_jump_mean)[chains.lifts > 0], "expon").pvalue > 0.001
