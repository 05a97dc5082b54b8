"""Every selection of a game, with each venue's price and the best marked."""

from math import ceil
from typing import Final

from models.markets import FULL_TIME, Market, Pick, parse_score, pick_of
from models.outcomes import fair_probability
from models.signals import gates
from tracker.dashboard import words
from tracker.dashboard.display import GameDisplay, Price, results
from tracker.dashboard.drawing.table import Column, Cursor, Table
from tracker.dashboard.drawing.text import Cell, Line, Panel, Span, fit, notice, text_width
from tracker.dashboard.marks import LEGEND, SOUND, believed, flashing, flawed, signal_edge, signal_mark

_KINDS: Final = ("moneyline", "total", "btts", "score", "spread", "other")
_PRICE: Final = 9  # columns for a price with its signs
MOST_VENUES: Final = 12


def picks_of(display: GameDisplay) -> list[Pick]:
    """What has a price and can still go either way: the main markets first, and runners by their odds."""
    main = (display.headline, display.main_line("spread"), display.main_line("total"))
    now = (display.game.state.home_score or 0, display.game.state.away_score or 0)
    picks, points = [], sum(now)
    order = {market: place for place, market in enumerate(main)}
    for market in sorted(display.markets, key=lambda m: (order.get(m, len(main)), display.dormant(m), *_place(m))):
        books = display.markets[market]
        if market.kind == "total" and market.modelled and points > (market.line or 0):
            continue
        odds = {
            name: price
            for book in books
            for name, quote in book.quotes.items()
            if (price := quote.back or quote.last or quote.lay)
        }
        if market.kind == "score":
            scores = {name: parse_score(name) or (99, 99) for name in odds}
            names = sorted((n for n, s in scores.items() if s[0] >= now[0] and s[1] >= now[1]), key=scores.__getitem__)
        else:
            names = [name for name in market.sides if name in odds] or sorted(odds, key=odds.__getitem__)
        picks += [pick_of(market, name, books[0].selections) for name in names]
    return picks


def _place(market: Market) -> tuple[bool, int, str, float]:
    return market.period != FULL_TIME, _KINDS.index(market.kind), market.period, market.line or 0.0


def market_chance(display: GameDisplay, pick: Pick) -> float | None:
    """From the pick's own prices."""
    if (analyst := display.analyst) and pick.market.modelled:
        quoted = analyst.survey.probability(pick)
        if quoted and pick.market.kind == "moneyline" and (result := analyst.survey.result(analyst.sport)):
            whole = result[0] if pick.market.three_way else result[0].without_draw()
            return float(getattr(whole, pick.selection, quoted[0]))  # they sum to one, as on the board
        return quoted[0] if quoted else None
    if pick.market == display.headline and (row := display.game.estimate) and row.market_home is not None:
        return results(row, "market").get(pick.selection)
    offered = display.prices(pick.market, pick.selection)
    return offered[0].book.probabilities.get(pick.selection) if offered else None


def prices(display: GameDisplay, width: int, height: int, cursor: Cursor[Pick] | None = None) -> Panel:
    picks = picks_of(display)
    shown = cursor.window(picks, height - 1) if cursor else picks[: height - 1]
    if not picks:
        return Panel("Prices", notice("The markets have closed." if display.over else "No prices yet.", width, height))
    books = [book for books in display.markets.values() for book in books]
    lays = {book.venue for book in books if any(quote.lay for quote in book.quotes.values())}
    venues = sorted({book.venue for book in books}, key=lambda venue: (not display.view.staking.allows(venue), venue))
    sizes = {venue: min(max(text_width(venue) + 1, _PRICE), 12) for venue in venues}
    crowded = 15 + 7 + sum(sizes.values()) + len(venues) > width or len(venues) > MOST_VENUES
    columns = [Column("Selection", 14, grow=14 if display.modelled else 24)]
    columns += [Column("Best", _PRICE, ">"), Column("At", 8, grow=6)] * crowded
    for number, venue in enumerate(venues[:MOST_VENUES]):
        columns.append(Column(f"back {venue}", sizes[venue], ">", rank=(3 + number) * crowded))
        columns += [Column(f"lay {venue}", 7, ">", rank=20 + number)] * (venue in lays)
        columns += [Column(f"size {venue}", 6, ">", rank=40 + number)] * (venue in lays)
    columns.append(Column("Market", 6, ">"))
    columns += [Column("Model", 6, ">", rank=1), Column("Edge", 13, ">", rank=2)] * display.modelled
    table = Table(columns, width - 1)
    titles: dict[str, Cell] = {f"{kind} {venue}": f"{kind} " for venue in lays for kind in ("lay", "size")}
    titles |= {f"back {venue}": [*fit(venue, sizes[venue] - 1, ">"), Span(" ")] for venue in venues}
    lines, stripe, last = [[Span(" "), *table.header(titles)]], True, None
    for pick in shown:
        stripe, last = stripe ^ (pick.market != last), pick.market
        style = (cursor.style(pick) if cursor else "") or ("on_stripe" if stripe else "")
        click = (lambda pick=pick: cursor.choose(pick)) if cursor else None
        cells = _cells(display, pick, table.widths["Selection"])
        lines.append([cursor.mark(pick) if cursor else Span(" "), *table.row(cells, style, click)])
    more = cursor.place if cursor else f"{len(picks) - len(shown)} more" * (len(picks) > len(shown))
    return Panel("Prices", lines, [more], ["★ best after fees"] * (len(venues) > 1) + list(LEGEND[:3]))


def _cells(display: GameDisplay, pick: Pick, name_width: int) -> dict[str, Cell]:
    view, (market, selection, _) = display.view, pick
    offered = display.prices(market, selection)
    flaw = offered[0].flaw if offered else SOUND
    cells: dict[str, Cell] = {
        "Selection": Span(
            words.selection_name(market, selection, display.teams, name_width), "dim" * (flaw == gates.STALE)
        ),
        "Market": flawed(words.percent(market_chance(display, pick)), flaw, "market"),
    }
    for price in offered:
        starred = price is offered[0] and len(offered) > 1 and not flaw and view.staking.allows(price.book.venue)
        cells[f"back {price.book.venue}"] = _price(display, price, starred)
        if price.quote.back_size:
            cells[f"size {price.book.venue}"] = Span(f"{_short(price.quote.back_size)} ", "dim")
    if offered:
        cells |= {"Best": cells[f"back {offered[0].book.venue}"], "At": Span(offered[0].book.venue, "dim")}
    for book in display.markets[market]:
        if (quote := book.quotes.get(selection)) and quote.lay:
            cells[f"lay {book.venue}"] = [flawed(view.odds(quote.lay), display.flaw_of(book, quote), "dim"), Span(" ")]
    if display.model and market.modelled:
        cells["Model"] = flawed(words.percent(fair_probability(display.model, pick)), display.model_flaw, "model")
    if (signal := display.signal_on(pick)) and signal.edge > 0 and believed(signal):
        edge = signal_edge(signal)
        cells["Edge"] = [Span("lay " * (signal.side == "lay"), edge.style), edge, Span(" "), signal_mark(signal)]
    return cells


def _price(display: GameDisplay, price: Price, starred: bool) -> Line:
    key = (display.game.id, price.book.venue, price.book.market, price.quote.selection)
    span = flawed(display.view.odds(price.odds), price.flaw, "bold" * starred)
    return [Span("★" * starred, "accent"), *flashing(display.view, key, price.odds, span)]


def _short(amount: float) -> str:
    return f"{ceil(amount)}" if amount < 10_000 else f"{amount / 1e3:.0f}k" if amount < 1e6 else f"{amount / 1e6:.1f}m"
