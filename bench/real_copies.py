"""Measures how many real copies decontam finds between public sets that retyped the same problems.

real_copies.csv has the row numbers of the pairs that --candidates lists, which were then read and model-labelled.
Candidates come from TF-IDF over character 4-grams, which decontam does not use. A row with no label counts as clean.
"""

import csv
import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import harness
from harness import Row


class Comparison(NamedTuple):
    benchmark: Path
    corpus: Path
    least_cosine: float


def comparisons(data: Path, clones: Path) -> dict[str, Comparison]:
    qwen, omni = clones / "Qwen2.5-Math/evaluation/data", clones / "omni-math-rule/omni_math_rule.jsonl"
    return {
        "olympiadbench/omni": Comparison(qwen / "olympiadbench/test.jsonl", omni, 0.3),
        "amc23/gaokao": Comparison(qwen / "amc23/test.jsonl", qwen / "gaokao2023en/test.jsonl", 0.3),
        "omni/math": Comparison(omni, data / "corpora/math-8k.json.gz", 0.445),
    }


def question(row: Row) -> str:
    return f"{row.get('context') or ''} {row.get('problem') or row.get('question') or row['prompt']}".strip()


def grams(text: str) -> set[str]:
    letters = re.sub(r"[^a-z0-9]", "", re.sub(r"(?s)\[asy\].*?\[/asy\]|\\[a-z]+", "", text.lower())).ljust(4)
    return {letters[start : start + 4] for start in range(len(letters) - 3)}


def candidates(items: list[str], problems: list[str], least: float) -> Iterator[tuple[int, int, float]]:
    """Each item and problem, numbered from 1, whose cosine is at least `least`."""
    texts = [grams(text) for text in items + problems]
    counts = Counter(gram for text in texts for gram in text)
    weights = {gram: math.log(len(texts) / count) ** 2 for gram, count in counts.items()}
    norms = [math.sqrt(sum(weights[gram] for gram in text)) for text in texts]
    holders = defaultdict(list)
    for number in range(len(items), len(texts)):
        for gram in texts[number]:
            holders[gram].append(number)
    for item in range(len(items)):
        products: dict[int, float] = defaultdict(float)
        for gram in texts[item]:
            for number in holders[gram]:
                products[number] += weights[gram]
        for number, product in sorted(products.items()):
            cosine = product / (norms[item] * norms[number])
            if cosine >= least:
                yield item + 1, number - len(items) + 1, cosine


def measure(launcher: Path, work: Path, name: str, files: Comparison) -> None:
    with Path(__file__).with_name("real_copies.csv").open() as file:
        labels = [row for row in csv.DictReader(file) if row["sets"] == name]
    harness.whetstone(launcher, "ingest", files.corpus, "--keep", harness.EVERY_RULE, "--out", work / "in", "--json")
    flags: list[str | Path] = ["--benchmark", files.benchmark, "--out", work / "out", "--json"]
    read = harness.whetstone(launcher, "decontam", work / "in", *flags)[0]["read"]
    dropped = {row["origin"]["position"] for row in harness.whetstone(launcher, "show", work / "out", "--dropped")}
    cells = []
    for parities in ((0, 1), (1,), (0,)):
        copies = {int(row["row"]) for row in labels if row["label"] == "copy" and int(row["item"]) % 2 in parities}
        cells.append(f"{len(copies & dropped)} of {len(copies)}")
    copies = {int(row["row"]) for row in labels if row["label"] == "copy"}
    cells.append(f"{len(dropped - copies)} of {read - len(copies):,} {sorted(dropped - copies)}")
    print(f"| {name} |", " | ".join(cells), "|", flush=True)


def main() -> None:
    parser = harness.parser(__doc__)
    parser.add_argument("clones", type=Path, help="has clones of QwenLM/Qwen2.5-Math and KbsdJames/omni-math-rule")
    parser.add_argument("--only", help="one pair of sets, such as olympiadbench/omni")
    parser.add_argument("--candidates", action="store_true", help="only list the pairs that need a label")
    given = parser.parse_args()
    if not given.candidates:
        print("| Benchmark/corpus | Copies found | Of odd items | Of even items | Other rows dropped |")
    for name, files in comparisons(given.data, given.clones).items():
        if given.only not in (None, name):
            continue
        if given.candidates:
            items, problems = ([question(row) for row in harness.read(file)] for file in files[:2])
            for item, row, cosine in candidates(items, problems, files.least_cosine):
                print(f"{name},{item},{row},{cosine:.2f}")
        else:
            measure(given.whetstone, given.work / "copies" / name, name, files)


if __name__ == "__main__":
    main()
