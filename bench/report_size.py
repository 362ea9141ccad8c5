"""Runs a recipe on a large corpus, and measures its report: the size, and the time to write it again."""

import json
import os
import subprocess
import time

import harness
import synthetic

MOST_BYTES = 5_000_000


def main() -> None:
    parser = harness.parser(__doc__)
    parser.add_argument("--rows", type=int, default=10_000_000)
    given = parser.parse_args()
    corpus = synthetic.corpus(given.data, given.work / f"corpus-{given.rows}", given.rows)
    # The model is only there to give every section of the report something to show.
    recipe = {
        "sources": [{"path": str(corpus), "domain": "math"}],
        "benchmarks": [{"path": str(given.data / "benchmarks" / name)} for name in harness.BENCHMARKS],
        "held-out": {"size": 20},
        "scratch-model": {"layers": 1, "hidden": 16, "heads": 2, "context": 4096},
        "generation": {"max-tokens": 4},
        "stages": [
            {"name": "brief", "limit": 50, "estimate": {"rollouts": 4}, "train": {"steps": 5, "problems-per-step": 2}}
        ],
    }
    run = given.work / f"run-{given.rows}"
    (given.work / "report.conf").write_text(json.dumps(recipe))
    os.environ["WHETSTONE_JAVA_OPTS"] = "-Xmx4g"
    summary = harness.whetstone(given.whetstone, "run", given.work / "report.conf", "--out", run, "--json")[0]
    (run / "report.html").unlink()
    # Far less than the corpus, so the report cannot be holding it.
    os.environ["WHETSTONE_JAVA_OPTS"] = "-Xmx512m"
    start = time.monotonic()
    subprocess.run([given.whetstone, "report", run], check=True)
    seconds, size = time.monotonic() - start, (run / "report.html").stat().st_size
    for step in summary["funnel"]:
        print(f"{step['folder']}: read {step['read']:,}, dropped {step['reasons']}")
    print(f"{size:,} bytes, written in {seconds:.1f} s with a heap of 512 MB; the run took {summary['seconds']} s")
    if size >= MOST_BYTES:
        raise SystemExit(f"The report must stay under {MOST_BYTES:,} bytes.")


if __name__ == "__main__":
    main()
