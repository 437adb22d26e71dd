import io

import pytest

from fastspk.formats.trial_lists import Trial, read_trials, write_scores


@pytest.fixture
def read(tmp_path):
    def read(text):
        (tmp_path / "trials").write_bytes(text.encode())
        return read_trials(tmp_path / "trials")

    return read


@pytest.mark.parametrize(
    "text",
    [
        "007 a/1.wav target\nNA b.wav nontarget\n",
        "1 007 a/1.wav\n0 NA b.wav",
        "\ufeff007\ta/1.wav  Target \r\n\r\n \r\n NA b.wav NONTARGET\r\n",
        "# made in May\n007 a/1.wav 1\nNA b.wav 0\n",
        "Our trials\nEnroll;Test;Label\n007;a/1.wav;TRUE;\n;;\nNA;b.wav;FALSE;\n",
        '"label","enrollment","test"\n"1","007","a/1.wav"\n0, NA, b.wav\n',
        "modelid\tsegmentid\ttargettype\n007\ta/1.wav\ttarget\nNA\tb.wav\tnontarget\n",
    ],
)
def test_every_ordinary_list_reads_alike(read, text):
    assert read(text) == [("007", "a/1.wav", True), ("NA", "b.wav", False)]


def test_unlabelled_trials(read):
    assert read("1 b\n#2 0\n") == [("1", "b", None), ("#2", "0", None)]


def test_ids_that_look_like_something_else(read):
    assert read("1 a target\n0 b nontarget\n") == [("1", "a", True), ("0", "b", False)]
    assert read("1 5 0\n0 5 7\n") == [("5", "0", True), ("5", "7", False)]
    assert read("Li,Na a,b.wav target\n") == [("Li,Na", "a,b.wav", True)]
    assert read("Li Na\tmy clip.wav\ttarget\n") == [("Li Na", "my clip.wav", True)]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("\n", "no trials"),
        ("My trials\na b target\nc d target\n", "line 1: .*a title"),
        ("a b target\nc d\ne f target\n", "line 2: expected 'enroll test target"),
        ("a b target\n\nc d maybe\n", "line 3"),
        ("1 a b\nc d target\n0 e f\n", "line 2: expected '1"),
        ("a b 0.73\n", "line 1"),
        ("1 a 0\n0 b 1\n", "could each be the label"),
    ],
)
def test_a_bad_list_names_the_cause(read, text, message):
    with pytest.raises(ValueError, match=f"trials.*{message}"):
        read(text)


def test_scores_repeat_the_ids():
    file = io.StringIO()
    write_scores(file, [Trial("a%20b", "x/1.wav", True), Trial("Li Na", "y", None)], [1.5, -0.25])
    assert file.getvalue() == "a%20b x/1.wav 1.500000\nLi%20Na y -0.250000\n"
