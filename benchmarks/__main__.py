"""Run the benchmarks: `python -m benchmarks [NAME...]`. The soak is long, so it runs only when named."""

import pkgutil
import sys
from importlib import import_module
from pathlib import Path

from benchmarks.measure import Row


def amount(value: float, unit: str) -> str:
    if unit != "s":
        return f"{value:,.4g} {unit}"
    scale, name = (1, "s") if value >= 1 else (1e3, "ms") if value >= 1e-3 else (1e6, "µs")
    return f"{value * scale:.3g} {name}"


def line(row: Row) -> str:
    cells = [row.work, amount(row.ours, row.unit), row.peer, "", "", ""]
    if row.theirs is not None:
        ratio = row.theirs / row.ours
        target = "" if row.target is None else f"{row.target:g}×" + (" missed" if ratio < row.target else "")
        cells[3:] = amount(row.theirs, row.unit), f"{ratio:,.1f}×", target
    return f"| {' | '.join(cells)} |"


def main() -> None:
    found = (module.name for module in pkgutil.iter_modules([str(Path(__file__).parent)]))
    known = [name.removeprefix("bench_") for name in found if name.startswith("bench_")]
    if unknown := set(sys.argv[1:]) - set(known):
        raise SystemExit(f"no benchmark named {', '.join(sorted(unknown))}; choose from {', '.join(known)}")
    print("| work | inplay | peer | peer's | ratio | target |\n| --- | --- | --- | --- | --- | --- |")
    for name in sys.argv[1:] or [name for name in known if name != "soak"]:
        for row in import_module(f"benchmarks.bench_{name}").rows():
            print(line(row), flush=True)


if __name__ == "__main__":
    main()
