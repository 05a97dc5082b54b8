"""The Brownian calculators: win probability, and implied volatility."""

import argparse
from dataclasses import replace

from models.errors import InputError, NoEstimate
from models.markets import TWO_WAY, Priced, spread
from models.sports import NFL, SPORTS
from tracker.cli.price.options import Rows, add_method, line, number, read_sides, share
from tracker.settings import load_settings

_SPORTS = [name for name, sport in SPORTS.items() if sport.margin_per_log_odds]


def _add_game(parser: argparse.ArgumentParser, sport_help: str) -> None:
    parser.add_argument("--lead", type=number, default=0.0, metavar="POINTS", help="home minus away now (default: 0)")
    parser.add_argument("--left", type=share, default=1.0, metavar="SHARE", help="of the game to play (default: 1)")
    parser.add_argument(
        "--drift", type=number, metavar="POINTS", help="home margin expected before the game: minus the home handicap"
    )
    parser.add_argument("--sport", choices=_SPORTS, help=sport_help)


def add_win(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "Example: inplay price win --lead 15 --left 0.5 --drift -4 --volatility 10.6"
    _add_game(parser, "use this sport's usual volatility")
    parser.add_argument("--volatility", type=number, metavar="POINTS", help="sd of the margin over a whole game")
    parser.add_argument("--fan", action="store_true", help="show percentiles of the lead over 10,000 simulated paths")


def win(args: argparse.Namespace) -> Rows:
    from models.brownian import lead_fan, lead_paths, remaining_volatility, win_probability

    if args.volatility is None and not args.sport:
        raise InputError("give --volatility, or a --sport to take it from")
    sigma = SPORTS[args.sport].margin_sd if args.volatility is None else args.volatility
    game = {"lead": args.lead, "drift": args.drift or 0.0, "volatility": sigma, "left": args.left}
    if args.fan:
        times, leads = lead_paths(**game, paths=10_000)
        steps = sorted({round(tenth * (len(times) - 1) / 10) for tenth in range(11)})
        fan = zip(times[steps].tolist(), (lead_fan(leads[:, steps]).T.round(1) + 0.0).tolist(), strict=True)
        return [{"t": t} | dict(zip(("p5", "p25", "median", "p75", "p95"), row, strict=True)) for t, row in fan]
    home, margin = win_probability(**game), args.lead + game["drift"] * args.left
    return [{"home": home, "away": 1 - home, "margin": margin, "remaining_vol": remaining_volatility(sigma, args.left)}]


def add_volatility(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "Example: inplay price volatility --moneyline +155 -175 --drift -4"
    parser.add_argument("--moneyline", nargs="+", metavar="ODDS", help="home and away odds, or home's fair probability")
    parser.add_argument(
        "--spread",
        nargs="+",
        action="append",
        default=[],
        metavar=("LINE", "ODDS"),
        help="the home handicap, then its prices as for --moneyline; repeat it for a ladder",
    )
    _add_game(parser, "also shrink the estimate to this sport's usual volatility, which always gives an answer")
    add_method(parser)


def volatility(args: argparse.Namespace) -> Rows:
    from models.brownian import fit_margin, remaining_volatility

    method = load_settings(args).overround
    priced = read_sides(TWO_WAY, args.moneyline, method) if args.moneyline else []
    for handicap, *prices in args.spread:
        priced += read_sides(spread("home", line(handicap)), prices, method)
    if not priced:
        raise InputError("give a --moneyline, or a --spread for each line")
    if not args.sport:
        sigma, margin = _unshrunk(priced, args)
        return [{"implied_vol": sigma, "remaining_vol": remaining_volatility(sigma, args.left), "margin": margin}]
    fit = fit_margin(priced, SPORTS[args.sport], lead=args.lead, left=args.left, drift=args.drift)
    vols = {"implied_vol": fit.implied_vol, "se": fit.implied_vol_se, "implied_vol_raw": fit.implied_vol_raw}
    return [{**vols, "remaining_vol": fit.sd, "margin": fit.mean, "misfit": fit.misfit}]


def _unshrunk(priced: list[Priced], args: argparse.Namespace) -> tuple[float, float]:
    """Volatility and margin from the prices alone. A ladder is fitted again with its own answer as the prior."""
    from models.brownian import fit_margin, implied_volatility

    if not args.spread:
        if args.drift is None:
            raise InputError("a moneyline alone does not give a volatility: add --drift or a --spread")
        sigma = implied_volatility(priced[0].probability, lead=args.lead, drift=args.drift, left=args.left)
        return sigma, args.lead + args.drift * args.left
    sigma = 30.0
    for _ in range(2):
        fit = fit_margin(priced, replace(NFL, margin_sd=sigma), lead=args.lead, left=args.left, drift=args.drift)
        if fit.implied_vol_raw is None:
            raise NoEstimate("these prices give no volatility: they need two lines, the harder at longer odds")
        sigma = fit.implied_vol_raw
    return sigma, fit.mean
