"""Locks that `fork` waits for. In the child, one that another thread held would never be released."""

# `fork` takes the locks that were registered last first. A thread that holds ours may need logging's.
import logging  # noqa: F401
import os
import threading


def _fork_safe_lock() -> threading.RLock:
    lock = threading.RLock()
    if hasattr(os, "register_at_fork"):
        os.register_at_fork(before=lock.acquire, after_in_parent=lock.release, after_in_child=lock.release)
    return lock


# Held around late imports, compilation and opening sound files, for which libraries take locks of their own.
loading = _fork_safe_lock()
# Held while a recognizer swaps one model for the next. As no recognizer owns it, they pickle.
swapping = _fork_safe_lock()
