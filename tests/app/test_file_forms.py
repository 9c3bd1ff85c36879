import io
import zipfile

import numpy as np
import pytest
from openpyxl import Workbook

from limen_app import limits
from limen_app.errors import InvalidError, TooLargeError
from limen_app.sample_sets.batch import Batch
from limen_app.sample_sets.files.header import Wanted
from limen_app.sample_sets.files.inference import infer, notes_on
from limen_app.sample_sets.files.preview import preview
from limen_app.sample_sets.files.roles import cast
from limen_app.sample_sets.files.runs import read_runs
from limen_app.sample_sets.files.schemas import PreviewOptions
from limen_app.sample_sets.files.table import read_table
from limen_app.sample_sets.schemas import NewFromFile, RunOptions
from limen_core.problem.space import Input, Space

ROWS = [["a", "b", "f"], [0.001, 2, 3.5], [4, -5, None]]


def workbook(**sheets):
    book, stream = Workbook(), io.BytesIO()
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(stream)
    return stream.getvalue()


def strict(content):
    usual = b"http://schemas.openxmlformats.org/officeDocument/2006/"
    with (
        zipfile.ZipFile(io.BytesIO(content)) as old,
        zipfile.ZipFile(stream := io.BytesIO(), "w") as new,
    ):
        for name in old.namelist():
            new.writestr(
                name, old.read(name).replace(usual, b"http://purl.oclc.org/ooxml/officeDocument/")
            )
    return stream.getvalue()


def saved_by_numpy(**options):
    np.savetxt(stream := io.StringIO(), np.array(ROWS[1:], dtype=float), **options)
    return stream.getvalue()


CLEAN = "a,b,f\n0.001,2,3.5\n4,-5,\n"
SAME_AS_CLEAN = {
    "excel": "\ufeffa;b;f\r\n0,001;2;3,5\r\n4;-5;#N/A\r\n;;\r\n",
    "title and blanks": "Runs of f, May\n\na,b,f\n\n0.001,2,3.5\n,,\n4,-5,NaN",
    "settings above": "solver,f\nMach,0.8\na,b,f\n0.001,2,3.5\n4,-5,\n",
    "order, case, index": ",F,B,A\n0,3.5,2,0.001\n1,NA,-5,4\n",
    "named index": "Run no.,a,b,f\nR7,0.001,2,3.5\n#8,0,0,0\nR9,4,-5,\n",
    "quoted": '"a", "b", "f"\n"0.001", "2", "3.5"\n"4", "-5", ""\n',
    "invisible marks": "\u200ea,b\u200b,f\u200d\n0.001,2,3.5\n4,-5,\n",
    "tabs": "a\tb\tf\n0.001\t2\t3.5\n4\t-5\t\n",
    "savetxt": saved_by_numpy(header="the f runs\na b f", footer="a remark"),
    "savetxt with commas": saved_by_numpy(header="a,b,f", delimiter=","),
    "dakota": "%eval_id interface  a  b  f\n1  NO_ID  1.0D-03  2  3.5\n2  NO_ID  4  -5  nan\n",
    "trailing delimiters": "a,b,f,\n0.001,2,3.5\n4,-5,,,\n",
    "units": "a,b,f\n[mm],1/s,MPa\n0.001,2,3.5\n4,-5,\n",
    "plain units, title": "Runs,May\na,b,f\nkg/m3,-,kNm\n0.001,2,3.5\n4,-5,\n",
    "few units": "a,b,f\n-,-,widgets\n0.001,2,3.5\n4,-5,\n",
    "two files joined": "a,b,f\n0.001,2,3.5\na,b,f\n4,-5,\n",
    "json records": '[{"a": 0.001, "b": 2, "f": 3.5}, {"b": -5, "a": 4}]',
    "json columns": '{"a": [0.001, 4], "b": [2, -5], "f": [3.5, NaN]}',
    "json lines": '{"x": {"a": 0.001, "b": 2}, "f": 3.5}\n{"x": {"a": 4, "b": -5}, "f": null}\n',
    "json from pandas": '{"a": {"0":0.001,"1":4},"b":{"1":-5,"0":2},"f":{"0":3.5,"1":null}}',
    "unicode text": CLEAN.replace(",", "\t").encode("utf-16"),
    "an error in german": "a;b;f\n0,001;2;3,5\n4;-5;#WERT!\n",
    "a wide title": "Runs,of,May,so,far\na,b,f\n0.001,2,3.5\n4,-5,\n",
    "two tiers": "Geometry,,f\na,b,\n0.001,2,3.5\n4,-5,\n",
    "three tiers": "Inputs,,f\nSize,b,\na,,\n0.001,2,3.5\n4,-5,\n",
    "title over an index": "Runs\n,a,b,f\n0,0.001,2,3.5\n1,4,-5,\n",
    "numeric settings above": "x0,x1,y0,y1\n-2,2,-2,2\na,b,f\n0.001,2,3.5\n4,-5,\n",
    "row names": '"a" "b" "f"\n"7" 0.001 2 3.5\n"3" 4 -5 NA\n',
    "a space in a name": "% run number   a   b   f\n1   0.001 2   3.5\n2   4   -5   nan\n",
    "markdown": "```\n|a|b|f|\n|---|:-:|--:|\n|0.001|2|3.5|\n|4|-5|-|\n```\n",
    "a remark below": CLEAN + "\nChecked on 2 May\n",
    "a remark beside": workbook(runs=[ROWS[0], [*ROWS[1], None, "limit", 7], ROWS[2]]),
    "workbook": workbook(runs=ROWS),
    "untidy workbook": workbook(
        about=[["Ask Ann"]], runs=[["Runs of f"], [], *([None, *row] for row in ROWS)]
    ),
}


def as_bytes(content):
    return content if isinstance(content, bytes) else content.encode()


def read(content, inputs=("a", "b"), **options):
    space = Space(tuple(Input(name, 0, 1) for name in inputs))
    table = read_runs(as_bytes(content), space.names, ["f"], RunOptions(**options))
    batch = Batch.from_table(table, space, ["f"])
    return np.hstack([batch.x, batch.y])


def inferred(content, **options):
    request = NewFromFile(outputs=["f"], **options)
    table = read_table(as_bytes(content), Wanted(request.named()), request)
    inputs = infer(table, columns := cast(table, request), request)["inputs"]
    shown = ("lower", "upper", "type", "categories")
    described = {i["name"].lower(): {key: i[key] for key in shown if key in i} for i in inputs}
    return described, notes_on(columns)


def test_the_clean_file_is_read_exactly():
    np.testing.assert_equal(read(CLEAN), np.array(ROWS[1:], dtype=float))
    assert inferred(CLEAN)[0] == {"a": {"lower": 0.001, "upper": 4}, "b": {"lower": -5, "upper": 2}}


@pytest.mark.parametrize("content", SAME_AS_CLEAN.values(), ids=SAME_AS_CLEAN)
def test_files_as_people_save_them_read_like_the_clean_one(content):
    np.testing.assert_equal(read(content), read(CLEAN))
    assert inferred(content)[0] == inferred(CLEAN)[0]
    found = preview(as_bytes(content), PreviewOptions())
    assert {"a", "b", "f"} <= {column.name.lower() for column in found.columns}
    assert found.row_count == 2


def test_a_file_with_no_header_is_read_by_the_names_given():
    np.testing.assert_equal(read(saved_by_numpy(), columns=["a", "b", "f"]), read(CLEAN))
    for above in ("Run 7, of May\nx,y,z\n", "a,b,f\n"):
        np.testing.assert_equal(read(above + CLEAN[6:], columns=["a", "b", "f"]), read(CLEAN))
    with pytest.raises(InvalidError, match="own header has them in the order"):
        read(CLEAN, columns=["b", "a", "f"])


FAULTS = {
    "a column for 'b'": "a,c,f\n1,2,3",
    "give `columns`": "1,2,3\n",
    "is empty": "",
    "no rows": "a,b,f\n",
    "2 columns named 'f'": "a,b,f,f\n1,2,3,4",
    "Row 2 (line 4), column 'b': 'x' is not a number": "a,b,f\n1,2,3\n\n1,x,3",
    "column 'b': no value": "a,b,f\n1,,3",
    "Line 2 has 4 values": "a,b,f\n1,2,3,5",
    "Line 2 has 2 values": "a b f\n1 2",
    "'1_0' is not a number": "a,b,f\n1,2,1_0",
    "column 'a': no value": "a,b,f\n#DIV/0!,2,1",
    "'#####' is not a number": "a,b,f\n1,2,#####",
    "decimal comma or a thousands separator": 'a,b,f\n1,2,"1,234"',
    "both points and commas": "a;b;f\n1,5;2,5;1.234",
    "'1.200' may have a decimal point": "a;b;f\n950;2;3\n1.200;2;3",
    "Line 2: a quoted cell never ends": 'a,b,f,note\n1,2,3,"oops\n4,5,6,\n',
    "Line 3 has 1 values": "a,b,f\n1,2,3\nZinc\n4,5,6\n",
    "give its `encoding`": CLEAN.encode("utf-16-le"),
    "JSON allows no comment": '// May\n[{"a": 1, "b": 2, "f": 2}]',
    "seems to be a log": ".step a=1 b=2\n.step a=2 b=3\n.step a=3 b=1\nstep\tf\n1\t2\n",
    "Row 1 (record 1), column 'b': 'true'": '[{"a": 1, "b": true, "f": 2}]',
    "differ in length": '{"a": [1, 2], "b": [1], "f": [1, 2]}',
    "a name twice": '[{"a": 1, "a": 2, "b": 1, "f": 2}]',
    "Strict Open XML": strict(workbook(runs=ROWS)),
    "old .xls": b"\xd0\xcf\x11\xe0",
    "['May', 'June'] each hold": workbook(May=ROWS, June=ROWS),
    "not a readable .xlsx": workbook(runs=ROWS)[:-50],
}


@pytest.mark.parametrize("words", FAULTS)
def test_a_faulty_or_ambiguous_file_gets_its_cause(words):
    with pytest.raises(InvalidError) as refused:
        read(FAULTS[words])
    assert words in str(refused.value)


def test_letter_case_tells_names_apart_where_it_must():
    assert read("T,t,f\n300,1,0", inputs=("t", "T")).tolist() == [[1, 300, 0]]


@pytest.mark.parametrize(
    "rows",
    ['1.5,"1,200","1,234.5"', "1,5;1.200;1.234,5", "1,5;1\xa0200;1 234,5", "1.5;1'200;1'234.5"],
)
def test_thousands_are_read_where_the_file_leaves_no_doubt(rows):
    header = "a;b;f\n" if ";" in rows else "a,b,f\n"
    assert read(header + rows).tolist() == [[1.5, 1200, 1234.5]]


def test_a_sheet_can_be_chosen():
    content = workbook(May=ROWS, June=[ROWS[0], [7, 8, 9]])
    assert read(content, sheet="June").tolist() == [[7, 8, 9]]


def test_a_workbook_that_unpacks_or_spans_too_much_is_refused():
    stream = io.BytesIO(workbook(runs=ROWS))
    with zipfile.ZipFile(stream, "a", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr("padding", bytes(limits.WORKBOOK_BYTES))
    with pytest.raises(TooLargeError, match="at most 64 MiB"):
        read(stream.getvalue())
    with pytest.raises(TooLargeError, match="3,000,000 cells"):
        read(workbook(runs=[{"XFD": 1}] * 200))


MIXED = (
    "id,n,alloy,mach,note,f\n1,1,tin,0.8,ok,1\n2,2,zinc,0.8,,2\n3,3,tin,0.8,,3\n4,4,tin,0.8,,4\n"
)


def test_each_column_that_is_no_input_gets_its_reason():
    inputs, notes = inferred(MIXED)
    assert inputs == {"n": {"lower": 1, "upper": 4}, "alloy": {"categories": ["tin", "zinc"]}}
    assert [note.split("'")[1] for note in notes] == ["id", "mach", "note"]


def test_what_the_user_declares_overrides_the_data():
    declare = ['{"name": "Mach", "lower": 0.5}', '{"name": "n", "type": "integer", "upper": 9}']
    assert inferred(MIXED, declare=declare, ignore=["alloy"])[0] == {
        "n": {"type": "integer", "lower": 1, "upper": 9},
        "mach": {"lower": 0.5, "upper": 0.8},
    }
    assert list(inferred(MIXED, inputs=["alloy", "id"])[0]) == ["alloy", "id"]


@pytest.mark.parametrize(
    ("column", "words"),
    [
        (["1", "1.O", "2", "3"], "Row 2 (line 3), column 'a': '1.O' is not a number"),
        (["tin", "zinc", "", "tin"], "Row 3 (line 4), column 'a'"),
        (["2 mm", "3 mm", "4 mm", "5 mm"], "'2 mm' is not a number"),
        (["tin", "Tin", "tin", "tin"], "differ only in letter case"),
        (["tin", "tin.", "tin", "tin"], "or punctuation"),
    ],
)
def test_a_doubtful_column_is_neither_guessed_at_nor_left_out(column, words):
    content = "a,b,f\n" + "".join(f"{cell},{row},1\n" for row, cell in enumerate(column))
    with pytest.raises(InvalidError) as refused:
        inferred(content.encode("cp1252"))
    assert words in str(refused.value)


def test_quantities_with_units_are_not_taken_for_a_row_of_units():
    with pytest.raises(InvalidError, match="'3mm' is not a number"):
        read("a,b,f\n3mm,4mm,5 MPa\n1,2,3\n")


def test_a_misspelt_output_is_shown_the_header_and_not_a_row():
    with pytest.raises(InvalidError, match=r"closest line has \['a', 'b', 'g'\]"):
        inferred("Title;;\na;b;g\n1,5;2,5;3,5\n2,5;1,5;4,5\n")
