"""The peak resident memory of whole runs on the CPU, against what --dry-run says it will be.

7b: random bfloat16 weights shaped like Qwen2.5-7B go through an estimate and a LoRA GRPO step. The run is killed
once it has a checkpoint, and a second run resumes it and saves the adapter.
A number N: one update of every weight in float32, on one sequence of N tokens, in SmolLM2-135M's shape.
"""

import argparse
import json
import os
import shutil
import subprocess
import sys
import time
from pathlib import Path

import harness

# A response of the random model stops at a 1 and passes, or at a comma and fails, so groups have a signal.
LORA_RECIPE = """
sources = [{ path = problems.jsonl, verifier = constraints, instruction = "" }]
generation { max-tokens = 4, temperature = 1, stop = ["1", ","] }
stages = [{
  name = lora
  estimate.rollouts = 8
  train { steps = 2, problems-per-step = 2, rollouts = 8, checkpoint-every = 1, lora-rank = 16, save = adapter }
}]
"""
LONG_RECIPE = """
sources = [{ path = problems.jsonl, instruction = "" }]
warm-up { steps = 1, problems-per-step = 1 }
"""
SHARED = """
engine.device = cpu
held-out { path = held-out.jsonl, instruction = "" }
eval { rollouts = 1, max-tokens = 2 }
"""
QUESTION = "What is 1 + 1?"


def peak(command: list[str | Path], folder: Path, kill_at: Path | None = None) -> int:
    """The most bytes that the command had resident. It is killed once the file kill_at exists."""
    with (folder / "log").open("a") as log:
        process = subprocess.Popen(command, cwd=folder, stdout=log, stderr=log)
    while (ended := os.wait4(process.pid, os.WNOHANG))[0] == 0:
        if kill_at and kill_at.exists():
            os.kill(process.pid, 9)
        time.sleep(0.5)
    if ended[1] != (9 if kill_at else 0):
        sys.exit(f"The run did not end as expected; its log is {folder / 'log'}.")
    return ended[2].ru_maxrss << 10


def measure(launcher: Path, work: Path, case: str) -> harness.Row:
    folder = work / f"memory-{case}"
    shutil.rmtree(folder, ignore_errors=True)
    shape = "Qwen2.5-7B" if case == "7b" else "SmolLM2-135M"
    # In a process of its own, since a child's peak counts what its parent held.
    subprocess.run([sys.executable, harness.ROOT / "bench/random_model.py", shape, work / shape], check=True)
    if case == "7b":
        rule = {"instruction_id_list": ["punctuation:no_comma"], "kwargs": [{}]}
        rows = [{"prompt": prompt} | rule for prompt in ("Greet me with no comma.", "Name a tree without commas.")]
        recipe = LORA_RECIPE
    else:
        # The prompt has a line break, and the solution an EOS.
        rows = [
            {"question": QUESTION, "answer": "2", "solution": "1 + 1 = 2".rjust(int(case) - len(QUESTION) - 2, "x")}
        ]
        recipe = f"{LONG_RECIPE}generation.max-tokens = {int(case) - 512}\n"
    harness.write(folder / "problems.jsonl", rows)
    harness.write(folder / "held-out.jsonl", [{"question": "Halve 14.", "answer": "7"}])
    (folder / "recipe.conf").write_text(f"model = {json.dumps(str(work / shape))}{SHARED}{recipe}")

    run: list[str | Path] = [launcher, "run", folder / "recipe.conf", "--out", folder / "run"]
    plan = json.loads(subprocess.check_output([*run, "--dry-run", "--json"], cwd=folder))
    planned = max(step["peak_bytes"] for step in plan["memory"])
    start = time.perf_counter()
    peaks = [peak(run, folder, folder / "run/stages/lora/resume/state.json")] if case == "7b" else []
    peaks.append(peak(run, folder))
    steps = harness.read(folder / "run/metrics.jsonl")
    if not all(step["gradient_norm"] > 0 for step in steps):
        sys.exit(f"A step in {folder / 'run'} made no update, so its memory was not measured.")
    return {
        "case": case,
        "peak_gib": [round(each / 2**30, 2) for each in peaks],
        "dry_run_gib": round(planned / 2**30, 2),
        "dry_run_error": f"{planned / max(peaks) - 1:+.0%}",
        "seconds": round(time.perf_counter() - start),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("work", type=Path, help="a folder with 17 GB free")
    parser.add_argument("cases", nargs="*", default=["7b", "4096", "8192", "32768"])
    parser.add_argument("--whetstone", type=Path, default=harness.ROOT / "whetstone")
    given = parser.parse_args()
    for case in given.cases:
        print(json.dumps(measure(given.whetstone.resolve(), given.work.resolve(), case)), flush=True)


if __name__ == "__main__":
    main()
