import numpy as np
import pytest

from app.errors import InvalidError
from app.sample_sets.text_table import read_text_table
from core.space import Input, Space

SAME_AS_CLEAN = {
    "clean": "a,b,f\n0.001,2,3.5\n4,-5,\n",
    "excel": "\ufeffa;b;f\r\n0,001;2;3,5\r\n4;-5;#N/A\r\n;;\r\n",
    "title and blanks": "Wing runs, May\n\na,b,f\n\n0.001,2,3.5\n,,\n4,-5,NaN",
    "order, case, index": ",F,B,A\n0,3.5,2,0.001\n1,NA,-5,4\n",
    "quoted": '"a", "b", "f"\n"0.001", "2", "3.5"\n"4", "-5", ""\n',
    "tabs": "a\tb\tf\n0.001\t2\t3.5\n4\t-5\t\n",
    "savetxt": "# a b f\n1.0e-03 2.0e+00 3.5e+00\n# a remark\n4.0e+00 -5.0e+00 nan\n",
    "dakota": "%eval_id interface  a  b  f\n1  NO_ID  1.0D-03  2  3.5\n2  NO_ID  4  -5  nan\n",
    "trailing delimiters": "a,b,f,\n0.001,2,3.5\n4,-5,,,\n",
}


def space(*names):
    return Space(tuple(Input(name, 0, 1) for name in names))


def read(text):
    return read_text_table(text.encode(), space("a", "b"), ["f"])


@pytest.mark.parametrize("text", SAME_AS_CLEAN.values(), ids=SAME_AS_CLEAN)
def test_tables_as_people_save_them_read_like_a_clean_one(text):
    table = read(text)
    np.testing.assert_equal(np.hstack([table.x, table.y]), [[0.001, 2, 3.5], [4, -5, np.nan]])


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("a,c,f\n1,2,3", "a column for 'b'"),
        ("1,2,3\n", "needs a header"),
        ("", "needs a header"),
        ("a,b,f,f\n1,2,3,4", "2 columns named 'f'"),
        ("a,b,f\n1,2,3\n\n1,x,3", "Row 2 (line 4), column 'b': 'x' is not a number"),
        ("a,b,f\n1,,3", "column 'b': no value"),
        ("a,b,f\n1,2,3,5", "Line 2 has 4 values"),
        ("a b f\n1 2", "Line 2 has 2 values"),
        ("a,b,f\n1,2,1_0", "'1_0' is not a number"),
        ("a,b,f\n#DIV/0!,2,1", "'#DIV/0!' is not a number"),
        ('a,b,f\n1,2,"1,234"', "decimal comma or a thousands separator"),
        ("a;b;f\n1,5;2,5;1.234", "both points and commas"),
    ],
)
def test_a_faulty_or_ambiguous_table_gets_its_cause(text, words):
    with pytest.raises(InvalidError) as refused:
        read(text)
    assert words in str(refused.value)


def test_letter_case_tells_names_apart_where_it_must():
    assert read_text_table(b"T,t,f\n300,1,0", space("t", "T"), ["f"]).x.tolist() == [[1, 300]]
