"""A file as people save it gives what a clean one does, or a message that says why not."""

import gzip
import io
import json
import sys

import polars as pl
import pytest

import priorwise as pw
from priorwise.tables import limits

pytestmark = pytest.mark.usefixtures("either_size")

CLEAN = "ad,clicks,views\n007,3,1200\nNA,10,2500\nCafé Zürich,0,40\n007,2,800\n"
TOTALS = [("007", 5, 2000), ("Café Zürich", 0, 40), ("NA", 10, 2500)]
RECORDS = pl.read_csv(CLEAN.encode(), schema_overrides={"ad": pl.String}).to_dicts()


def totals(path, **options):
    study = pw.learn(path, outcome="clicks", trials="views", by="ad", **options)
    posterior = study.model.posterior
    return list(zip(study.groups["ad"], posterior.a - 1, study.model.n, strict=True))


def parquet():
    stream = io.BytesIO()
    pl.DataFrame(RECORDS).write_parquet(stream)
    return stream.getvalue()


FORMS = {
    "clean": CLEAN,
    "semicolons": CLEAN.replace(",", ";"),
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", "|"),
    "byte order mark": "\ufeff" + CLEAN,
    "utf-16": CLEAN.replace(",", "\t").encode("utf-16"),
    "utf-16 with no mark": CLEAN.encode("utf-16-le"),
    "windows-1252": CLEAN.encode("cp1252"),
    "accents apart": CLEAN.replace("é", "e\u0301"),
    "windows line ends": CLEAN.replace("\n", "\r\n"),
    "old mac line ends": CLEAN.replace("\n", "\r"),
    "no final line end": CLEAN.strip(),
    "blank lines": "\n" + CLEAN.replace("NA", "\n   \n,,\nNA") + "\n\n",
    "title rows": "Ads, by week; 2024\n\nExported,today\n" + CLEAN,
    "separator line": "sep=;\n" + CLEAN.replace(",", ";"),
    "comments": "# made by a script\n" + CLEAN.replace("NA", "# 0.5, 0.2, 1, 4\nNA") + "#\n",
    "code fence": f"```csv\n{CLEAN}```\n",
    "footer": CLEAN + "\nSource: the ad server\n",
    "header repeated": CLEAN.replace("NA", "ad,clicks,views\nNA"),
    "header case and spaces": CLEAN.replace("ad,clicks,views", " AD ,Clicks ,VIEWS"),
    "spaces after separators": CLEAN.replace(",", ", ").replace("1200", '"1,200"'),
    "spaces round a label": CLEAN.replace("007,2", " 007 ,2"),
    "everything quoted": '"' + CLEAN.strip().replace(",", '","').replace("\n", '"\n"') + '"',
    "trailing separator": CLEAN.replace("\n", ",\n"),
    "stray quote": CLEAN.replace("\n", ',5" screen\n').replace('views,5" screen', "views,x"),
    "line break in a cell": CLEAN.replace("\n", ',"one\ntwo, three"\n'),
    "thousands commas": CLEAN.replace("1200", '"1,200"'),
    "thousands spaces": CLEAN.replace(",", ";").replace("1200", "1\xa0200"),
    "thousands points": CLEAN.replace(",", ";").replace("1200", "1.200,0"),
    "points and exponents": CLEAN.replace("1200", "1.2e3").replace(",3,", ",3.0,"),
    "row of units": CLEAN.replace("views\n", "views\n,-,-\n"),
    "totals row": CLEAN + "Total,15,4540\n",
    "totals row first": CLEAN.replace("views\n", "views\nGrand Total,15,4540\n"),
    "subtotals": CLEAN.replace("Café", "Subtotal,13,3700\nCafé")
    + "Subtotal,2,840\nTOTAL,15,4540\n",
    "totals row of a pivot table": CLEAN + "All,15,4540\n",
    "totals row called all": CLEAN + "all ads,15,4540\n",
    "totals row called sigma": CLEAN + "Σ,15,4540\n",
    "totals row with no name": CLEAN + ",15,4540\n",
    "totals row with no numbers": CLEAN + "Total,,\n",
    "gzip": gzip.compress(CLEAN.encode()),
    "json lines": "\n".join(map(json.dumps, RECORDS)),
    "json array": json.dumps(RECORDS, indent=1),
    "parquet": parquet(),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_totals(form, file):
    assert totals(file(FORMS[form], "ads (copy) [1].dat")) == TOTALS


@pytest.mark.parametrize("form", ["clean", "gzip", "parquet", "utf-16"])
def test_standard_input(form, monkeypatch):
    contents = FORMS[form].encode() if form == "clean" else FORMS[form]
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(contents)))
    assert totals("-") == TOTALS


def total(path, **options):
    model = pw.learn(path, outcome="x", model="normal", **options).model
    return model.estimate("ml") * model.n


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("g,x\na,12%\na,0.5%\n", 0.125),
        ('g,x\na,"$1,234.50"\na,-£4\na,(30)\na,−0.5\n', 1200),
        ("g;x\na;1.234,5 €\na;2.000\n", 3234.5),
        ("g;x\na;1,234.5\na;2,000\n", 3234.5),
        ("g;x\na;0.125\na;1.250\n", 1.375),
        ("g;x\na; $-   \na;- €\na;$1.5\na;-$4\n", -2.5),
        ("g;x\na;12,50 EUR\na;CHF 3\na;1 000 kr\n", 1015.5),
        ("g;x\na;1'234\na;1\n", 1235),
        ('g,x\na,"1,5"\na,"2,25"\n', 3.75),
        ('g,x\na,"1,23,456"\na,1\n', 123457),
        ("g,x\na,1.234\na,2.000\n", 3.234),
        ("x\n1.234\n2.000\n", 3.234),
        ("x\n1,5\n2,25\n", 3.75),
    ],
)
def test_numbers_as_people_write_them(text, expected, file):
    assert total(file(text)) == pytest.approx(expected, rel=1e-14)


@pytest.mark.parametrize("text", ["g;x\na;1.234\na;2\n", "g\tx\na\t1.234\na\t2\n"])
def test_a_number_that_reads_two_ways_needs_the_option(text, file):
    with pytest.raises(pw.InputError, match=r'ambiguous: "1\.234".*--decimal'):
        total(file(text))
    assert total(file(text), decimal=".") == pytest.approx(3.234)
    assert total(file(text), decimal=",") == 1236


def test_yes_and_no_in_any_spelling(file):
    text = "g,x\n" + "".join(f"a,{x}\n" for x in ["1", "0", "1", "0.0", "1", "yes", " TRUE", "No"])
    assert repr(pw.learn(file(text), outcome="x").model.posterior) == "Beta(a=6, b=4)"


def test_missing_values_leave_the_row_out_and_are_counted(file):
    path = file("g,x\na,1.5\na,\na,n/a\na,NaN\nb,NA\na,2\n")
    with pytest.warns(UserWarning, match="Left out 4 rows"):
        study = pw.learn(path, outcome="x", by="g")
    assert study.summary()["n"].to_list() == [2, 0]


def test_the_accounting_format_writes_zero_as_a_dash(file):
    study = pw.learn(file("g,x\na, $-   \na,$6.00\na,-\n"), outcome="x", model="normal")
    assert study.summary()["n", "ml"].row(0) == (2, 3)


def test_control_codes_beside_accents_are_text(file):
    labels = ["\x1b[31m\x07é", "日本"]
    path = file("g,x\n" + "".join(f"{label},1\n" for label in labels))
    assert pw.learn(path, outcome="x", by="g").groups["g"].to_list() == labels


def test_labels_that_look_like_something_else_are_kept(file):
    path = file("g,x\n#1,EU\n#1,NA\n=1+1,n/a\n")
    table = pw.learn(path, outcome="x", by="g").summary()
    assert table.select("g", "outcome", "n").rows() == [
        ("#1", "EU", 2),
        ("#1", "NA", 2),
        ("=1+1", "EU", 0),
        ("=1+1", "NA", 0),
    ]


def test_labels_that_may_be_one_get_a_note(file):
    with pytest.warns(UserWarning, match='"NA", "na" in column "ad" count as different'):
        totals(file(CLEAN + "na,1,2\n"))


def test_json_lines_as_python_writes_them(file):
    rows = [{"x": 1.5}, {"x": float("nan")}, {"x": "2"}, {}]
    assert total(file("\n".join(map(json.dumps, rows)))) == 3.5


def test_one_column_has_no_separator(file):
    study = pw.learn(file("x\nsalt; pepper\nsalt\tsugar\n"), outcome="x")
    assert study.model.labels.tolist() == ["salt\tsugar", "salt; pepper"]


def test_a_company_called_total_is_a_group(file):
    path = file("id,ad,clicks,views\n7,BP,4,100\n8,Shell,9,300\n9,Total,5,150\n")
    assert totals(path)[-1] == ("Total", 5, 150)


def test_a_total_that_does_not_add_up_needs_the_option(file):
    path = file(CLEAN + "Total,14,4400\n")
    with pytest.raises(pw.InputError, match=r"row 6 looks like a totals row.*--totals"):
        totals(path)
    assert totals(path, totals="drop") == TOTALS
    assert totals(path, totals="keep")[-1] == ("Total", 14, 4400)


def test_a_totals_row_that_counts_labels_or_averages(file):
    study = pw.learn(file("user,g,x\n1,a,p\n2,a,q\nTotal,,2\n"), outcome="x", by="g")
    assert study.model.labels.tolist() == ["p", "q"]
    with pytest.raises(pw.InputError, match="looks like a totals row"):
        total(file("g,x\na,1\nb,2\nTotal,1.5\n"))


def test_a_totals_row_is_not_counted_when_there_are_no_groups(file):
    path = file("user,x\nann,1.5\nbob,2.25\ncy,4\nTotal,7.75\n")
    assert total(path) == pytest.approx(7.75)
    on_top = file("user,x\nTotal,7.75\nann,1.5\nbob,2.25\ncy,3\ndi,1\n")
    assert total(on_top) == pytest.approx(7.75)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (CLEAN.replace("clicks", "click"), r'no column "clicks"\. Did you mean "click"'),
        (CLEAN.replace("clicks", "click").replace(",", ";") + "a,b;1;2\n", 'mean "click"'),
        (CLEAN.replace("views", "views,Views ").replace("views,", "VIEWS,"), "more than one"),
        (CLEAN.replace("views", "views,views"), "more than one"),
        (CLEAN.replace("2500", "about 2500"), r'row 3 \(ad "NA"\): "about 2500" in .*"views"'),
        (CLEAN.replace("2500", "#DIV/0!"), 'row 3.*"#DIV/0!"'),
        (CLEAN.replace("2500", "inf"), "row 3.*inf"),
        (CLEAN.replace("2500", '"2,50,0"'), 'row 3.*"2,50,0"'),
        (CLEAN.replace("2500", "2,500"), r'row 3: "500" is a cell more'),
        (CLEAN.replace("\n", ",\n").replace("2500", "2,500"), 'row 3: "500"'),
        (CLEAN.replace("2500", "9"), r'row 3.*10 in column "clicks" exceeds 9 .*swapped'),
        (CLEAN.replace(",10,", ",-1,"), "row 3.*-1 .*not a count"),
        (CLEAN.replace(",10,", ",4%,"), 'row 3.*"4%".*not a rate'),
        (CLEAN.replace("NA", '"NA'), "row 3: a quoted cell does not end"),
        ("Title\n\n" + CLEAN.replace("NA", "\nNA").replace("2500", "x"), "row 6"),
        ("", "is empty"),
        (gzip.compress(CLEAN.encode())[:-9], "damaged gzip"),
        (parquet()[:-20], "damaged or incomplete Parquet"),
        (b"\x89PNG\r\n\x1a\n" + bytes(range(256)), "not a table"),
        (json.dumps(RECORDS[0]) + "\n{oops\n", "row 2 is not valid JSON"),
        (CLEAN.replace("NA", "x" * (limits.CELL_BYTES + 1)), "the limit is 131,072"),
    ],
    ids=lambda value: value[:30] if isinstance(value, str) else "bytes",
)
def test_faults_are_named_with_their_place(text, message, file):
    with pytest.raises(pw.InputError, match=message):
        totals(file(text))


def test_a_label_is_not_taken_for_the_header(file):
    with pytest.raises(pw.InputError, match='no column "lime"'):
        pw.learn(file("flavour\nlime\ncherry\nlime\n"), outcome="lime")


def test_a_missing_file_and_a_wrong_encoding(tmp_path, file):
    with pytest.raises(pw.InputError, match=r"Cannot read .*absent\.csv"):
        totals(tmp_path / "absent.csv")
    with pytest.raises(pw.InputError, match="not a text encoding"):
        totals(file(CLEAN), encoding="rot13")
    with pytest.raises(pw.InputError, match="not all UTF-8"):
        totals(file(CLEAN.encode("cp1252")), encoding="utf-8")
    greek = file(CLEAN.replace("Café Zürich", "Ω").encode("cp1253"))
    assert totals(greek, encoding="cp1253")[-1] == ("Ω", 0, 40)
