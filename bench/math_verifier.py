"""Measures the math verifier against Math-Verify on the same cases, on one core.

Problems at even places in a file are the half to tune on, and those at odd places the half to report.
Build the jar first, for instance with `./whetstone --help`.
"""

import argparse
import gzip
import importlib
import json
import os
import re
import subprocess
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pyarrow.ipc
import pyarrow.parquet

ROOT = Path(__file__).resolve().parent.parent

# Published labels that are wrong, as data set, problem and response. These corrections are model-labelled.
RELABELLED: dict[tuple[str, int, int], bool] = {
    ("MATH responses", 72, 7): True,  # It answers 10000 for 10{,}000.
}


@dataclass(frozen=True)
class Case:
    problem: int
    index: int
    answer: str
    response: str
    label: bool


def rows(path: Path) -> list[Any]:
    data = path.read_bytes()
    return [json.loads(line) for line in (gzip.decompress(data) if path.suffix == ".gz" else data).splitlines()]


def own_and_other(pairs: list[tuple[str, str]]) -> list[Case]:
    """Each solution against its own answer, and against the next different one in its half."""
    cases = []
    for at, (answer, solution) in enumerate(pairs):
        others = pairs[at + 2 :: 2] + pairs[at % 2 : at : 2]
        other = next(other for other, _ in others if other != answer)
        cases += [Case(at, 0, answer, solution, True), Case(at, 1, other, solution, False)]
    return cases


def labelled(data: Path) -> dict[str, list[Case]]:
    models = ["6b_finetuning", "6b_verification", "175b_finetuning", "175b_verification"]
    return {
        "GSM8K responses": [
            Case(at, n, row["ground_truth"].rsplit("A:")[-1].strip(), row[model]["solution"], row[model]["is_correct"])
            for at, row in enumerate(rows(data / "labelled/gsm8k-model-solutions.jsonl.gz"))
            for n, model in enumerate(models)
        ],
        "MATH responses": [
            Case(at, n, row["gt"], response, row["score"][n])
            for at, row in enumerate(rows(data / "labelled/math-model-responses.jsonl.gz"))
            for n, response in enumerate(row["response"])
        ],
        "GSM8K solutions": own_and_other(
            [(final(row["answer"]), row["answer"]) for row in rows(data / "benchmarks/gsm8k-test.jsonl")]
        ),
        "MATH-500 solutions": own_and_other(
            [(row["answer"], row["solution"]) for row in rows(data / "benchmarks/math500.jsonl")]
        ),
    }


def final(solution: str) -> str:
    return solution.rsplit("####")[-1].strip()


def references(data: Path) -> dict[str, list[str]]:
    fields = {
        "benchmarks/math500.jsonl": "answer",
        "benchmarks/aime24.jsonl": "answer",
        "benchmarks/amc23.jsonl": "answer",
        "benchmarks/gsm8k-test.jsonl": "answer",
        "corpora/gsm8k-train.jsonl": "answer",
        "corpora/svamp.jsonl": "Answer",
        "corpora/mawps.jsonl": "target",
        "corpora/cmath-chinese.jsonl": "answer",
    }
    math = json.loads(gzip.decompress((data / "corpora/math-8k.json.gz").read_bytes()))
    verl = pyarrow.parquet.read_table(data / "corpora/deepscaler-verl.parquet")["reward_model"].to_pylist()
    limr = pyarrow.ipc.open_stream(data / "corpora/limr.arrow").read_all()["answer"].to_pylist()
    return {file: [final(str(row[field])) for row in rows(data / file)] for file, field in fields.items()} | {
        "math-8k": [row["answer"] or "" for row in math],
        "deepscaler": [reward["ground_truth"] or "" for reward in verl],
        "limr": [answer or "" for answer in limr],
    }


def hostile() -> list[tuple[str, str]]:
    """Responses of a megabyte, and answers that fill the limit on length with costly work."""
    floods = ["{", "\\boxed{", "\\boxed{1} ", "#### ", "#", "#### Step\n", "answer is ", "Answer: 1\n", "<answer>"]
    floods += ["</think>", "<", "think>", "9^{", "\\(", " ", "\n", "A: 1\n", "1,000", "or ", "答案是", "\\"]
    tails = ["or ", "\n", "or maybe. ", " ", "or 1\n", "or \\(", "the ", "$"]
    bombs = ["9^{9^{9^9}}", "(10^{9})!", "9999!", "\\binom{999999999}{4999}", "\\binom{99999999}{49999999}"]
    bombs += ["3^{41000}/7^{23000}", "\\sqrt{3^{41000}}", "\\lfloor 3^{41000}/7^{9000} \\rfloor", "e^{e^{13}}"]
    bombs += ["(x+y+1)^{999}", "x^{x^x}", "\\sin(x+i)", "\\arccos(9i)", "(1+i)^{\\pi i}", "\\sqrt2", "1e999", "1e-999"]
    bombs += ["(\\pi+i)^{999999}", "1^{9^{80}}", "\\lfloor\\pi^{999}\\rfloor", "\\pm1\\pm2\\pm3", "x\\ne\\ln 3", "x"]
    answers = [sign.join([bomb] * (1000 // (len(bomb) + 1))) for bomb in bombs for sign in "+*,="] + bombs
    answers += [piece * (999 // len(piece)) + "9" for piece in ["(", "\\sqrt", "\\sin", "9^", "9", "\\(", "|", "㎯"]]
    answers += ["\\{\\pm1," * 99 + "1" + "\\}" * 99, ",".join(f"x\\ne{n}" for n in range(100))]
    roots = [f"\\sqrt[3]{{{n}}}" for n in range(2, 70)]
    return (
        [("7", piece * (1_000_000 // len(piece))) for piece in floods]
        + [("7", start + tail * 50_000) for tail in tails for start in ["\\boxed{1}", "The answer is 1. "]]
        + [(wanted, f"\\boxed{{{answer}}}") for answer in answers for wanted in ["7", "x+y", "x>7"]]
        + [(answer, f"\\boxed{{2+{answer[:990]}}}") for answer in answers]
        + [(",".join(roots), "\\boxed{" + ",".join(f"{n}^{{1/3}}" for n in range(70, 2, -1)) + "}")]
    )


def whetstone(classpath: str, cases: list[list[tuple[str, str]]], attacks: list[tuple[str, str]]) -> Any:
    command = ["java", "-cp", classpath, str(ROOT / "bench/MathTimer.java")]
    request = json.dumps({"cases": cases, "hostile": attacks}).encode()
    environment = os.environ | {"OPT_OUT_TRACKING": "true"}
    return json.loads(subprocess.check_output(command, input=request, env=environment))


class Peer:
    """Math-Verify. Each reference is parsed once and off the clock, as a trainer could arrange."""

    def __init__(self) -> None:
        start = time.perf_counter()
        self.api = importlib.import_module("math_verify")
        self.api.verify(self.api.parse("$\\frac{1}{2}$"), self.api.parse("\\boxed{0.5}"))
        self.start_up = time.perf_counter() - start
        latex, expression = self.api.LatexExtractionConfig, self.api.ExprExtractionConfig
        self.targets = {
            "default": [latex(), expression()],
            "boxes first": [latex(boxed_match_priority=0), expression()],
            "expressions only": [expression()],
        }

    def judge(self, cases: list[Case], targets: str, respell: bool) -> tuple[list[bool], float]:
        """With `respell`, the markers that it does not know become one that it does."""
        golds = {answer: self.api.parse(f"\\boxed{{{answer}}}") for answer in {case.answer for case in cases}}
        marker = re.compile(r"(?m)^(A:|####)(?=.*\Z)")
        texts = [marker.sub("The final answer is", case.response) if respell else case.response for case in cases]
        start = time.process_time()
        verdicts = [
            self.api.verify(golds[case.answer], self.api.parse(text, self.targets[targets]))
            for case, text in zip(cases, texts, strict=True)
        ]
        return verdicts, time.process_time() - start

    def best(self, name: str, cases: list[Case]) -> tuple[str, bool]:
        """The configuration with the fewest errors on these cases, and the fastest of any that tie."""

        def cost(configuration: tuple[str, bool]) -> tuple[int, float]:
            verdicts, seconds = self.judge(cases, *configuration)
            return sum(verdict != truth(name, case) for verdict, case in zip(verdicts, cases, strict=True)), seconds

        respellings = [False, True] if name.startswith("GSM8K") else [False]
        return min(((targets, respell) for targets in self.targets for respell in respellings), key=cost)


def truth(name: str, case: Case) -> bool:
    return RELABELLED.get((name, case.problem, case.index), case.label)


def errors(verdicts: list[bool], labels: list[bool]) -> str:
    pairs = list(zip(verdicts, labels, strict=True))
    accepts, rejects = pairs.count((True, False)), pairs.count((False, True))
    wrong, right = labels.count(False), labels.count(True)
    return (
        f"false accepts {accepts}/{wrong} ({accepts / wrong:.2%}), "
        f"false rejects {rejects}/{right} ({rejects / right:.2%})"
    )


def compare(data: Path, half: int, classpath: str) -> None:
    everything = labelled(data)
    sets = {name: [case for case in cases if case.problem % 2 == half] for name, cases in everything.items()}
    ours = whetstone(classpath, [[(case.answer, case.response) for case in cases] for cases in sets.values()], [])
    peer = Peer()
    seconds = []
    for (name, cases), result in zip(sets.items(), ours["cases"], strict=True):
        configuration = peer.best(name, [case for case in everything[name] if case.problem % 2 == 0])
        theirs, their_seconds = peer.judge(cases, *configuration)
        seconds.append((result["seconds"], their_seconds))
        print(f"\n{name}: {len(cases)} cases; Math-Verify's targets and respelling: {configuration}")
        for who, verdicts, spent in zip(
            ["Whetstone", "Math-Verify"], [result["verdicts"], theirs], seconds[-1], strict=True
        ):
            print(f"  {who}: {len(cases) / spent:,.0f} verdicts/s")
            print(f"    as published: {errors(verdicts, [case.label for case in cases])}")
            print(f"    relabelled:   {errors(verdicts, [truth(name, case) for case in cases])}")
        print(f"  speed ratio {their_seconds / result['seconds']:.0f}")
        for case, mine, other in zip(cases, result["verdicts"], theirs, strict=True):
            if not mine == other == case.label:
                print(f"  {case.problem}.{case.index} label {case.label}, Whetstone {mine}, Math-Verify {other}:")
                print(f"    {case.answer!r} for {case.response[-90:]!r}")
    print(f"\nSpeed ratio over all cases: {sum(their for _, their in seconds) / sum(our for our, _ in seconds):.0f}")
    print(f"Loading and first verdict: Whetstone {ours['start_up']:.2f} s, Math-Verify {peer.start_up:.2f} s")


def stress(data: Path, classpath: str) -> None:
    corpora, attacks = references(data), hostile()
    boxed = [[(answer, f"\\boxed{{{answer}}}") for answer in answers] for answers in corpora.values()]
    usual = [[(case.answer, case.response) for case in cases] for cases in labelled(data).values()]
    warm = whetstone(classpath, boxed + usual, attacks)
    print("\nReferences that do not equal themselves in a box:")
    for (name, answers), result in zip(corpora.items(), warm["cases"], strict=False):
        failed = [answer for answer, verdict in zip(answers, result["verdicts"], strict=True) if not verdict]
        print(f"  {name}: {len(failed)}/{len(answers)} {failed or ''}")
    print(f"\n{len(attacks)} hostile cases, of which {sum(one['correct'] for one in warm['hostile'][0])} are accepted")
    for at, timed in enumerate(warm["hostile"]):
        slowest, (answer, response) = max(zip((one["seconds"] for one in timed), attacks, strict=True))
        print(f"  round {at + 1}: slowest {1000 * slowest:.1f} ms, {response[:40]!r} for {answer[:20]!r}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of public data sets")
    parser.add_argument("--half", choices=["tune", "report"], default="report")
    parser.add_argument("--only", choices=["compare", "stress"])
    parser.add_argument("--classpath", default=f"{ROOT}/jobs/target/spark/*:{ROOT}/jobs/target/whetstone.jar")
    arguments = parser.parse_args()
    os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
    if arguments.only != "stress":
        compare(arguments.data, int(arguments.half == "report"), arguments.classpath)
    if arguments.only != "compare":
        stress(arguments.data, arguments.classpath)


if __name__ == "__main__":
    main()
