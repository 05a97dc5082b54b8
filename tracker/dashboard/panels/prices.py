"""Every selection of a game, with each venue's price and the best marked."""

from math import ceil
from typing import Final

from models.books import Offer, Problem
from models.markets import FULL_TIME, Market, Pick, parse_score, pick_of
from tracker.dashboard import words
from tracker.dashboard.display import GameDisplay
from tracker.dashboard.drawing.table import Column, Cursor, Table
from tracker.dashboard.drawing.text import Cell, Line, Panel, Span, fit, notice, text_width
from tracker.dashboard.marks import LEGEND, flashing, flawed, signal_edge, signal_mark
from tracker.describe.prices import market_chance

_KINDS: Final = ("moneyline", "total", "btts", "score", "spread", "other")
_PRICE: Final = 9  # columns for a price with its signs
MOST_VENUES: Final = 12


def picks_of(display: GameDisplay) -> list[Pick]:
    """What has a price and can still go either way: the main markets first, and runners by their odds."""
    main = (display.headline, display.main_line("spread"), display.main_line("total"))
    now = display.sport.market_score(display.game.state) or (0, 0)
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
    offered = display.offers(market, selection)
    flaw = display.flaw(offered[0].problem if offered else None)
    name = words.selection_name(market, selection, display.teams, name_width)
    cells: dict[str, Cell] = {
        "Selection": Span(name, "dim" * (flaw is Problem.STALE)),
        "Market": flawed(words.percent(market_chance(display.game.market, pick)), flaw, "market"),
    }
    for offer in offered:
        starred = offer is offered[0] and len(offered) > 1 and not flaw and view.staking.allows(offer.venue)
        cells[f"back {offer.venue}"] = _price(display, offer, starred)
        if offer.quote.back_size:
            cells[f"size {offer.venue}"] = Span(f"{_short(offer.quote.back_size)} ", "dim")
    if offered:
        cells |= {"Best": cells[f"back {offered[0].venue}"], "At": Span(offered[0].venue, "dim")}
    for book in display.markets[market]:
        if (laid := display.game.market.offers_of(book).get(selection)) and laid.quote.lay:
            price = flawed(view.odds(laid.quote.lay), display.flaw(laid.problem), "dim")
            cells[f"lay {book.venue}"] = [price, Span(" ")]
    if display.valuation and display.modelled:
        cells["Model"] = flawed(words.percent(display.valuation.model_probability(pick)), display.model_flaw, "model")
    if signal := display.signal_on(pick):
        edge = signal_edge(signal)
        cells["Edge"] = [Span("lay " * (signal.side == "lay"), edge.style), edge, Span(" "), signal_mark(signal)]
    return cells


def _price(display: GameDisplay, offer: Offer, starred: bool) -> Line:
    key, span = (display.game.id, offer.venue, offer.pick), display.price(offer, "bold" * starred)
    return [Span("★" * starred, "accent"), *flashing(display.view, key, offer.odds(lay=False) or 0.0, span)]


def _short(amount: float) -> str:
    return f"{ceil(amount)}" if amount < 10_000 else f"{amount / 1e3:.0f}k" if amount < 1e6 else f"{amount / 1e6:.1f}m"
