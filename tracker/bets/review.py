"""Settles and marks real bets from the history, for those that no recorder was there to see."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence

from msgspec.structs import replace

from models.books import MarketView
from models.money import Position
from models.money.marks import MARK_SLACK_NS, MARKS, chance_now
from models.money.settlement import OPEN, GameResult, decide_again, settle_bets
from models.rows import BetRow
from tracker.bets.recorded import Moment, Recorded, RecordedGame


def reviewed(bets: Sequence[BetRow], recorded: Recorded, fresh: Collection[str] = ()) -> list[BetRow]:
    """The bets in the same order, as the history now has them. Only open and `fresh` ones gain marks."""
    games = recorded.games({bet.game for bet in bets})
    unmarked = [bet for bet in bets if bet.game in games and (bet.result == OPEN or bet.bet in fresh)]
    results = recorded.results(games, with_parts={bet.game for bet in unmarked})
    by_game: dict[str, list[BetRow]] = defaultdict(list)
    for bet in bets:
        by_game[bet.game].append(bet)
    settled: dict[str, BetRow] = {}
    for game, rows in by_game.items():
        result = results.get(game) or GameResult()
        decided = [(row, decide_again(row, result, withdraw=False)) for row in rows]
        settled |= {row.bet: row for row in settle_bets(decided)}
    markets = recorded.markets(games, (moment for bet in unmarked for moment in _moments(bet, games[bet.game])))
    for bet in unmarked:
        settled[bet.bet] = _marked(settled[bet.bet], games[bet.game], markets)
    return [settled[bet.bet] for bet in bets]


def _moments(bet: BetRow, game: RecordedGame) -> list[Moment]:
    times = [
        bet.ts_ns,
        *(bet.ts_ns + after_ns for _, after_ns in MARKS),
        *([game.start_ns - 1] if game.start_ns else []),
    ]
    return [Moment(bet.game, bet.market), *(Moment(bet.game, bet.market, at_ns) for at_ns in times)]


def _marked(bet: BetRow, game: RecordedGame, markets: Mapping[Moment, MarketView]) -> BetRow:
    position, heard_ns = Position.of(bet), markets[Moment(bet.game, bet.market)].now_ns

    def chance_at(at_ns: int) -> float | None:
        if game.ended_ns and at_ns >= game.ended_ns:
            return {"won": 1.0, "lost": 0.0}.get(bet.result) if bet.ts_ns < game.ended_ns else None
        return chance_now(position, markets[Moment(bet.game, bet.market, at_ns)])

    if bet.market_prob is None and bet.ts_ns <= heard_ns + MARK_SLACK_NS:
        bet = replace(bet, market_prob=(entry := chance_at(bet.ts_ns)), fair_prob=entry)
    for column, after_ns in MARKS:
        due = getattr(bet, column) is None and (game.over or bet.ts_ns + after_ns <= heard_ns)
        if due and bet.market_prob is not None and (later := chance_at(bet.ts_ns + after_ns)) is not None:
            bet = replace(bet, **{column: later - bet.market_prob})
    if bet.closing_prob is None and bet.in_play is False and game.start_ns:
        bet = replace(bet, closing_prob=chance_at(game.start_ns - 1))
    return bet
