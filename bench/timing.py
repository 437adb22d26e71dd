"""What the timing scripts share. Import it before NumPy."""

import os
import timeit

# These pin OpenBLAS to older code, which would be unfair to NumPy. They count only before it loads.
for variable in ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE"):
    os.environ.pop(variable, None)
os.environ["OPENBLAS_NUM_THREADS"] = os.environ["OMP_NUM_THREADS"] = "1"


def best(call, repeat=3):
    """The seconds of the fastest call. Short calls are timed many at once."""
    once = timeit.timeit(call, number=1)
    number = max(int(0.003 / once), 1)
    return min([once, *(total / number for total in timeit.repeat(call, number=number, repeat=repeat - 1))])


def in_turns(calls, rounds):
    """The seconds of each call's fastest round. They take turns, so that a slow spell falls on all."""
    return [
        min(times) for times in zip(*([best(call, 1) for call in calls] for _ in range(rounds)), strict=True)
    ]


def duration(seconds):
    return f"{seconds:.3g} s" if seconds >= 1 else f"{1000 * seconds:.3g} ms"
