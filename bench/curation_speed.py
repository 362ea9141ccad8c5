"""Times whole commands of Whetstone and of datatrove on the same problems, one after the other."""

import os
import shutil
import time
from pathlib import Path

import harness
import synthetic

STARTUP_ROWS = 100


def measure(launcher: Path, data: Path, work: Path, count: int, peer: bool) -> dict[str, float]:
    """Seconds for each command."""
    corpus = synthetic.corpus(data, work / f"corpus-{count}", count)
    out = work / "out"
    shutil.rmtree(out, ignore_errors=True)
    commands: dict[str, list[str | Path]] = {
        "ingest": [corpus, "--keep", "needs_picture,proof,several_questions"],
        "dedupe": [out / "ingest"],
        "decontam": [out / "ingest", *harness.benchmark_flags(data)],
    }
    seconds = {}
    for step, arguments in commands.items():
        start = time.monotonic()
        summary = harness.whetstone(launcher, step, *arguments, "--out", out / step, "--json")[0]
        seconds[step] = time.monotonic() - start
        print(f"{count:,} rows, {step}: {seconds[step]:.1f} s, read {summary['read']:,}, dropped {summary['reasons']}")
        if peer and step != "ingest":
            start = time.monotonic()
            dropped = harness.datatrove(step, corpus, out / f"datatrove-{step}", data)
            theirs = time.monotonic() - start
            print(f"  datatrove: {theirs:.1f} s, dropped {len(dropped):,}; {theirs / seconds[step]:.1f} times as long")
    shutil.rmtree(out)
    return seconds


def measure_skew(launcher: Path, work: Path, count: int) -> None:
    out = work / "out"
    for name, rows in synthetic.skewed(count).items():
        harness.whetstone(launcher, "ingest", harness.write(out / "a.jsonl", rows), "--out", out / "in", "--json")
        start = time.monotonic()
        summary = harness.whetstone(launcher, "dedupe", out / "in", "--out", out / "dedupe", "--json")[0]
        print(f"{count:,} {name}, dedupe: {time.monotonic() - start:.1f} s, kept {summary['kept']:,}")
        shutil.rmtree(out)


def main() -> None:
    parser = harness.parser(__doc__)
    parser.add_argument("--rows", type=int, default=1_000_000)
    parser.add_argument("--no-peer", action="store_true", help="time only Whetstone")
    parser.add_argument("--tenfold", action="store_true", help="also time Whetstone on ten times the rows")
    parser.add_argument("--skewed", action="store_true", help="time only dedupe, on its worst cases")
    given = parser.parse_args()
    os.environ["WHETSTONE_JAVA_OPTS"] = "-Xmx4g"
    # Builds the jar if need be, outside any timing.
    harness.whetstone(given.whetstone, "generate", "lists", "--count", "1", "--seed", "1")
    if given.skewed:
        measure_skew(given.whetstone, given.work, given.rows)
        return
    measure(given.whetstone, given.data, given.work, STARTUP_ROWS, not given.no_peer)
    once = measure(given.whetstone, given.data, given.work, given.rows, not given.no_peer)
    if given.tenfold:
        for step, seconds in measure(given.whetstone, given.data, given.work, given.rows * 10, False).items():
            print(f"{step}: ten times the rows take {seconds / once[step]:.1f} times as long")


if __name__ == "__main__":
    main()
