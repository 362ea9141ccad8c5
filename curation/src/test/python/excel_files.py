"""Writes the workbooks in src/test/resources/excel. It needs openpyxl."""

import datetime
from pathlib import Path

import openpyxl

FOLDER = Path(__file__).parent.parent / "resources/excel"
FOLDER.mkdir(exist_ok=True)

book = openpyxl.Workbook()
book.worksheets[0].append(["Author", "Nobody"])
sheet = book.create_sheet("problems")
sheet.append(["Description", "Week 3"])
sheet.append([])
sheet.append(["Question", None, "Answer"])
for question, answer in [
    ("Add 1\nand 2.", 3),
    ("Add 0.1 and 0.2.", 0.3000000000000001),
    ("Which agent?", "007"),
    ("What share?", 0.25),
    ("Halve 1.", datetime.date(2024, 1, 2)),
    ("Divide by 0.", "#DIV/0!"),
    ("Total", 3.55),
]:
    sheet.append([question, None, answer])
sheet["C7"].number_format = "0%"
book.save(FOLDER / "problems.xlsx")

book = openpyxl.Workbook()
for name in ["train", "test"]:
    sheet = book.create_sheet(name)
    sheet.append(["question", "answer"])
    sheet.append(["One?", 1])
book.save(FOLDER / "splits.xlsx")
