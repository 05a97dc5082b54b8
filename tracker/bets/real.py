"""Adding, changing and settling real bets. Any number of programs may do so at once, while a recorder runs or not."""

from collections import Counter
from collections.abc import Sequence
from typing import Final, NamedTuple, Self

from msgspec import convert, to_builtins
from msgspec.structs import replace

from models.errors import InputError
from models.events import SECOND_NS
from models.money import Payout, Position
from models.money.payouts import BY_RESULT, REFUND
from models.money.settlement import OPEN, VOID, Decision, SettledBy, decision_in, settle_bets
from models.rows import DELETED, USER, BetRow
from storage.bets import Action, BetChange, BetLog, changing, write_bets
from storage.history import connect, read_rows
from tracker.bets.importing import ImportedBet
from tracker.bets.previews import Preview, Previewer, Request, now_ns
from tracker.bets.recorded import Recorded
from tracker.bets.review import reviewed
from tracker.bets.slip import BetSlip
from tracker.settings import Settings

_MARKS: Final = ("market_prob", "fair_prob", "move_1m", "move_5m", "closing_prob", "in_play")


class _Step(NamedTuple):
    action: Action
    row: BetRow
    slip: BetSlip


class RealBets:
    """The user's bets in one data folder. Every call reads the disk, so a screen should make it off its own thread.

    Bad input raises `InputError` and changes nothing. A change is on the disk when its call returns.
    """

    def __init__(self, settings: Settings) -> None:
        self._data_dir = settings.data_path
        self._connection = connect(self._data_dir)
        self.recorded = Recorded(self._connection, settings.terms, settings.overround)
        self._previewer = Previewer(self.recorded, settings)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._connection.close()

    def all(self) -> list[BetRow]:
        """Every real bet, oldest first, after settling and marking any that the history now allows."""
        with changing(self._data_dir):
            stored = self._stored()
            return self._keep(stored, reviewed(stored, self.recorded))

    def paper(self) -> list[BetRow]:
        """The open paper bets."""
        return read_rows(self._connection, BetRow, "ground <> ? AND result = ?", [USER, OPEN])

    def trail(self, bet: str) -> list[BetChange]:
        """Each change to a bet, deleted or not."""
        with changing(self._data_dir) as log:
            return log.trail(bet) or [BetChange((row := self._one(bet)).ts_ns, "added", row)]

    def preview(self, slip: BetSlip, bet: str | None = None) -> Preview:
        """What `add` would store, or `edit` if given the bet's id."""
        if bet is None:
            return self._previewer.previews([Request(slip)])[0]
        with changing(self._data_dir) as log:
            return self._edited(self._one(bet), slip, log)

    def add(self, *slips: BetSlip) -> list[BetRow]:
        """Record bets, all or none. One on a game that is over settles at once."""
        with changing(self._data_dir) as log:
            return self._add(self._previewer.previews([Request(slip) for slip in slips]), log)

    def edit(self, bet: str, changes: BetSlip) -> BetRow:
        with changing(self._data_dir) as log:
            old = self._one(bet)
            new, before = self._edited(old, changes, log), self._begin_trail(old, log)
            row, steps = replace(new.row, revision=old.revision + 1), []
            if row.game != old.game:
                steps.append(_Step("moved", replace(old, result=DELETED, revision=row.revision), before))
            return self._commit([*steps, _Step("edited", row, new.slip)], log)[-1]

    def delete(self, bet: str) -> BetRow:
        """Take a bet out of the record. Its trail stays."""
        with changing(self._data_dir) as log:
            old = self._one(bet)
            row = replace(old, result=DELETED, revision=old.revision + 1)
            return self._commit([_Step("deleted", row, self._begin_trail(old, log))], log)[0]

    def settle(self, bet: str, result: str | None = None, paid: float | None = None) -> BetRow:
        """Settle by hand: with the bet's own `result`, or what a contract on its selection `paid`.

        The result "open" leaves it to the history again. With neither, the history must be able to settle it.
        """
        with changing(self._data_dir) as log:
            old = self._one(bet)
            row = settled_by_hand(old, result or OPEN, paid) if result or paid is not None else old
            if row is old and reviewed([old], self.recorded)[0].result == OPEN:
                raise InputError(f"the history has no result for bet {old.bet} yet; give it with --result or --paid")
            step = _Step("settled", replace(row, revision=old.revision + 1), self._begin_trail(old, log))
            return self._commit([step], log)[0]

    def take(self, imported: Sequence[ImportedBet]) -> tuple[list[BetRow], list[str]]:
        """Add a file's bets, all or none, but for those already held. Returns the new bets, and doubts about them."""
        with changing(self._data_dir) as log:
            stored = self._stored()
            held = Counter(key for row in stored for key in (_same_bet(row, True), _same_bet(row, False)))
            previews = self._previewer.previews([Request(bet.slip, bet.place, bet.result != OPEN) for bet in imported])
            new, doubts = [], []
            for bet, preview in zip(imported, previews, strict=True):
                key = _same_bet(preview.row, timed=bet.slip.at_ns is not None)
                held[key] -= 1
                if held[key] < 0:
                    new.append(preview._replace(row=settled_by_hand(preview.row, bet.result)))
                    doubts += [f"{bet.place}: {doubt}" for doubt in preview.doubts]
            return self._add(new, log), doubts

    def _stored(self) -> list[BetRow]:
        return read_rows(self._connection, BetRow, "ground = ?", [USER])

    def _one(self, bet: str) -> BetRow:
        found = read_rows(self._connection, BetRow, "ground = ? AND bet = ?", [USER, bet])
        if not found:
            raise InputError(f"no real bet has the id {bet[:80]!r}; `inplay bet list` shows them")
        return found[0]

    def _begin_trail(self, row: BetRow, log: BetLog) -> BetSlip:
        """The bet's last slip. One from before there were trails begins its own with the bet as it stands."""
        slip = _last_slip(row, log)
        if not log.trail(row.bet):
            log.append([BetChange(row.ts_ns, "added", row, to_builtins(slip))])
        return slip

    def _edited(self, old: BetRow, changes: BetSlip, log: BetLog) -> Preview:
        slip = _last_slip(old, log).changed(changes)
        (new,) = self._previewer.previews([Request(slip, may_be_unlisted=slip.game == old.game, replaces=old)])
        row = replace(new.row, bet=old.bet)
        before, after = Position.of(old), Position.of(row)
        if (row.game, after.pick, after.lay) == (old.game, before.pick, before.lay):
            decision = decision_in(old)
            if decision and (decision.by is SettledBy.USER or row.venue == old.venue):
                (row,) = settle_bets([(row, decision)])
            if row.ts_ns == old.ts_ns:
                row = replace(row, **{name: getattr(old, name) for name in _MARKS})
            if (row.odds, row.cost, row.ts_ns) == (old.odds, old.cost, old.ts_ns):
                new = new._replace(doubts=[])
        return new._replace(row=row)

    def _add(self, previews: Sequence[Preview], log: BetLog) -> list[BetRow]:
        used = log.ids() | {row.bet for row in self._stored()}
        first = max((int(bet) for bet in used if bet.isdecimal()), default=0) + 1
        numbered = enumerate(previews, first)
        return self._commit([_Step("added", replace(new.row, bet=str(n)), new.slip) for n, new in numbered], log)

    def _commit(self, steps: Sequence[_Step], log: BetLog) -> list[BetRow]:
        """Log the steps, with their bets settled beside the game's others, whose commission they may change."""
        changed_ns, changed = now_ns(), {step.row.bet for step in steps}
        games = {step.row.game for step in steps}
        others = [row for row in self._stored() if row.game in games and row.bet not in changed]
        standing = [step.row for step in steps if step.row.result != DELETED]
        after = {row.bet: row for row in reviewed([*others, *standing], self.recorded, fresh=changed)}
        rows = [step.row if step.row.result == DELETED else after[step.row.bet] for step in steps]
        rows = [replace(row, updated_ns=max(changed_ns, row.updated_ns)) for row in rows]
        pairs = zip(steps, rows, strict=True)
        log.append([BetChange(changed_ns, step.action, row, to_builtins(step.slip)) for step, row in pairs])
        self._keep(others, [after[row.bet] for row in others])
        return rows

    def _keep(self, stored: Sequence[BetRow], now: Sequence[BetRow]) -> list[BetRow]:
        """Store the bets that a review has changed. That is no edit of the user's, so it leaves no trail."""
        pairs = zip(stored, now, strict=True)
        rows = [
            old if new == old else replace(new, updated_ns=max(now_ns(), old.updated_ns + 1000)) for old, new in pairs
        ]
        if changed := [new for old, new in zip(stored, rows, strict=True) if new is not old]:
            write_bets(self._data_dir, changed)
        return rows


def _last_slip(row: BetRow, log: BetLog) -> BetSlip:
    trail = log.trail(row.bet)
    return convert(trail[-1].slip, BetSlip) if trail else BetSlip.of_row(row)


def settled_by_hand(row: BetRow, result: str, paid: float | None = None) -> BetRow:
    """The bet with its own `result`, or with what a contract on its selection `paid`."""
    decision = None
    if paid is not None:
        decision = Decision(Payout(paid), SettledBy.USER)
    elif result != OPEN:
        decision = Decision(BY_RESULT.get(result, REFUND).for_side(row.side == "lay"), SettledBy.USER, result == VOID)
    return settle_bets([(row, decision)])[0]


def _same_bet(row: BetRow, timed: bool) -> tuple[object, ...]:
    held = Position.of(row)
    return (
        row.game,
        row.venue,
        held.pick,
        held.lay,
        round(row.odds, 4),
        round(held.cost, 2),
        timed and row.ts_ns // SECOND_NS,
    )
