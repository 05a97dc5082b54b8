"""The head of the game screen: teams, score, clock, and each result's price and chances."""

from tracker.dashboard import words
from tracker.dashboard.display import GameDisplay
from tracker.dashboard.drawing.text import Cell, Line, Span, ends, fit, joined, under, width_of
from tracker.dashboard.panels.positions import position_line


def reds(display: GameDisplay, side: str) -> Span:
    return Span(" " + "■" * cards if (cards := min(getattr(display.game.state, f"{side}_reds") or 0, 5)) else "", "bad")


def team_name(display: GameDisplay, side: str, width: int) -> Line:
    """A side's name, with its red cards and whether it has the ball."""
    name = display.teams.name_of(side)
    signs = [reds(display, side), Span(" ◂" * (display.in_play and display.game.state.possession == side), "warn")]
    room = width - sum(len(sign.text) for sign in signs)
    return [Span(words.short_name(name, room)), *signs]


def scoreline(display: GameDisplay, width: int) -> list[Line]:
    game, (home, away), (age, flaw) = display.game, display.scores, display.data
    facts: list[Cell] = [flaw, [Span("prices ", "dim"), age] if display.markets and not display.over else ""]
    if display.score_lag and display.in_play:
        facts.insert(0, [Span("score ", "dim"), Span(display.score_lag, "dim")])
    if width >= 110:
        facts = [Span(display.situation, "dim"), Span(game.listing.league or game.listing.sport, "dim"), *facts]
    room = max((width - width_of(joined(facts)) - 28) // 2, 8)
    if display.teams.named:
        score = [Span("  "), home, Span(" – " if home.text else "v", "dim"), away, Span("  ")]
        teams = [*under(team_name(display, "home", room), "bold"), *score]
        teams += under(team_name(display, "away", room), "bold")
    else:
        teams = [Span(words.title(game.id, display.teams), "bold")]
    lines = [ends([Span(" "), *teams, Span("   "), display.clock], [*joined(facts), Span(" ")], width)]
    if results := _results(display, width):
        lines.append(fit([Span(" "), *results], width))
    if display.exits:
        lines.append(position_line(display, width))
    lines = [under(line, "on_stripe") for line in lines]
    if display.warning:
        lines.append(under(fit(f" ! {display.warning[0].upper()}{display.warning[1:]}", width), "bold on_bad_4"))
    return lines


def _results(display: GameDisplay, width: int) -> Line:
    market = display.headline
    if market is None or market.kind != "moneyline" or display.over:
        return []
    quoted, modelled = display.chances("market"), display.chances("model")
    roomy = width >= 44 * len(market.sides)
    parts: list[Cell] = []
    for side in market.sides:
        part = [Span(f"{side.capitalize()} ", "dim"), *display.best_price(market, side)]
        part += [Span(" market " * roomy, "dim"), quoted[side]]
        if display.modelled:
            part += [Span("  model " if roomy else "/", "dim"), modelled[side]]
        parts.append(part)
    line = joined(parts, "  │  " if width > 90 else " │ ", width - 1)
    key = [Span("market" if width > 90 else "mkt", "market"), Span("/", "dim"), Span("model", "model")]
    return joined([line, key if display.modelled and not roomy else ""], " " if width <= 90 else "   ", width - 1)
