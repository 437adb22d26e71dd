"""Each benchmark runs one of its contenders a time, on one thread, and checks the answer against ours."""

import timing  # noqa: F401  # isort: skip

import pytest
from threadpoolctl import threadpool_limits


def pytest_addoption(parser):
    parser.addoption("--quick", action="store_true", help="run each benchmark once, at a small size")


def pytest_benchmark_update_machine_info(machine_info):
    from fastspk.kernels import simd_level

    machine_info["simd_level"] = simd_level()


@pytest.fixture(scope="session")
def size(request):
    """size(full, quick) is the one that this run uses."""
    return lambda full, quick: quick if request.config.getoption("--quick") else full


@pytest.fixture
def race(benchmark, size):
    """race(work, contender, call) times the call and returns its answer.

    `flops` and `bytes` give the least work that it takes, and `seconds` the length of its audio.
    """

    def run(work, contender, call, rounds=9, **facts):
        benchmark.group = work
        benchmark.extra_info.update(contender=contender, **facts)
        with threadpool_limits(1):
            return benchmark.pedantic(call, rounds=size(rounds, 1), warmup_rounds=size(int(rounds > 1), 0))

    return run
