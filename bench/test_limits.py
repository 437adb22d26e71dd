"""What this machine can do, for the other benchmarks to be held against."""

import numpy as np


def test_sgemm(race, size):
    n = size(2048, 64)
    ones, out = np.ones((n, n), np.float32), np.empty((n, n), np.float32)
    other = ones.copy()
    race("limit", "flops", lambda: np.matmul(ones, other, out=out), flops=2 * n**3)
    assert out[0, 0] == n


def test_memory_bandwidth(race, size):
    ones = np.ones(size(1 << 26, 1 << 10), np.float32)
    assert race("limit", "bytes", lambda: ones @ ones, bytes=ones.nbytes) == len(ones)
