"""`inplay doctor`'s reading of the history and the journals, and its repairs."""

from collections.abc import Iterator
from pathlib import Path

from models.errors import InplayError
from storage.history import HistoryWriter, connect
from storage.history.mending import Loss, examine, mend
from storage.history.reader import take_as_named
from storage.history.schema import IMPORTED
from storage.journal import damaged_blocks, journals_in
from tracker.asking import confirmed
from tracker.live.checks import Finding
from tracker.live.recording import open_journal
from tracker.replay.headless import play


def check_history(data_dir: Path, *, repair: bool) -> Iterator[Finding]:
    """Reads every file. Without `repair`, it offers at a terminal to mend what it finds."""
    try:
        losses = examine(data_dir)
        take_as_named(loss.fault for loss in losses)
        if losses and (repair or confirmed(_offer(losses))):
            rebuilt = mend(data_dir, _play)
            yield Finding("repair", "ok", f"live runs rebuilt from their journals: {rebuilt}")
            lost = (loss.fault for loss in losses if not (rebuilt and loss.journals))
            yield from (Finding("repair", "warning", f"{fault}, for good") for fault in lost)
            losses = examine(data_dir)
        yield from (Finding("history", "failed", f"{loss.fault}; {_remedy(loss)}") for loss in losses)
        if not losses:
            with connect(data_dir) as history:
                (games,) = history.execute("SELECT count(*) FROM games").fetchall()[0]
            yield Finding("history", "ok", f"{games:,} games")
    except (InplayError, OSError) as error:
        yield Finding("history", "failed", str(error))
    yield from _check_journals(data_dir)


def _offer(losses: list[Loss]) -> str:
    found = (f"{loss.fault} ({'a' if loss.journals else 'no'} journal holds it)" for loss in losses)
    return "\n".join([*found, "Rebuild what the journals hold, and go on without the rest?"])


def _check_journals(data_dir: Path) -> Iterator[Finding]:
    journals, sound = journals_in(data_dir), True
    for journal in journals:
        try:
            problem = (count := damaged_blocks(journal)) and f"{journal}: a replay will skip {count} damaged blocks"
        except (InplayError, OSError) as error:
            problem = str(error)
        if problem:
            sound = False
            yield Finding("journals", "warning", problem)
    if journals and sound:
        size = sum(journal.stat().st_size for journal in journals)
        yield Finding("journals", "ok", f"{len(journals):,}, of {size / 2**20:,.1f} MB in all")


def _play(journal: Path, data_dir: Path) -> None:
    setup, ticks = open_journal(journal)
    with HistoryWriter(data_dir, live=False) as writer:
        play(ticks, setup, writer.write)


def _remedy(loss: Loss) -> str:
    if loss.journals:
        source = loss.journals[0].name if len(loss.journals) == 1 else f"{len(loss.journals)} journals"
        return f"`inplay doctor --repair` rebuilds it from {source}"
    again = "import" if loss.fault.path.parent.name in IMPORTED else "replay"
    return f"no journal holds it, so {again} its file again; `inplay doctor --repair` goes on without it"
