import pytest

import priorwise as pw
from priorwise.tables import read_table

TEXT = "Loans\n\nCause;zip;amount;kind;\n1;01234;1.200,5;NA;\n0;99999;n/a; b ;\n1;12345;3;;\n"


def test_columns_are_cleaned_and_typed(file, either_size):
    whole = read_table(file(TEXT), labels=["cause"])
    assert whole.table.to_dict(as_series=False) == {
        "cause": ["1", "0", "1"],
        "zip": ["01234", "99999", "12345"],
        "amount": [1200.5, None, 3],
        "kind": ["NA", "b", None],
    }
    assert whole.rows.to_list() == [4, 5, 6]


def test_a_stray_word_does_not_turn_numbers_into_labels(file):
    with pytest.raises(pw.InputError, match='row 5: "lots" in column "amount"'):
        read_table(file(TEXT.replace("n/a", "lots")), labels=["cause"])


def test_a_header_is_found_with_no_names_to_look_for(file):
    whole = read_table(
        file("Costs, in euros\n;good;bad\naccept;0;5,5\nreject;1;0\n"), row_names="action"
    )
    assert whole.table.rows() == [("accept", 0, 5.5), ("reject", 1, 0)]


def test_only_some_columns_and_rows_with_no_values(file, either_size):
    path = file("id,x,y\n1,2,a\n\n,,\nabc,3,b\n4,,\n,,\n,,\n")
    whole = read_table(path, numbers=["x"], only=True, keep_empty=True)
    assert whole.table.to_dict(as_series=False) == {"x": [2, None, 3, None]}
    assert whole.rows.to_list() == [2, 4, 5, 6]


def test_named_columns_of_either_type(file):
    whole = read_table(file("ID,X,Y\n1,2,a\nabc,3,b\n"), either=["x", "y"], only=True)
    assert whole.table.to_dict(as_series=False) == {"x": [2, 3], "y": ["a", "b"]}
