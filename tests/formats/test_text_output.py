import csv
import io
from urllib.parse import unquote

import kaldi_native_io
import numpy as np
import pytest
from pyannote.database.util import load_rttm

from fastspk.common.text import STRANGER, printable, rttm_line, token, write_csv
from fastspk.formats.kaldi import write_vectors

PLAIN = ["Ana", "007", "李", "Zo\xeb", "👩\u200d🔬", "O'Neil,Jo", "id1/a-b_c.wav", "=1+1", "$a$", "../x"]
AWKWARD = ["a b", "a%20b", "a_b", "a\nb", "a\tb", "a\u3000b", '"a', "NA", "nan", "None", "<NA>", STRANGER]
NAMES = PLAIN + AWKWARD


def test_plain_names_are_left_alone():
    assert list(map(token, PLAIN)) == list(map(printable, PLAIN)) == PLAIN


def test_a_token_is_one_word_that_gives_the_name_back():
    random = np.random.default_rng(0)
    for _ in range(500):
        name = "".join(random.choice(list("a%20 \n\r\x1c\x85\xa0\u2028李\udce9"), random.integers(1, 6)))
        assert token(name).split() == [token(name)]
        assert unquote(token(name), errors="surrogatepass") == name


def test_printable_escapes_what_would_move_the_cursor():
    assert printable("a b\n\x1b[2J\u202e\udce9") == r"a b\n\x1b[2J\u202e\udce9"


def test_pyannote_reads_every_turn(tmp_path):
    lines = [rttm_line("my call", 2 * i + 0.25, 2 * i + 1.5, name) for i, name in enumerate([*NAMES, None])]
    (tmp_path / "a.rttm").write_text("\n".join(lines), encoding="utf-8")
    *named, stranger = load_rttm(tmp_path / "a.rttm")["my%20call"].itertracks(yield_label=True)
    assert [(turn.start, turn.end, unquote(label)) for turn, _, label in named] == [
        (2 * i + 0.25, 2 * i + 1.5, name) for i, name in enumerate(NAMES)
    ]
    assert stranger[2] == STRANGER and STRANGER not in [label for _, _, label in named]


def test_csv_keeps_formulas_as_text_and_numbers_as_numbers():
    file = io.StringIO(newline="")
    write_csv(file, ["name", "@x"], [["=1+1", -1.5], [" +1", None], ['a,\r"b\n', 2], ["-x", "李"]])
    assert list(csv.reader(io.StringIO(file.getvalue(), newline=""))) == [
        ["name", "'@x"],
        ["'=1+1", "-1.5"],
        ["' +1", ""],
        ['a,\r"b\n', "2"],
        ["'-x", "李"],
    ]


def test_kaldi_reads_the_archive_and_its_index(tmp_path):
    vectors = np.random.default_rng(0).standard_normal((5, len(NAMES))).T
    ark, scp = tmp_path / "my vectors.ark", tmp_path / "v.scp"
    write_vectors(ark, scp, NAMES, vectors)
    for specifier in (f"ark:{ark}", f"scp:{scp}"):
        with kaldi_native_io.SequentialFloatVectorReader(specifier) as reader:
            keys, rows = zip(*((unquote(key), row.copy()) for key, row in reader), strict=True)
        assert list(keys) == NAMES
        assert np.array_equal(rows, vectors.astype(np.float32))


@pytest.mark.parametrize(("ids", "message"), [(["a"], "shape"), (["a", "a"], "differ")])
def test_vectors_must_match_their_ids(tmp_path, ids, message):
    with pytest.raises(ValueError, match=message):
        write_vectors(tmp_path / "a", tmp_path / "b", ids, np.eye(2))
