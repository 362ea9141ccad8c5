"""check_run.py RUN [LEAST_GAIN]: reads a finished run with pyarrow, and checks what it claims."""

import json
import sys
from pathlib import Path

import pyarrow.parquet


def rows(folder: Path) -> int:
    return sum(pyarrow.parquet.read_table(shard).num_rows for shard in folder.glob("*.parquet"))


def check(run: Path, least_gain: float) -> None:
    summary = json.loads((run / "summary.json").read_text())
    for step in summary["funnel"]:
        kept, dropped = rows(run / step["folder"] / "data"), rows(run / step["folder"] / "dropped")
        if (kept, dropped, kept + dropped) != (step["kept"], step["dropped"], step["read"]):
            sys.exit(f"{step['folder']} holds {kept} kept and {dropped} dropped rows, but reports {step}")
    if not 0 < (run / "report.html").stat().st_size < 5_000_000:
        sys.exit(f"{run}/report.html is empty, or over 5 MB")
    gain = summary["eval"]["after"] - summary["eval"]["before"]
    if gain < least_gain:
        sys.exit(f"Held-out pass@1 changed by {gain:.3f}, under {least_gain}")
    print(f"{run}: {len(summary['funnel'])} datasets add up; held-out pass@1 changed by {gain:.3f}")


if __name__ == "__main__":
    check(Path(sys.argv[1]), float(sys.argv[2]) if len(sys.argv) > 2 else float("-inf"))
