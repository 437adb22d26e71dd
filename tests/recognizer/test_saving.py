import io
import shutil
import unicodedata
from pathlib import Path

import pytest
from numpy.testing import assert_array_equal

import fastspk
from fastspk.storage import container


def test_a_loaded_model_scores_and_grows_as_the_saved_one(recognizer, say, tmp_path):
    recognizer.set_params(false_accept_rate=0.002).save(tmp_path / "m.fspk")
    loaded = fastspk.load(tmp_path / "m.fspk")
    for each in (recognizer, loaded):
        each.enroll("bass", say("bass", 5, 6))
    assert loaded.identify(say("bass")) == recognizer.identify(say("bass"))


def test_a_saved_model_needs_no_background_and_holds_no_audio(recognizer, say, tmp_path, monkeypatch):
    short, long = tmp_path / "short.fspk", tmp_path / "long.fspk"
    recognizer.save(short)
    recognizer.enroll("bass", say("bass", 60, 6)).save(long)
    assert short.stat().st_size == long.stat().st_size
    monkeypatch.delattr("fastspk.storage.files.shipped_background")
    assert_array_equal(
        fastspk.load(long).decision_function(say("bass")), recognizer.decision_function(say("bass"))
    )


@pytest.mark.filterwarnings("ignore::fastspk.EnrollmentWarning")
def test_any_name_round_trips(say, tmp_path):
    names = ["李小龙", "Zoë", "🎤 a, b", "=1+1", "../x", "two\nlines", "class", "007"]
    recognizer = fastspk.Recognizer()
    for name in names:
        recognizer.enroll(unicodedata.normalize("NFD", name), say("bass", 1))
    recognizer.save(tmp_path / "m.fspk")
    assert fastspk.load(tmp_path / "m.fspk").speakers == names


def test_a_file_of_another_kind_is_refused(recognizer, tmp_path):
    path = tmp_path / "m.fspk"
    with pytest.raises(fastspk.ModelFileError, match="does not hold a recognizer"):
        fastspk.load(Path(fastspk.__file__).with_name("background.fspk"))
    recognizer.save(path)
    tree = container.read(path)[1]
    tree["model"]["options"]["projection"] = {"estimator": "load", "parameters": {"path": "x"}}
    container.write(path, tree)
    with pytest.raises(
        fastspk.ModelFileError, match="projection must be a name or one of fastspk's estimators"
    ):
        fastspk.load(path)


def test_a_model_goes_through_a_file_object(recognizer, say):
    recognizer.save(file := io.BytesIO())
    file.seek(0)
    assert fastspk.load(file).identify(say("bass")) == recognizer.identify(say("bass"))
    with pytest.raises(fastspk.ModelFileError, match="binary file object"):
        fastspk.load(io.StringIO())


def test_a_loaded_model_is_refitted_on_its_own_background(enrolment, say, tmp_path):
    background = shutil.copy(Path(__file__).parents[1] / "storage/version1/background.fspk", tmp_path)
    recognizer = fastspk.Recognizer(background=background).fit(*enrolment)
    expected = recognizer.decision_function(say("bass"))
    Path(background).unlink()
    recognizer.save(tmp_path / "m.fspk")
    assert_array_equal(
        fastspk.load(tmp_path / "m.fspk").fit(*enrolment).decision_function(say("bass")), expected
    )
