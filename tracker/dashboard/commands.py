"""Every command, once: the keys, the key bar, the help and the command palette are all made from this list."""

from typing import Final, NamedTuple

REPLAY: Final = ("replay",)
BETTING: Final = ("board", "game", "signals", "ledger")
PAGES: Final = ("board", "game", "signals", "ledger", "feeds")


class Command(NamedTuple):
    keys: str  # as Textual names them
    shown: str
    action: str
    help: str = ""  # with none, it is left out of the help and the palette
    hint: str = ""  # its word in the key bar
    where: tuple[str, ...] = ()  # the pages on which it applies, or REPLAY; everywhere if empty


COMMANDS: Final = (
    *(Command(str(n), str(n), f"page('{page}')", f"Show the {page}") for n, page in enumerate(PAGES, 1)),
    Command("enter", "Enter", "open", "Open the chosen game", "open", ("board", "signals", "ledger", "feeds")),
    Command("escape", "Esc", "back", "Go back, or clear the search and the filter"),
    Command("tab", "Tab", "turn(1)", "Next view of the game", "view", ("game",)),
    Command("shift+tab", "⇧Tab", "turn(-1)", where=("game",)),
    Command("right_square_bracket", "]", "switch(1)", "Next game", where=("game",)),
    Command("left_square_bracket", "[", "switch(-1)", "Previous game", where=("game",)),
    Command("m", "m", "matrix", "Next score matrix: market, model, edge", where=("game",)),
    Command("slash", "/", "search", "Search by team, league or sport", "search", ("board",)),
    Command("s", "s", "sort", "Sort by the next column", "sort", ("board",)),
    Command("S", "S", "reverse", "Reverse the sort", where=("board",)),
    Command("f", "f", "filter", "Next filter", "filter", ("board", "signals")),
    Command("p", "p", "pin", "Pin or unpin the game", "pin", ("board",)),
    Command("o", "o", "slip(False)", "Check your own bookmaker's price", "own price", BETTING),
    Command("b", "b", "slip(True)", "Record a bet that you placed", "bet", BETTING),
    Command("dollar_sign", "$", "staking", "Change the bankroll and the Kelly fraction", "staking"),
    Command("d", "d", "odds", "Odds as decimal, American, fractional or probability", "odds"),
    Command("t", "t", "theme", "Light or dark theme", "theme"),
    Command("a", "a", "mute", "Turn the bell and toasts off or on", "alerts"),
    Command("w", "w", "try_webhook", "Send a test message to the webhook", "test webhook", ("feeds",)),
    Command("space", "Space", "pause", "Pause or play", where=REPLAY),
    Command("plus,equals_sign", "+", "speed(1)", "Play faster", where=REPLAY),
    Command("minus", "-", "speed(-1)", "Play slower", where=REPLAY),
    Command("full_stop", ".", "step(1)", "Step one tick forward", where=REPLAY),
    Command("comma", ",", "step(-1)", "Step one tick back", where=REPLAY),
    Command("right", "→", "seek(60)", "Forward a minute", where=REPLAY),
    Command("left", "←", "seek(-60)", "Back a minute", where=REPLAY),
    Command("shift+right,greater_than_sign", ">", "seek(600)", "Forward ten minutes", where=REPLAY),
    Command("shift+left,less_than_sign", "<", "seek(-600)", "Back ten minutes", where=REPLAY),
    Command("g", "g", "jump('goal', 1)", "Next goal or red card (in basketball, period)", where=REPLAY),
    Command("G", "G", "jump('goal', -1)", "Previous goal or red card", where=REPLAY),
    Command("n", "n", "jump('signal', 1)", "Next staked signal", where=REPLAY),
    Command("N", "N", "jump('signal', -1)", "Previous staked signal", where=REPLAY),
    Command("0", "0", "restart", "Back to the start of play", where=REPLAY),
    Command("up,k", "↑", "move(-1)"),
    Command("down,j", "↓", "move(1)"),
    Command("pageup", "PgUp", "move_pages(-1)"),
    Command("pagedown", "PgDn", "move_pages(1)"),
    Command("home", "Home", "move(-1000000)"),
    Command("end", "End", "move(1000000)"),
    Command("ctrl+p", "^p", "command_palette", "Find a command or a game", "palette"),
    Command("question_mark,f1", "?", "page('help')", "Explain the keys and the numbers"),
    Command("q,ctrl+c", "q", "quit", "Quit"),
)


def applies(command: Command, page: str, replay: bool) -> bool:
    return replay if command.where == REPLAY else not command.where or page in command.where
