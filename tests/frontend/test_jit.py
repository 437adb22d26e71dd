import subprocess
import sys

from numba.core import caching

from fastspk.kernels._jit import entry


def test_numba_is_imported_at_the_first_call_only():
    script = """
import sys, numpy, fastspk.frontend.pitch, fastspk.frontend.voice_source, fastspk.kernels
print("numba" in sys.modules)
fastspk.kernels.entropy_vad(numpy.ones((0, 80)))
print("numba" in sys.modules)
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True).split() == ["False", "True"]


def test_compiles_where_no_folder_is_writable(monkeypatch):
    def refuse(self):
        raise PermissionError

    def double(x):
        return 2 * x

    assert entry(double).stats.cache_path
    monkeypatch.setattr(caching._CacheLocator, "ensure_cache_path", refuse)
    compiled = entry(double)
    assert compiled.stats.cache_path is None
    assert compiled(21) == 42
