import os
import subprocess
import sys

import numpy as np
import pytest
from numba.core import caching

from fastspk import kernels
from fastspk.kernels._jit import entry


def test_numba_is_imported_at_the_first_call_only():
    script = """
import sys, numpy, fastspk.frontend.pitch, fastspk.frontend.voice_source, fastspk.kernels
print("numba" in sys.modules)
fastspk.kernels.entropy_vad(numpy.ones((0, 80)))
print("numba" in sys.modules)
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True).split() == ["False", "True"]


@pytest.mark.parametrize(
    ("owner", "method"), [(caching._CacheLocator, "ensure_cache_path"), (caching.IndexDataCacheFile, "save")]
)
def test_it_runs_where_no_cache_can_be_written(monkeypatch, owner, method):
    def refuse(*_):
        raise OSError("No space left on device")

    monkeypatch.setattr(owner, method, refuse)
    assert entry(lambda x: 2 * x)(21) == 42


def test_an_empty_cache_index_is_passed_over_and_mended(tmp_path):
    (tmp_path / "double.py").write_text(
        "from fastspk.kernels._jit import entry\n@entry\ndef double(x):\n    return 2 * x\nprint(double(21))"
    )

    def run():
        environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}
        return subprocess.check_output([sys.executable, tmp_path / "double.py"], env=environment).strip()

    run()
    (index,) = tmp_path.rglob("*.nbi")
    index.write_bytes(b"")
    assert run() == b"42"
    assert index.stat().st_size


def test_read_only_arrays_may_follow_writable_ones():
    power = np.random.default_rng(0).random((50, 80), np.float32)
    expected = kernels.entropy_vad(power)
    power.flags.writeable = False
    assert np.array_equal(kernels.entropy_vad(power), expected)
