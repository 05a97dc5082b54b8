"""Reads a CSV file of real bets."""

import os
from typing import Final, NamedTuple

from feeds.files.tables import Table
from models.errors import InputError
from models.money.payouts import BY_RESULT, PART_PAID
from models.money.settlement import OPEN, VOID
from tracker.bets.slip import SIZES, BetSlip

MOST_BETS: Final = 20_000
RESULTS: Final = (*BY_RESULT, VOID, OPEN)
_REQUIRED: Final = ("game", "market", "selection", "odds")
_COLUMNS: Final = (*_REQUIRED, *SIZES, "line", "period", "side", "venue", "at", "fee", "commission", "note")
_OTHER_NAMES: Final = {"at": ("ts", "time", "placed", "date"), "odds": ("price",), "stake": ("cost", "amount")}
_RESULT_NAMES: Final = {
    "win": "won",
    "loss": "lost",
    "lose": "lost",
    "pushed": "push",
    "pending": OPEN,
    "": OPEN,
    PART_PAID: OPEN,
}


class ImportedBet(NamedTuple):
    slip: BetSlip
    result: str  # "open" leaves it to the history
    place: str  # the file and line


def read_bets(path: str | os.PathLike[str], day_first: bool | None = None) -> list[ImportedBet]:
    """Every bet of the file. One bad row refuses it all, by its line."""
    table = Table(path, _REQUIRED, aliases=_OTHER_NAMES, day_first=day_first)
    if not any(size in table.columns for size in SIZES):
        raise InputError(f"{table.name}: found no column stake or contracts")
    exported = "cost" in table.columns  # as `bet list` and the `bets` table give it, where a stake is something else
    bets: list[ImportedBet] = []
    for row in table:
        if len(bets) == MOST_BETS:
            raise InputError(f"{table.name} has more than {MOST_BETS:,} bets; split it")
        texts = {name: row.text(name) for name in _COLUMNS}
        if exported:
            texts |= {"stake": row.text("cost"), "contracts": "" if row.text("cost") else texts["contracts"]}
        if texts["market"] == "moneyline" and row.text("three_way"):
            texts["market"] = "1x2" if row.text("three_way").casefold() == "true" else "dnb"
        try:
            bets.append(ImportedBet(BetSlip.read(texts, table.parse), read_result(row.text("result")), row.place))
        except InputError as error:
            raise InputError(f"{row.place}, {error}") from None
    return bets


def read_result(text: str) -> str:
    word = " ".join(text.casefold().replace("-", " ").replace("_", " ").split())
    word = _RESULT_NAMES.get(word, word)
    if word not in RESULTS:
        raise InputError(f"result: {text[:40]!r} is none of {', '.join(RESULTS)}")
    return word
