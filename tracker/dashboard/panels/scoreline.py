"""The head of the game screen: teams, score, clock, and each result's price and chances."""

from tracker.dashboard import words
from tracker.dashboard.drawing.ink import Cell, Line, Span, ends, fit, joined, under, width_of
from tracker.dashboard.reading import Reading


def reds(reading: Reading, side: str) -> Span:
    return Span(" " + "■" * cards if (cards := min(getattr(reading.game.state, f"{side}_reds") or 0, 5)) else "", "bad")


def team_name(reading: Reading, side: str, width: int) -> Line:
    """A side's name, with its red cards and whether it has the ball."""
    name = words.sides(reading.teams)[side == "away"]
    signs = [reds(reading, side), Span(" ◂" * (reading.in_play and reading.game.state.possession == side), "warn")]
    room = width - sum(len(sign.text) for sign in signs)
    return [Span(words.short_name(name, room)), *signs]


def situation(reading: Reading) -> str:
    state = reading.game.state
    if not (reading.in_play and state.down and state.yards_to_goal):
        return ""
    down = {1: "1st", 2: "2nd", 3: "3rd"}.get(state.down, f"{state.down}th")
    return f"{down} & {state.to_go or state.yards_to_goal}, {state.yards_to_goal} to goal"


def scoreline(reading: Reading, width: int) -> list[Line]:
    game, (home, away), (age, flaw) = reading.game, reading.scores, reading.data
    facts: list[Cell] = [flaw, [Span("prices ", "dim"), age] if reading.markets and not reading.over else ""]
    if width >= 110:
        facts = [Span(situation(reading), "dim"), Span(game.listing.league or game.listing.sport, "dim"), *facts]
    room = max((width - width_of(joined(facts)) - 28) // 2, 8)
    if reading.teams.named:
        score = [Span("  "), home, Span(" – " if home.text else "v", "dim"), away, Span("  ")]
        teams = [*under(team_name(reading, "home", room), "bold"), *score]
        teams += under(team_name(reading, "away", room), "bold")
    else:
        teams = [Span(words.title(game.id, reading.teams), "bold")]
    lines = [ends([Span(" "), *teams, Span("   "), reading.clock], [*joined(facts), Span(" ")], width)]
    if results := _results(reading, width):
        lines.append(fit([Span(" "), *results], width))
    lines = [under(line, "on_stripe") for line in lines]
    if reading.warning:
        lines.append(under(fit(f" ! {reading.warning[0].upper()}{reading.warning[1:]}", width), "bold on_bad_4"))
    return lines


def _results(reading: Reading, width: int) -> Line:
    market = reading.headline
    if market is None or market.kind != "moneyline" or reading.over:
        return []
    quoted, modelled = reading.chances("market"), reading.chances("model")
    roomy = width >= 44 * len(market.sides)
    parts: list[Cell] = []
    for side in market.sides:
        part = [Span(f"{side.capitalize()} ", "dim"), *reading.best_price(market, side)]
        part += [Span(" market " * roomy, "dim"), quoted[side]]
        if reading.modelled:
            part += [Span("  model " if roomy else "/", "dim"), modelled[side]]
        parts.append(part)
    line = joined(parts, "  │  " if width > 90 else " │ ", width - 1)
    key = [Span("market" if width > 90 else "mkt", "market"), Span("/", "dim"), Span("model", "model")]
    return joined([line, key if reading.modelled and not roomy else ""], " " if width <= 90 else "   ", width - 1)
