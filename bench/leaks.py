"""Measures what Whetstone, datatrove and a plain 8-gram rule drop, of planted leaks and of real corpora.

Odd-numbered items and rows are for tuning, and even-numbered ones are reported.
"""

import csv
import random
import re
import shutil
from pathlib import Path

import disguises
import harness
from harness import Row

ENCODER = "sentence-transformers/all-MiniLM-L6-v2"
CORPORA = [
    "gsm8k-train.jsonl",
    "math-8k.json.gz",
    "deepscaler-verl.parquet",
    "svamp.jsonl",
    "mawps.jsonl",
    "cmath-chinese.jsonl",
    "proofwriter.json.gz",
    "logical-deduction.json.gz",
    "prontoqa.json.gz",
    "mbpp.jsonl",
]


def planted(data: Path, parity: int) -> list[Row]:
    filler = " ".join(row["input"] for row in harness.read(data / "corpora" / "mawps.jsonl")).split()
    rows = []
    for item in harness.items(data):
        draw = random.Random(f"{item['benchmark']} {item['number']}")
        text = item["question"]
        forms = {
            "verbatim": text,
            "reformatted": disguises.reformatted(text, draw),
            "embedded": disguises.embedded(text, draw, filler),
            "reformatted and embedded": disguises.embedded(disguises.reformatted(text, draw), draw, filler),
        }
        for kind, form in forms.items() if item["number"] % 2 == parity else []:
            # Half get a wrong answer, so that the text alone must give them away.
            answer = item["answer"] if item["answer"] and draw.random() < 0.5 else "-12345"
            rows.append({"question": form, "answer": answer, "kind": kind})
    for number, row in enumerate(harness.read(data / "labelled" / "gsm8k-test-reworded.jsonl"), 1):
        question, _, answer = row["text"].removeprefix("Question: ").partition("\nAnswer:")
        if number % 2 == parity:
            rows.append({"question": question, "answer": answer.split("####")[-1].strip(), "kind": "reworded"})
    return rows


def real(launcher: Path, data: Path, work: Path, parity: int) -> list[Row]:
    """The corpora's rows, each of the kind that real_leaks.csv (model-labelled) gives it, or else clean."""
    with Path(__file__).with_name("real_leaks.csv").open() as file:
        labels = {(row["corpus"], int(row["row"])): row["label"] for row in csv.DictReader(file)}
    files = [data / "corpora" / name for name in CORPORA]
    harness.whetstone(launcher, "ingest", *files, "--keep", harness.EVERY_RULE, "--out", work / "real", "--json")
    rows = []
    for row in harness.whetstone(launcher, "show", work / "real"):
        place = CORPORA[row["origin"]["input"]], row["origin"]["position"]
        if place[1] % 2 == parity:
            text = "\n\n".join(message["content"] for message in row["prompt"])
            kind = "real " + labels.get(place, "clean")
            rows.append({"question": text, "answer": row["answer"], "kind": kind})
    return rows


def eight_grams(text: str) -> set[tuple[str, ...]]:
    words = re.findall(r"\w+", text.lower())
    return {tuple(words[start : start + 8]) for start in range(len(words) - 7)}


def main() -> None:
    parser = harness.parser(__doc__)
    parser.add_argument("--tune", action="store_true", help="use the half that is for tuning")
    given = parser.parse_args()
    launcher, data, work = given.whetstone, given.data, given.work / "leaks"
    shutil.rmtree(work / "peer", ignore_errors=True)
    rows = planted(data, int(given.tune)) + real(launcher, data, work, int(given.tune))
    lines = ({"id": n, "question": row["question"], "answer": row["answer"]} for n, row in enumerate(rows, 1))
    corpus = harness.write(work / "corpus" / "all.jsonl", lines)
    harness.whetstone(launcher, "ingest", corpus, "--keep", harness.EVERY_RULE, "--out", work / "all", "--json")

    dropped: dict[str, set[int]] = {}
    for name, flags in {"Whetstone": [], "with second pass": ["--embedding-model", ENCODER]}.items():
        out = work / name
        harness.whetstone(
            launcher, "decontam", work / "all", *harness.benchmark_flags(data), *flags, "--out", out, "--json"
        )
        dropped[name] = {row["origin"]["position"] for row in harness.whetstone(launcher, "show", out, "--dropped")}
    dropped["datatrove"] = {int(row["id"]) for row in harness.datatrove("decontam", corpus.parent, work / "peer", data)}
    known = {gram for item in harness.items(data) for gram in eight_grams(item["question"])}
    dropped["8-gram rule"] = {n for n, row in enumerate(rows, 1) if not known.isdisjoint(eight_grams(row["question"]))}

    print("| Rows | Count |", " | ".join(dropped), "|")
    for kind in dict.fromkeys(row["kind"] for row in rows):
        own = {n for n, row in enumerate(rows, 1) if row["kind"] == kind}
        cells = [f"{len(own & numbers):,} ({len(own & numbers) / len(own):.2%})" for numbers in dropped.values()]
        print(f"| {kind} | {len(own):,} |", " | ".join(cells), "|")


if __name__ == "__main__":
    main()
