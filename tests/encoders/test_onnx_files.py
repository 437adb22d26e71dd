import shutil

import huggingface_hub
import kaldi_native_fbank as knf
import kaldi_native_io
import numpy as np
import pytest
import soxr
from numpy.testing import assert_allclose, assert_array_equal

import fastspk
from fastspk.cli import main

NEMO = {"framework": "nemo", "window_type": "hann", "window_size_ms": "20", "window_stride_ms": "10"}


def kaldi_banks(samples, window="povey", scale=1, rate=16000, nemo=False):
    options = knf.FbankOptions()
    options.mel_opts.num_bins = 80
    frames = options.frame_opts
    frames.dither, frames.window_type, frames.samp_freq = 0, window, rate
    if nemo:
        frames.remove_dc_offset, frames.frame_length_ms = False, 20
        options.mel_opts.is_librosa, options.mel_opts.low_freq = True, 0
    bank = knf.OnlineFbank(options)
    bank.accept_waveform(rate, soxr.resample(samples, 16000, rate) * scale)
    banks = np.array([bank.get_frame(frame) for frame in range(bank.num_frames_ready)])
    banks -= banks.mean(axis=0)
    return banks / (banks.std(axis=0) + 1e-5) if nemo else banks


@pytest.mark.parametrize(
    ("axes", "metadata", "expected"),
    [
        (("batch_size", "frame_num", 80), {}, {}),
        (("B", "T", 80), {}, {"window": "hamming", "scale": 32768}),
        (
            ("N", "L", 80),
            {"framework": "wespeaker", "normalize_samples": "0"},
            {"window": "hamming", "scale": 32768},
        ),
        (
            ("N", "T", 80),
            {"framework": "3d-speaker", "normalize_samples": "1", "sample_rate": "8000"},
            {"rate": 8000},
        ),
        (("N", "T", 80), {}, {}),
        (("N", 80, "T"), NEMO, {"window": "hanning", "nemo": True}),
    ],
)
def test_each_family_gets_its_filter_banks(write_onnx, say, axes, metadata, expected):
    path, weights = write_onnx(axes, metadata)
    # So faint in places that the scale of the samples decides what reaches the floor.
    samples = say("alto")[0] * np.geomspace(1, 1e-4, 64000, dtype=np.float32)
    vector = np.maximum(kaldi_banks(samples, **expected) @ weights, 0).mean(axis=0)
    (ours,) = fastspk.Recognizer(encoder=path).embed((samples, 16000))
    assert_allclose(ours, vector / np.linalg.norm(vector), atol=1e-4)


@pytest.mark.parametrize(
    ("options", "reason"),
    [
        ({"axes": ("batch", 100, 80)}, "fails on filter banks"),
        ({"axes": ("batch", "frames", "bands")}, "not filter banks"),
        ({"pooled": False}, "not one embedding"),
        ({"units": 2}, "not one embedding"),
        ({"metadata": {"framework": "whisper"}}, "framework"),
    ],
    ids=str,
)
def test_another_kind_of_model_is_refused_with_the_reason(write_onnx, say, options, reason):
    with pytest.raises(ValueError, match=f"toy.onnx is not a speaker model: .*{reason}"):
        fastspk.Recognizer(encoder=write_onnx(**options)[0]).enroll("alto", say("alto"))


def test_another_kind_of_file_is_refused(say, voices):
    with pytest.raises(ValueError, match="cannot read it"):
        fastspk.Recognizer(encoder=voices / "alto/0.wav").embed(say("alto"))
    with pytest.raises(ValueError, match="hf://owner/repository/file"):
        fastspk.Recognizer(encoder="hf://owner/model.onnx").embed(say("alto"))


def test_a_model_finds_its_encoder_and_refuses_another(toy, toy_model, write_onnx, enrolment, say):
    expected = fastspk.Recognizer(encoder=toy).fit(*enrolment).decision_function(say("bass"))
    assert_array_equal(fastspk.load(toy_model).decision_function(say("bass")), expected)
    with pytest.raises(ValueError, match="another encoder"):
        fastspk.load(toy_model, encoder=write_onnx(seed=1)[0])


def test_a_model_whose_encoder_has_gone(toy, write_onnx, say, tmp_path, capsys):
    encoder, model = shutil.copy(toy, tmp_path / "e.onnx"), tmp_path / "models/m.fspk"
    model.parent.mkdir()
    fastspk.Recognizer(encoder=encoder).enroll("a", say("alto", 8)).enroll("b", say("bass", 8)).save(model)
    shutil.copy(write_onnx(seed=1)[0], encoder)
    with pytest.raises(ValueError, match=r"e\.onnx, which has changed"):
        fastspk.load(model).identify(say("alto"))
    encoder.unlink()
    with pytest.raises(ValueError, match="not on disk"):
        fastspk.load(model).identify(say("alto"))
    for command in (["rename", "a", "Ana"], ["remove", "b"], ["list"]):
        assert main([command[0], str(model), *command[1:]]) == 0
    assert capsys.readouterr().out.endswith("\nAna\n")
    assert fastspk.load(model, encoder=toy).predict(say("alto")) == ["Ana"]
    shutil.copy(toy, model.with_name("e.onnx"))
    assert fastspk.load(model).decision_function(say("alto")).shape == (1, 1)


def test_only_a_user_can_ask_for_a_download(toy, say, tmp_path, monkeypatch):
    downloads, cache = [], {}

    def download(*key):
        downloads.append(key)
        return cache.setdefault(key, str(toy))

    monkeypatch.setattr(huggingface_hub, "hf_hub_download", download)
    monkeypatch.setattr(huggingface_hub, "try_to_load_from_cache", lambda *key: cache.get(key))
    fastspk.Recognizer(encoder="hf://own/repo/in/e.onnx").enroll("a", say("alto", 8)).save(
        tmp_path / "m.fspk"
    )
    assert set(downloads) == {("own/repo", "in/e.onnx")}
    downloads.clear()
    assert fastspk.load(tmp_path / "m.fspk").predict(say("alto")) == ["a"]
    cache.clear()
    with pytest.raises(ValueError, match="not on disk"):
        fastspk.load(tmp_path / "m.fspk").fit([say("alto")], ["a"]).identify(say("alto"))
    assert not downloads


def test_embed_and_score_need_no_model(toy, voices, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "trials").write_text("1 alto/0.wav alto/1.wav\n0 alto/0.wav bass/2.wav\n")
    assert main(["embed", "--encoder", str(toy), str(voices), "-o", "v.ark"]) == 0
    assert main(["score", "trials", "--embeddings", "v.scp", "-o", "stored"]) == 0
    assert main(["score", "trials", "--encoder", str(toy), str(voices), "-o", "direct"]) == 0
    with kaldi_native_io.RandomAccessFloatVectorReader("scp:v.scp") as vectors:
        first, *others = (vectors[key].copy() for key in ("alto/0.wav", "alto/1.wav", "bass/2.wav"))
    for name in ("stored", "direct"):
        assert_allclose(np.loadtxt(name, usecols=2), np.dot(others, first), atol=1e-5)


@pytest.mark.parametrize("form", ["ark,scp", "ark,t,scp"])
@pytest.mark.parametrize("kind", ["Float", "Double"])
def test_score_reads_kaldis_vectors(form, kind, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    with getattr(kaldi_native_io, f"{kind}VectorWriter")(f"{form}:v.ark,v.scp") as writer:
        for key, vector in {"a": [3, 4], "b": [0, 2]}.items():
            writer.write(key, np.array(vector, np.float32 if kind == "Float" else float))
    (tmp_path / "trials").write_text("a b\n")
    assert main(["score", "trials", "--embeddings", "v.scp"]) == 0
    assert capsys.readouterr().out == "a b 0.800000\n"
    (tmp_path / "trials").write_text("a c\n")
    assert main(["score", "trials", "--embeddings", "v.scp"]) == 2
    assert "such as 'c'" in capsys.readouterr().err
