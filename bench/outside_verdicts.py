"""Measures the math and label verifiers on other projects' data.

The folder holds checkouts of uw-nsl/TinyV, huggingface/Math-Verify, QwenLM/Qwen2.5-Math and KbsdJames/omni-math-rule.
HardVerify-Math's rows at even places are the half to tune on, and those at odd places the half to report.
"""

import argparse
import ast
import json
import re
import shlex
import subprocess
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parent.parent

# The field of each set's reference. The sets of options are in `choices`.
ANSWER_FIELDS = {
    "aime24": "answer",
    "amc23": "answer",
    "asdiv": "answer",
    "carp_en": "answer",
    "cmath": "answer",
    "cn_middle_school": "answer",
    "college_math": "answer",
    "gaokao2023en": "answer",
    "gaokao2024_mix": "answer",
    "gaokao_math_cloze": "answer",
    "mawps": "target",
    "olympiadbench": "final_answer",
    "omni_math_rule": "answer",
    "svamp": "Answer",
}


@dataclass(frozen=True)
class Case:
    group: str
    answer: str
    response: str
    expected: bool
    verifier: str = "math"


def boxed(answer: str) -> str:
    return f"So the result is $\\boxed{{{answer}}}$."


def hard_verify(data: Path) -> Iterator[Case]:
    for at, row in enumerate(json.loads((data / "TinyV/benchmarks/HardVerify-Math.json").read_text())):
        half = "report" if at % 2 else "tune"
        yield Case(f"HardVerify-Math, {half} half, right", row["ground_truth"], boxed(row["fn_output"]), True)
        yield Case(f"HardVerify-Math, {half} half, wrong", row["ground_truth"], boxed(row["tn_output"]), False)


def math_verify(data: Path) -> Iterator[Case]:
    """Every test that is a literal reference, response and verdict. The files are parsed, and never run."""
    for file in sorted((data / "Math-Verify/tests").glob("test_*.py")):
        for call in ast.walk(ast.parse(file.read_text())):
            if not (isinstance(call, ast.Call) and ast.unparse(call.func) == "pytest.mark.parametrize"):
                continue
            names = ast.literal_eval(call.args[0]).replace(" ", "").split(",")
            if names[:2] == ["gold", "pred"]:
                for row in ast.iter_child_nodes(call.args[1]):
                    if not isinstance(row, ast.Tuple) or any(isinstance(part, ast.JoinedStr) for part in row.elts):
                        continue
                    test = dict(zip(names, ast.literal_eval(row), strict=True))
                    expected = bool(test.get("expected", test.get("result")))
                    group = f"Math-Verify's tests, {'equal' if expected else 'not equal'}"
                    yield Case(group, test["gold"], test["pred"], expected)


def rows(data: Path, name: str) -> list[Any]:
    checkout = "omni-math-rule" if name == "omni_math_rule" else "Qwen2.5-Math"
    return [json.loads(line) for line in (data / checkout / "evaluation/data" / name / "test.jsonl").open()]


def as_a_model_writes(reference: Any) -> str:
    """Leaves out math delimiters, a unit in brackets and a name on the left, and changes the layout."""
    text = ", ".join(reference) if isinstance(reference, list) else str(reference)
    text = text.replace("\frac", "\\frac").replace("\neq", "\\neq")  # Some references lost a backslash.
    text = re.sub(r"(?<!\\)\$|\\[()]|\\left\b|\\right\b", "", text).strip().rstrip(".")
    text = re.sub(r"^([\d.,/: ]+) \([A-Za-z][A-Za-z ]{2,}\)$", r"\1", text)
    text = re.sub(r"^[a-z] ?= ?(-?\d+)$", r"\1", text)
    text = re.sub(r"^(-?\d+)\.0$", r"\1", text)
    return re.sub(r"\s*([=+])\s*", r" \1 ", text).replace("\\frac", "\\dfrac")


def references(data: Path) -> Iterator[Case]:
    """Each reference against itself, and against itself with its first number raised by one."""
    for name, field in ANSWER_FIELDS.items():
        for row in rows(data, name):
            answer = json.dumps(row[field]) if isinstance(row[field], list) else str(row[field])
            written = as_a_model_writes(row[field])
            yield Case(f"References, {name}", answer, boxed(written), True)
            changed = re.sub(r"\d+", lambda digits: str(int(digits[0]) + 1), written, count=1)
            if changed != written:
                yield Case("References with a number changed", answer, boxed(changed), False)


def choices(data: Path) -> Iterator[Case]:
    """Each option by its letter and its text. One whose text is also the right option's is left out."""
    problems = [("aqua", [text[2:] for text in row["options"]], row["correct"]) for row in rows(data, "aqua")]
    problems += [("mmlu_stem", row["choices"], "ABCD"[row["answer"]]) for row in rows(data, "mmlu_stem")]
    problems += [
        ("gaokao_math_qa", list(row["options"].values()), ", ".join(re.findall("[A-D]", row["label"])))
        for row in rows(data, "gaokao_math_qa")
    ]
    for name, options, right in problems:
        answer = json.dumps({"choice": right, "options": options})
        texts = dict(zip("ABCDE", options, strict=False))
        stated = f"{right}) {texts[right]}" if right in texts else right
        yield Case(f"References, {name}", answer, f"Answer: {stated}", True, "label")
        for letter, text in texts.items():
            if letter != right and text != texts.get(right):
                yield Case("Wrong options", answer, f"Answer: {letter}) {text}", False, "label")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of checkouts")
    parser.add_argument("--whetstone", default=str(ROOT / "whetstone"), help="the command to measure")
    parser.add_argument("--show", default="^$", help="list the differences in the groups that match this pattern")
    arguments = parser.parse_args()
    cases = [case for source in (hard_verify, math_verify, references, choices) for case in source(arguments.data)]
    lines = [
        json.dumps({"verifier": case.verifier, "answer": case.answer, "response": case.response}) for case in cases
    ]
    command = [*shlex.split(arguments.whetstone), "verify", "-"]
    output = subprocess.check_output(command, input="\n".join(lines) + "\n", text=True)
    groups: dict[str, list[tuple[Case, Any]]] = {}
    for case, line in zip(cases, output.rstrip("\n").split("\n"), strict=True):
        groups.setdefault(case.group, []).append((case, json.loads(line)))
    for group, judged in sorted(groups.items()):
        print(f"{group}: {sum(verdict['correct'] is True for _, verdict in judged)} of {len(judged)} accepted")
        for case, verdict in judged:
            if re.search(arguments.show, group) and (verdict["correct"] is True) != case.expected:
                print(f"  {verdict['status']}: {case.answer!r} for {case.response!r}")


if __name__ == "__main__":
    main()
