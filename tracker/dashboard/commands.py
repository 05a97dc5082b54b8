"""Every command, once: the keys, the key bar, the help and the command palette are all made from this list."""

from typing import Final, NamedTuple

REPLAY: Final = ("replay",)
BETTING: Final = ("board", "game", "signals", "ledger")
PAGES: Final = ("board", "game", "signals", "ledger", "feeds", "alerts", "evidence")


class Key(NamedTuple):
    """A key, and what it does."""

    keys: str  # as Textual names them
    shown: str
    action: str
    help: str = ""  # with none, it is left out of the help and the palette
    hint: str = ""  # its word in the key bar
    where: tuple[str, ...] = ()  # the pages on which it applies, or REPLAY; everywhere if empty


COMMANDS: Final = (
    *(Key(str(n), str(n), f"page('{page}')", f"Show the {page}") for n, page in enumerate(PAGES, 1)),
    Key("enter", "Enter", "open", "Open the chosen game", "open", ("board", "signals", "ledger", "feeds")),
    Key("escape", "Esc", "back", "Go back, or clear the search and the filter"),
    Key("tab", "Tab", "turn(1)", "Next view of the game or the ledger", "view", ("game", "ledger")),
    Key("shift+tab", "⇧Tab", "turn(-1)", where=("game", "ledger")),
    Key("right_square_bracket", "]", "switch(1)", "Next game", where=("game",)),
    Key("left_square_bracket", "[", "switch(-1)", "Previous game", where=("game",)),
    Key("m", "m", "matrix", "Next score matrix: market, model, edge", where=("game",)),
    Key("slash", "/", "search", "Search by team, league or sport", "search", ("board",)),
    Key("s", "s", "sort", "Sort by the next column", "sort", ("board",)),
    Key("S", "S", "reverse", "Reverse the sort", where=("board",)),
    Key("f", "f", "filter", "Next filter", "filter", ("board", "signals", "ledger")),
    Key("p", "p", "pin", "Pin or unpin the game", "pin", ("board",)),
    Key("o", "o", "slip(False)", "Check your own bookmaker's price", "own price", BETTING),
    Key("b", "b", "slip(True)", "Record a bet that you placed", "bet", BETTING),
    Key("B", "B", "any_bet", "Record a bet on any line, or on a game that has left the board", where=BETTING),
    Key("h", "h", "hedge", "Get out of a position, or part of it", "get out", BETTING),
    Key("e", "e", "edit_bet", "Correct the chosen real bet", where=("ledger",)),
    Key("x,delete", "x", "delete_bet", "Delete the chosen real bet", where=("ledger",)),
    Key("s", "s", "settle_bet", "Settle the chosen real bet by hand", where=("ledger",)),
    Key("v", "v", "trail", "Show every version of the chosen real bet", where=("ledger",)),
    Key("i", "i", "import_bets", "Import real bets from a CSV file", where=("ledger",)),
    Key("dollar_sign", "$", "staking", "Change the bankroll and the Kelly fraction", "staking"),
    Key("d", "d", "odds", "Odds as decimal, American, fractional or probability", "odds"),
    Key("t", "t", "theme", "Light or dark theme", "theme"),
    Key("A", "A", "add_alert", "Set an alert", "alert", (*BETTING, "alerts")),
    Key("x,delete", "x", "remove_alert", "Remove the chosen alert", "remove", ("alerts",)),
    Key("w", "w", "send_test", "Send a test message wherever alerts go", "test", ("alerts",)),
    Key("a", "a", "mute", "Turn the bell and toasts off or on", "mute"),
    Key("space", "Space", "pause", "Pause or play", where=REPLAY),
    Key("plus,equals_sign", "+", "speed(1)", "Play faster", where=REPLAY),
    Key("minus", "-", "speed(-1)", "Play slower", where=REPLAY),
    Key("full_stop", ".", "step(1)", "Step one tick forward", where=REPLAY),
    Key("comma", ",", "step(-1)", "Step one tick back", where=REPLAY),
    Key("right", "→", "seek(60)", "Forward a minute", where=REPLAY),
    Key("left", "←", "seek(-60)", "Back a minute", where=REPLAY),
    Key("shift+right,greater_than_sign", ">", "seek(600)", "Forward ten minutes", where=REPLAY),
    Key("shift+left,less_than_sign", "<", "seek(-600)", "Back ten minutes", where=REPLAY),
    Key("g", "g", "jump('goal', 1)", "Next goal or red card (in basketball, period)", where=REPLAY),
    Key("G", "G", "jump('goal', -1)", "Previous goal or red card", where=REPLAY),
    Key("n", "n", "jump('signal', 1)", "Next staked signal", where=REPLAY),
    Key("N", "N", "jump('signal', -1)", "Previous staked signal", where=REPLAY),
    Key("0", "0", "restart", "Back to the start of play", where=REPLAY),
    Key("up,k", "↑", "move(-1)"),
    Key("down,j", "↓", "move(1)"),
    Key("pageup", "PgUp", "move_pages(-1)"),
    Key("pagedown", "PgDn", "move_pages(1)"),
    Key("home", "Home", "move(-1000000)"),
    Key("end", "End", "move(1000000)"),
    Key("ctrl+p", "^p", "command_palette", "Find a command or a game", "palette"),
    Key("question_mark,f1", "?", "page('help')", "Explain the keys and the numbers"),
    Key("q,ctrl+c", "q", "quit", "Quit"),
)


def applies(command: Key, page: str, replay: bool) -> bool:
    return replay if command.where == REPLAY else not command.where or page in command.where
