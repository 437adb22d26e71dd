import errno
import json
import os
import pickle
import subprocess
import sys
import tempfile
import zlib
from pathlib import Path

import numpy as np
import pytest
import safetensors.numpy

from fastspk.errors import ModelFileError
from fastspk.storage import container
from fastspk.storage.atomic import locked
from fastspk.storage.container import write


def read(path):
    return container.read(path)[1]


TREE = {
    "names": ["李", "e\u0301", "🎤", "a\nb", "\udce9", "007"],
    "scalars": [None, True, 2**70, 0.1, float("inf"), {}, []],
    "flags": np.array([True, False, True]),
    "a/b~1": {"": [np.arange(3, dtype=np.int16), {"0": np.arange(12.0).reshape(3, 4).T[::-1]}]},
    "tree": np.float16([1.5]),
    "empty": np.zeros((0, 5), np.float32),
    "point": np.array(7, np.uint64),
}
posix = pytest.mark.skipif(os.name != "posix", reason="needs POSIX permissions and links")


@pytest.fixture
def path(tmp_path):
    write(tmp_path / "m.fspk", TREE)
    return tmp_path / "m.fspk"


def test_a_tree_comes_back_whole(path):
    tree = read(path)
    np.testing.assert_equal(tree, TREE)
    assert list(tree) == list(TREE)
    for key in ("flags", "tree", "empty", "point"):
        assert (tree[key].dtype, tree[key].shape) == (TREE[key].dtype, TREE[key].shape)
        assert tree[key].flags.aligned


def test_numpy_scalars_tuples_and_byte_order_are_normalised(path):
    write(path, {"a": (np.float32(0.5), np.int8(3), np.True_, np.str_("x")), "b": np.arange(3, dtype=">i4")})
    assert read(path)["a"] == [0.5, 3, True, "x"]
    assert read(path)["b"].tolist() == [0, 1, 2]


@pytest.mark.parametrize("value", [{1: 2}, np.array(["a"]), np.array([None]), print, b"x"])
def test_other_values_are_refused(path, value):
    with pytest.raises(TypeError, match="at /bad"):
        write(path, {"bad": value})


def test_it_is_a_safetensors_file(path):
    tensors = safetensors.numpy.load_file(path)
    assert np.array_equal(tensors["/a~1b~01//1/0"], TREE["a/b~1"][""][1]["0"])
    assert json.loads(tensors["tree"].tobytes())["names"] == TREE["names"]
    assert tensors["crc32"].view("<u4") == zlib.crc32(path.read_bytes()[:-4])


def test_saving_what_was_loaded_gives_the_same_bytes(path):
    before, tree = path.read_bytes(), read(path)
    write(path, {})
    write(path, tree)
    assert path.read_bytes() == before


def test_every_changed_byte_is_refused(path):
    data = path.read_bytes()
    for i in range(len(data)):
        for mask in (0x01, 0xA5):
            with path.open("r+b") as file:
                file.write(data[:i] + bytes([data[i] ^ mask]))
            with pytest.raises(ModelFileError, match=r"m\.fspk"):
                read(path)


def test_every_truncation_is_refused_as_one(path):
    for size in reversed(range(path.stat().st_size)):
        os.truncate(path, size)
        with pytest.raises(ModelFileError, match="truncated"):
            read(path)


@pytest.mark.parametrize(
    ("data", "message"),
    [
        *((pickle.dumps(TREE, protocol), "a pickle") for protocol in range(6)),
        (pickle.dumps(1), "a pickle"),
        (safetensors.numpy.save({"weights": np.zeros(3)}), "not a fastspk model"),
        (b"path,speaker\n" * 20, "not a fastspk model"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_another_kind_of_file_is_refused(path, data, message):
    path.write_bytes(data)
    with pytest.raises(ModelFileError, match=message):
        read(path)


def test_a_newer_version_is_refused(path, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(container, "FORMAT_VERSION", 3)
        write(path, TREE)
    with pytest.raises(ModelFileError, match=r"version 3.*upgrade"):
        read(path)


@pytest.mark.parametrize(
    ("old", "new"),
    [(b'"F16"', b'"O16"'), (b"[0,5]", b"[9,5]"), (b'"/flags"', b'"/flaps"'), (b"null", b"[[[[")],
)
def test_nonsense_under_a_right_checksum_is_refused(path, old, new):
    data = path.read_bytes()[:-4].replace(old, new)
    path.write_bytes(data + zlib.crc32(data).to_bytes(4, "little"))
    with pytest.raises(ModelFileError, match="not valid"):
        read(path)


def test_the_size_limit_holds_both_ways(path, monkeypatch):
    monkeypatch.setattr(container, "MAX_BYTES", 100)
    with pytest.raises(ModelFileError, match="too large"):
        read(path)
    with pytest.raises(ModelFileError, match="too large"):
        write(path, TREE)


def test_a_full_disk_leaves_the_old_file_and_nothing_else(path, monkeypatch):
    def full(descriptor):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(OSError, match=r"No space.*m\.fspk"):
        write(path, {})
    assert list(path.parent.iterdir()) == [path]
    assert read(path)["names"] == TREE["names"]


def test_without_overwrite_the_first_writer_wins(path, monkeypatch):
    with pytest.raises(FileExistsError):
        write(path, {}, overwrite=False)
    path.unlink()
    write(path, {}, overwrite=False)
    assert list(path.parent.iterdir()) == [path]
    path.unlink()
    monkeypatch.setattr(os, "fsync", lambda descriptor: path.write_text("a rival's"))
    with pytest.raises(FileExistsError):
        write(path, {}, overwrite=False)
    assert path.read_text() == "a rival's"


@posix
def test_a_links_target_is_replaced_and_keeps_its_mode(path):
    assert path.stat().st_mode & 0o777 == 0o600
    path.chmod(0o640)
    link = path.with_name("link")
    link.symlink_to(path)
    write(link, {"new": 1})
    assert link.is_symlink() and read(path) == {"new": 1}
    assert path.stat().st_mode & 0o777 == 0o640


@pytest.mark.skipif(not hasattr(os, "geteuid") or os.geteuid(), reason="only root can act as two users")
def test_roots_change_leaves_the_model_to_its_owner():
    service = 12345
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "m.fspk")
        write(path, 0)
        path.chmod(0o640)
        for each in (folder, path):
            os.chown(each, service, service)
        with locked(path):
            write(path, 1)
        assert (path.stat().st_uid, path.stat().st_gid, path.stat().st_mode & 0o777) == (
            service,
            service,
            0o640,
        )
        os.seteuid(service)
        try:
            with locked(path):
                write(path, read(path) + 1)
        finally:
            os.seteuid(0)
        assert read(path) == 2


@posix
def test_a_special_file_is_not_replaced(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    with pytest.raises(OSError, match="Not a regular file"):
        write(tmp_path / "pipe", {})


def test_two_processes_lose_no_update(path):
    script = """
import sys
from fastspk.storage.container import read, write
from fastspk.storage.atomic import locked
print(flush=True)
sys.stdin.read()
for _ in range(40):
    with locked(sys.argv[1]):
        write(sys.argv[1], read(sys.argv[1])[1] + 1)
"""
    write(path, 0)
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    command = [sys.executable, "-c", script, path]
    with subprocess.Popen(command, **pipes) as first, subprocess.Popen(command, **pipes) as second:
        for process in (first, second):
            process.stdout.readline()
        for process in (first, second):
            process.stdin.close()
    assert read(path) == 80
