"""The ways in which a benchmark item changes on its way into a corpus, with its words unchanged."""

import random
import re
import textwrap
from collections.abc import Callable

FILLER_WORDS = 300
WRAPPERS = [
    "Solve the following problem step by step. {} Put your final answer in \\boxed{{}}.",
    "### Problem 17\n\n{}\n\n### Solution",
    "Q: {}\nA: Let's think step by step.",
    'A student was asked "{}" and could not answer. Can you?',
]
LATEX = [
    (r"\\frac", r"\\dfrac"),
    (r"\\le(?![a-z])", r"\\leq"),
    (r"\\ge(?![a-z])", r"\\geq"),
    (r"\\left|\\right(?![a-z])", ""),
    (r"\\times", r"\\cdot"),
    (r"\^(\w)", r"^{\1}"),
    (r"\\[lc]dots", r"\\dots"),
    (r"(?<!\\)\$((?:\\.|[^$\\])+)\$", r"\\(\1\\)"),
]
UNICODE = [
    (r"\\frac\{(\w)\}\{(\w)\}", r" \1/\2"),
    (r"\^(\\circ|\{\\circ\})", "\N{DEGREE SIGN}"),
    (r"\^2(?!\d)", "\N{SUPERSCRIPT TWO}"),
    (r"\\pi(?![a-z])", "\N{GREEK SMALL LETTER PI}"),
    (r"\\times", "\N{MULTIPLICATION SIGN}"),
    (r"\\leq?(?![a-z])", "\N{LESS-THAN OR EQUAL TO}"),
    (r"\\angle", "\N{ANGLE}"),
    (r"\\sqrt", "\N{SQUARE ROOT}"),
    (r"'", "\N{RIGHT SINGLE QUOTATION MARK}"),
    (r"\?", "\N{FULLWIDTH QUESTION MARK}"),
    (r" (?=\d)", "\N{NO-BREAK SPACE}"),
    (r"(?<!\\)\$", ""),
]


def respelled(text: str, rules: list[tuple[str, str]]) -> str:
    for pattern, replacement in rules:
        text = re.sub(pattern, replacement, text)
    return text


def outside_commands(text: str, change: Callable[[str], str]) -> str:
    return re.sub(r"(\\[a-zA-Z]+|\[/?asy\])|[a-zA-Z]+", lambda found: found[1] or change(found[0]), text)


def emphasised(text: str, draw: random.Random) -> str:
    marks = draw.choice(["**", "*", "_", "`"])
    return re.sub(r"(?<= )[a-z]{4,}(?=[ ,.])", lambda w: f"{marks}{w[0]}{marks}" if draw.random() < 0.2 else w[0], text)


def wrapped(text: str, draw: random.Random) -> str:
    indent = draw.choice(["", "    ", "> "])
    lines = textwrap.wrap(text, draw.randint(40, 100), break_long_words=False)
    return draw.choice(["\n", "\r\n"]).join(indent + line for line in lines)


# In the order in which they are applied.
CHANGES: list[Callable[[str, random.Random], str]] = [
    lambda text, _: re.sub(r"(?s)\[asy\].*?\[/asy\]", "", text),
    lambda text, draw: respelled(text, draw.choice([LATEX, UNICODE])),
    lambda text, _: re.sub(r"(?<=\d),(?=\d{3}\b)", "", text),
    lambda text, _: re.sub(r"(?<=[\w)]) ?([=+]) ?(?=[\w(])", r" \1 ", text),
    lambda text, _: re.sub(r"([,.?]) ", r" \1 ", text),
    emphasised,
    lambda text, draw: outside_commands(text, draw.choice([str.lower, str.upper])),
    wrapped,
]


def reformatted(text: str, draw: random.Random) -> str:
    for index in sorted(draw.sample(range(len(CHANGES)), 4)):
        text = CHANGES[index](text, draw)
    return text


def embedded(text: str, draw: random.Random, filler: list[str]) -> str:
    if draw.random() < 0.5:
        return draw.choice(WRAPPERS).format(text)
    start, cut = draw.randrange(len(filler) - FILLER_WORDS), draw.randrange(FILLER_WORDS)
    return " ".join([*filler[start : start + cut], text, *filler[start + cut : start + FILLER_WORDS]])
