import datetime

import openpyxl
import pytest

import priorwise as pw

ROWS = [["shop", "x"], ["007", 1.234], ["007", 2], [12, 0.5], [12, 4]]
MEANS = [("007", pytest.approx(1.617)), ("12", 2.25)]


@pytest.fixture
def workbook(tmp_path):
    def write(edit=None, **sheets):
        book = openpyxl.Workbook()
        book.remove(book.active)
        for title, rows in sheets.items():
            sheet = book.create_sheet(title)
            for row in rows:
                sheet.append(row)
        if edit:
            edit(sheet)
        book.save(tmp_path / "book.xlsx")
        return tmp_path / "book.xlsx"

    return write


def means(path, **options):
    return pw.learn(path, outcome="x", by="shop", **options).summary()["shop", "ml"].rows()


@pytest.mark.parametrize(
    "rows",
    [
        ROWS,
        [["Sales"], [], *ROWS[:2], [], *ROWS[2:]],
        [[], *([None, *row] for row in ROWS)],
        [*ROWS, ["Total", 7.734]],
        [*ROWS, ["007", "n/a"]],
        [*ROWS[:3], [12, "0,5"], [12, "4"]],
    ],
    ids=["plain", "title", "offset", "total", "missing", "text with a decimal comma"],
)
def test_sheets_as_people_keep_them(rows, workbook):
    assert means(workbook(data=rows)) == MEANS


def test_true_numbers_ignore_the_decimal_option(workbook):
    assert means(workbook(data=ROWS), decimal=",") == MEANS


def test_the_sheet_with_the_columns_is_found_or_named(workbook):
    path = workbook(notes=[["Read me"]], May=ROWS, June=[["shop", "x"], ["a", 2], ["a", 4]])
    with pytest.warns(UserWarning, match='--sheet .*"June"'):
        assert means(path) == MEANS
    assert means(path, sheet="june") == means(path, sheet=3) == [("a", 3)]
    with pytest.raises(pw.InputError, match='Did you mean "June"'):
        means(path, sheet="Jume")


def test_a_merged_label_belongs_to_each_of_its_rows(workbook):
    assert means(workbook(lambda sheet: sheet.merge_cells("A2:A3"), data=ROWS)) == MEANS


def test_dates_and_booleans(workbook):
    day = datetime.date(2024, 1, 31)
    assert means(workbook(data=[["shop", "x"], [day, True], [day, False]])) == [("2024-01-31", 0.5)]


def test_an_error_cell_is_named_with_its_row(workbook):
    with pytest.raises(pw.InputError, match=r'row 8.*"#DIV/0!"'):
        means(workbook(data=[[], ["Title"], *ROWS, ["a", "#DIV/0!"]]))


def test_one_far_cell_is_refused_before_the_sheet_is_loaded(workbook):
    path = workbook(lambda sheet: sheet.cell(1_000_000, 16_000, "stray"), data=ROWS)
    with pytest.raises(pw.InputError, match="the limit is 50,000,000"):
        means(path)


def test_a_damaged_workbook(workbook, file):
    with pytest.raises(pw.InputError, match="cannot be read as a workbook"):
        means(file(workbook(data=ROWS).read_bytes()[:900]))
