"""Writes any number of distinct problems whose sentences are real, with copies and leaks among them."""

import random
import re
from collections import deque
from collections.abc import Iterator
from multiprocessing import Pool
from pathlib import Path

import harness
from harness import Row

FILE_ROWS = 125_000
EXACT_COPIES, NEAR_COPIES, LEAKS = 0.02, 0.01, 0.001


def templates(data: Path) -> list[tuple[list[str], list[str], list[str]]]:
    """For GSM8K and for MATH: statements, questions and solutions, with %d for each number."""
    pools = []
    for name, field in (("gsm8k-train.jsonl", "question"), ("math-8k.json.gz", "prompt")):
        rows = harness.read(data / "corpora" / name)
        texts = [re.sub(r"\d+", "%d", row[field].replace("%", "%%")) for row in rows if "[asy]" not in row[field]]
        sentences = [re.split(r"(?<=[.?])\s+", text.strip()) for text in texts]
        solutions = [row["answer"].split("####")[0] if "####" in row["answer"] else "" for row in rows]
        pools.append(([each for own in sentences for each in own[:-1]], [own[-1] for own in sentences], solutions))
    return pools


def problems(data: Path, count: int, seed: int) -> Iterator[Row]:
    draw = random.Random(seed)
    pools, items = templates(data), harness.items(data)
    earlier: deque[Row] = deque(maxlen=FILE_ROWS)
    for _ in range(count):
        chance = draw.random()
        if earlier and chance < EXACT_COPIES:
            yield draw.choice(earlier)
        elif earlier and chance < EXACT_COPIES + NEAR_COPIES:
            original = draw.choice(earlier)
            yield {**original, "question": "Try this. " + original["question"]}
        elif chance > 1 - LEAKS:
            item = draw.choice(items)
            yield {"question": item["question"], "answer": item["answer"] or "0"}
        else:
            statements, questions, solutions = draw.choice(pools)
            text = " ".join([*draw.choices(statements, k=draw.randint(2, 3)), draw.choice(questions)])
            numbers = tuple(2 + int(draw.random() ** 3 * 300) for _ in range(text.replace("%%", "").count("%d")))
            solution, answer = draw.choice(solutions), str(draw.randrange(1000))
            earlier.append({"question": text % numbers, "answer": f"{solution}#### {answer}" if solution else answer})
            yield earlier[-1]


def skewed(count: int) -> dict[str, Iterator[Row]]:
    """The two worst cases for dedupe: one row over and over, and different questions that all share buckets."""
    story = "A baker wakes early and bakes 24 loaves for the market in the old town square, by the church. " * 2
    story += "Her customers wait in line before the bell rings, and she sells 9 to the school across the river. "
    names = ("".join(chr(ord("a") + int(digit)) for digit in str(number)) for number in range(count))
    return {
        "copies of one row": ({"question": story + "How many are left?", "answer": "15"} for _ in range(count)),
        "rows in one bucket": (
            {"question": f"{story}How many are left for Q{name}?", "answer": "15"} for name in names
        ),
    }


def write_file(data: Path, file: Path, count: int, seed: int) -> None:
    harness.write(file, problems(data, count, seed))


def corpus(data: Path, folder: Path, count: int) -> Path:
    """Fills the folder with JSONL files, at least two, unless an earlier run has."""
    files = max(2, count // FILE_ROWS)
    if not (folder / "_done").exists():
        with Pool() as pool:
            pool.starmap(write_file, [(data, folder / f"{n:05}.jsonl", count // files, n) for n in range(files)])
        (folder / "_done").touch()
    return folder
