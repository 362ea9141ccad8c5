"""What GRPO teaches SmolLM2-135M with conf/smollm.conf, beside a control whose rewards are shuffled.

Each seed's control starts from a copy of the steps before training. A rerun skips what is finished,
and its minutes count only what was left.
"""

import json
import shutil
import subprocess
import time
from pathlib import Path

import harness

RECIPE = harness.ROOT / "conf/smollm.conf"
# The recipe's domains are the right answers.
LABELS = {"A": "true", "B": "false", "C": "unknown"}


def share_steps(run: Path, control: Path) -> None:
    """Copies a finished run, less what its training made, unless the control has begun."""
    if control.exists():
        return
    partial = control.with_name(control.name + ".partial")
    shutil.rmtree(partial, ignore_errors=True)
    trained = shutil.ignore_patterns("checkpoint", "after", "*.jsonl", "summary.json", "report.html")
    shutil.copytree(run, partial, ignore=trained)
    partial.rename(control)


def train(launcher: Path, data: Path, out: Path, seed: int, shuffled: bool) -> float:
    """Runs the recipe, prints its line, and gives its gain in points of pass@1."""
    settings = [
        f"seed={seed}",
        f"sources.proofwriter.path={data / 'corpora/proofwriter.json.gz'}",
        f"held-out.path={data / 'benchmarks/proofwriter-test.json.gz'}",
        f"train.shuffle-rewards={json.dumps(shuffled)}",
    ]
    flags = [part for setting in settings for part in ("--set", setting)]
    start = time.monotonic()
    subprocess.run([launcher, "run", RECIPE, "--out", out, *flags], check=True, stdout=subprocess.DEVNULL)
    minutes = (time.monotonic() - start) / 60
    details = json.loads((out / "summary.json").read_text())["eval"]["details"]
    before, after = details["before"], details["after"]
    gain: float = 100 * (after["pass_at_1"] - before["pass_at_1"])
    cells = [
        str(seed),
        "shuffled" if shuffled else "real",
        *(f"{100 * x['pass_at_1']:.1f} ± {100 * x['standard_error']:.1f}" for x in (before, after)),
        f"{gain:+.1f}",
        *(change(before["domains"][label], after["domains"][label], "pass_at_1") for label in LABELS),
        change(before, after, "greedy"),
        change(before, after, "unreadable"),
        f"{minutes:.1f}",
    ]
    print(f"| {' | '.join(cells)} |", flush=True)
    return gain


def change(before: harness.Row, after: harness.Row, figure: str) -> str:
    return f"{100 * before[figure]:.1f} to {100 * after[figure]:.1f}"


def main() -> None:
    parser = harness.parser(__doc__)
    parser.add_argument("--seeds", type=int, nargs="+", default=[1, 2, 3])
    args = parser.parse_args()
    domains = [f"Answer is {label}" for label in LABELS.values()]
    columns = ["Seed", "Rewards", "pass@1 before", "After", "Gain", *domains, "Greedy", "Unreadable", "Minutes"]
    print(f"| {' | '.join(columns)} |\n{'| --- ' * len(columns)}|", flush=True)
    gains = []
    for seed in args.seeds:
        run, control = args.work / f"seed-{seed}", args.work / f"seed-{seed}-shuffled"
        real = train(args.whetstone, args.data, run, seed, shuffled=False)
        share_steps(run, control)
        gains.append((real, train(args.whetstone, args.data, control, seed, shuffled=True)))
    met = sum(real >= 10 and shuffled < real / 3 for real, shuffled in gains)
    print(f"\n{met} of {len(gains)} seeds gained 10 points or more, with under a third of that in the control.")


if __name__ == "__main__":
    main()
