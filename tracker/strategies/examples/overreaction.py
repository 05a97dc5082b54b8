"""The opinion that part of the market's move over the last few minutes will be taken back."""

from models.strategy import Opinion


def strategy(game, reverts=0.3, half_life_s=300):
    now = game.market("moneyline", "home")
    if game.status != "live" or now is None or game.elapsed is None:
        return
    mean, elapsed = game.memory.get("mean", (now, game.elapsed))
    mean = now + (mean - now) * 0.5 ** (max(game.elapsed - elapsed, 0) / half_life_s)
    game.memory["mean"] = (mean, game.elapsed)
    yield Opinion("moneyline", "home", now + reverts * (mean - now))
