import csv

import pytest
from hypothesis import given
from hypothesis import strategies as st

from scoti.errors import BadInput
from scoti.spreadsheets import csv_line, read_table

COLUMNS = {"image": ("file name",), "caption": ()}


def read(text):
    table = read_table(text.encode(), "ours.csv", COLUMNS)
    return [(row["image"], row["caption"]) for row in table.rows]


@pytest.mark.parametrize(
    "text",
    [
        'image,caption\na.jpg,veins\nb.jpg,"sand, dark"',
        '\ufeffimage,caption\r\na.jpg,veins\r\nb.jpg,"sand, dark"\r\n\r\n',
        'image,caption\ra.jpg,veins\rb.jpg,"sand, dark"\r',
        "image;caption\na.jpg;veins\nb.jpg;sand, dark\n;\n;\n",
        "image\tcaption\na.jpg\tveins\n  \nb.jpg\tsand, dark\n",
        "sep=;\nimage;caption;\na.jpg;veins;\nb.jpg;sand, dark;\n",
        'Our "best captions\nImage,sol 5\n\nimage,caption\na.jpg,veins\nb.jpg,"sand, dark"\n',
        'Caption ,Notes,File_Name\nveins,,a.jpg\n"sand, dark","two\nlines",b.jpg\n',
        '"image", "caption"\n"a.jpg", "veins"\n b.jpg , "sand, dark"\n',
        '```csv\nimage,caption\na.jpg,veins\nimage,caption\nb.jpg,"sand, dark"\n```\n',
    ],
)
def test_a_table_reads_the_same_however_it_was_saved(text):
    assert read(text) == [("a.jpg", "veins"), ("b.jpg", "sand, dark")]


def test_rows_know_their_lines_and_the_table_what_it_did_not_read():
    text = b'Title\n\nimage,caption,notes\na,b,"two\nlines"\n\nc,d,\n'
    table = read_table(text, "ours.csv", COLUMNS, {"source": ()})
    assert [(row.line, row["source"]) for row in table.rows] == [(4, ""), (7, "")]
    assert table.unread_columns == ["notes"]


def test_a_table_of_one_column_keeps_its_commas():
    table = read_table(b'task\nveins, nodules\n"sand; dunes"\n', "tasks.csv", {"task": ()})
    assert [row["task"] for row in table.rows] == ["veins, nodules", "sand; dunes"]


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b" \n", "is empty"),
        (b"image,words\na.jpg,veins\n", "no column named caption"),
        (b"image,caption,Caption\n", 'line 1: two columns are named "caption"'),
        (b"image,caption\na.jpg,sand, dark\n", "line 2: the row has more cells"),
        (b'image,caption\na.jpg,x\nb.jpg,"sand\nc.jpg,veins\n', "line 3: .* quotes are closed"),
        ("image,caption\na.jpg,érodé\n".encode("cp1252"), 'line 2: .*"CSV UTF-8"'),
        ("image,caption\n".encode("utf-16"), "not UTF-8"),
        (b"image,caption\n" + b"\n" * 1_000_001, "may have 1,000,000 rows"),
        (b"x" * 200_000, "no column named image or caption"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_an_ambiguous_table_is_refused_with_its_name_and_the_cause(data, cause):
    with pytest.raises(BadInput, match=f"ours.csv.*{cause}"):
        read_table(data, "ours.csv", COLUMNS)


def test_a_formula_is_written_as_text_and_a_number_as_a_number():
    assert csv_line(["=1+1", "@a", "-x", "it's", -1.5]) == "'=1+1,'@a,'-x,it's,-1.5\r\n"


@given(st.text("=+-@' \t\n\",;a1").map(str.strip))
def test_any_text_stays_text_and_comes_back_unchanged(text):
    line = csv_line(["a.jpg", text])
    assert not next(csv.reader([line]))[1].startswith(tuple("=+-@"))
    assert read(csv_line(COLUMNS) + line) == [("a.jpg", text)]
