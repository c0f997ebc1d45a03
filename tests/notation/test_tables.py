from datetime import date
from fractions import Fraction

import numpy as np
import openpyxl
import pandas as pd
import polars as pl
import pytest
import sympy as sp

import jeffsym as js
from jeffsym.notation import datafiles
from jeffsym.notation.tables import read_rows

CLEAN = {"dose": [1250.5, 0.25], "y": [3, 1400]}


def numbers(observed, lone=None):
    table = read_rows(observed, ["dose", "y"], lone)
    return {name: column.floats.tolist() for name, column in table.columns.items()}


@pytest.fixture
def saved(tmp_path):
    def save(text):
        (tmp_path / "rows.csv").write_bytes(text.encode())
        return tmp_path / "rows.csv"

    return save


@pytest.mark.parametrize(
    "observed",
    [
        CLEAN,
        {"Dose": ["1250.5", "1/4"], "y": np.array([3, 1400]), "site": ["a", "b"]},
        {"dose": np.array([1250.5, 0.25], np.float32), sp.Symbol("y"): (3, sp.Integer(1400))},
        [{"dose": 1250.5, "y": 3}, {"y": 1400, "dose": 0.25}],
        np.array([(1250.5, 3), (0.25, 1400)], [("dose", float), ("y", int)]),
        pd.DataFrame(CLEAN, index=["a", "b"]),
        pd.DataFrame(CLEAN).convert_dtypes(),
        pl.DataFrame(CLEAN),
        pl.LazyFrame(CLEAN),
    ],
)
def test_objects(observed):
    assert numbers(observed) == CLEAN


@pytest.mark.parametrize(
    "column", [[3, 5], np.array([3, 5]), pd.Series([3, 5]), pl.Series("y", [3, 5])]
)
def test_a_lone_column(column):
    assert numbers(column, lone="y") == {"y": [3, 5]}


def test_single_values_and_exact_entries():
    table = read_rows({"dose": Fraction(1, 3), "y": [True, "no"]}, ["dose", "y"])
    assert table.columns["dose"].value(1) == sp.Rational(1, 3)
    assert table.columns["y"].floats.tolist() == [1, 0]


@pytest.mark.parametrize(
    "entry", ["2020-01-03", "1/2/2020", "3-4", "3 (2)", "<0.5", "1,5", date(2020, 1, 3), 2j, [1]]
)
def test_what_is_not_one_number_is_refused(entry):
    with pytest.raises(js.DataError, match="row 2, column y"):
        numbers({"y": [1, entry]})


@pytest.mark.parametrize(
    ("observed", "words"),
    [
        ({"dose": [1, 2], "y": [1]}, "differ in length"),
        ({"y": []}, "no rows"),
        ({"y": range(10**12)}, "limit"),
        ({"y": np.ones((2, 2))}, "one value for each row"),
        (7, "named columns"),
        ("no such file.csv", "Cannot read"),
    ],
)
def test_refused_objects(observed, words):
    with pytest.raises(js.DataError, match=words):
        numbers(observed)


@pytest.mark.parametrize(
    "text",
    [
        "dose,y\n1250.5,3\n0.25,1400\n",
        "\ufeffdose,y\r\n1250.5,3\r\n0.25,1400",
        "dose,y\r1250.5,3\r0.25,1400\r",
        "dose;y\n1.250,5;3\n0,25;1.400\n",
        'dose,y\n"1,250.5",3\n0.25,"1,400"\n',
        "sep=\t\nDOSE\tY\n1250.5\t3\n0.25\t1400\n",
        "Trial 7, by dose\n\n dose , y \n\n 1250.5 , 3\n,\n0.25,1400\n\n",
        ',y,Site™,dose\n0,3,"Paris, FR",1.2505E3\n1,1400,"two\nlines",1/4\n',
        "dose,y,\n1250.5,3,,\n0.25,1400.0,\n",
    ],
)
def test_files_as_people_save_them(saved, text):
    assert numbers(saved(text)) == CLEAN


def test_a_fraction_far_below_whole_numbers(saved):
    assert numbers(saved("y\n" + "1\n" * 200 + "2.5\n"))["y"][-1] == 2.5


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("Title\ndose,y\n1,2\n\n3,#DIV/0!\n", "row 5, column y"),
        ('dose,y\n"1,250",2\n', "row 2, column dose.*ambiguous"),
        ("dose,y\n1,5,2\n", "row 2 has 3 entries"),
        ("id,dose,y\na,1,2\nTotal,1,2\n", "row 3.*summary"),
        ("y,y\n1,2\n", "2 columns are named y"),
        ("a,b\n1,2\n", "names a column"),
        ("dose,y\n", "no rows"),
        ("", "names a column"),
    ],
)
def test_refused_files(saved, text, words):
    with pytest.raises(js.DataError, match=words):
        numbers(saved(text))


def test_a_label_that_recurs_is_no_summary(saved):
    assert numbers(saved("grade,y\naverage,1\naverage,2\n")) == {"y": [1, 2]}


def test_an_empty_entry_in_one_column_is_no_blank_row(tmp_path):
    pd.DataFrame({"y": [1, None, 2]}).to_csv(tmp_path / "rows.csv", index=False)
    assert np.isnan(numbers(tmp_path / "rows.csv")["y"]).tolist() == [False, True, False]


def test_the_limit_on_a_file(saved, monkeypatch):
    monkeypatch.setattr(datafiles, "MAX_ROWS", 10)
    with pytest.raises(js.DataError, match="limit of 10"):
        numbers(saved("y\n" + "1\n" * 500))


def test_workbooks(tmp_path):
    book, path = openpyxl.Workbook(), tmp_path / "rows.xlsx"
    book.active.append(["Notes"])
    sheet = book.create_sheet("trial")
    for row in (
        [],
        [None, "Trial 7"],
        [None, "Dose", "y"],
        [None, 1250.5, 3],
        [],
        [None, 0.25, "1400"],
    ):
        sheet.append(row)
    book.save(path)
    assert numbers(path) == CLEAN
    sheet["C4"] = "three"
    book.save(path)
    with pytest.raises(js.DataError, match="sheet trial, row 4, column y"):
        numbers(path)
    book.copy_worksheet(sheet)
    book.save(path)
    with pytest.raises(js.DataError, match="Several sheets"):
        numbers(path)
