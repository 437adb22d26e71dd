"""The C++ kernels, with the NumPy twins of the Numba ones, for a process that ends after a few clips.

Loading Numba takes as long as the twins lose on an hour of audio.
"""

from fastspk.kernels import *  # noqa: F403
from fastspk.reference import centroid_pitch, degrade, entropy_vad  # noqa: F401
