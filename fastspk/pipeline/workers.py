"""Maps over batches, in this thread, in a pool of threads or on any executor."""

from __future__ import annotations

import numbers
import os
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any

from fastspk.common.batching import batched
from fastspk.common.forks import loading
from fastspk.errors import AudioError
from fastspk.pipeline.clips import Clip

if TYPE_CHECKING:
    from concurrent.futures import Executor, Future

# Called with a number of clips each time that so many more are done.
type Progress = Callable[[int], object]
# Batches that an outside executor holds at a time. Its size is unknown, so this must fill a cluster.
_EXECUTOR_WINDOW = 128


@dataclass(frozen=True)
class Workers:
    n_jobs: int | None = None
    executor: Executor | None = None
    progress: Progress | None = None

    def map[Item, Result](
        self, job: Callable[[Sequence[Item]], list[Result]], items: Sequence[Item], size: int
    ) -> Iterator[Result]:
        """Each item's result, in order. The batches, and so the results, do not depend on the workers."""
        for results in self.each(job, list(batched(items, size))):
            if self.progress:
                self.progress(len(results))
            yield from results

    def map_clips[Result](
        self, job: Callable[[Sequence[Clip]], list[Result | AudioError]], clips: Sequence[Clip], size: int
    ) -> Iterator[Result | AudioError]:
        """As `map`. If a job raises an AudioError, as an encoder can, its clips are done one by one."""
        return self.map(partial(_isolating_errors, job), clips, size)

    @property
    def threads(self) -> int:
        n_jobs = 1 if self.n_jobs is None else self.n_jobs
        if not isinstance(n_jobs, numbers.Integral) or n_jobs == 0:
            raise ValueError(f"n_jobs must be None or a whole number other than 0, not {n_jobs!r}")
        return n_jobs if n_jobs > 0 else max((os.cpu_count() or 1) + 1 + n_jobs, 1)

    def each[Item, Result](self, job: Callable[[Item], Result], batches: Sequence[Item]) -> Iterator[Result]:
        """The result of one job for each batch, in order."""
        threads = min(self.threads, len(batches))
        if self.executor is None and threads <= 1:
            yield from map(job, batches)
            return
        with loading:
            from concurrent.futures import ThreadPoolExecutor

        pending: deque[Future[Result]] = deque()
        executor = self.executor or ThreadPoolExecutor(threads)
        submit = _submitter(executor, job)
        interrupted = False
        window = _EXECUTOR_WINDOW if self.executor else 2 * threads
        try:
            for batch in batches:
                pending.append(submit(batch))
                if len(pending) >= window:
                    yield pending.popleft().result()
            while pending:
                yield pending.popleft().result()
        except KeyboardInterrupt:
            interrupted = True
            raise
        finally:
            for future in pending:
                future.cancel()
            if self.executor is None:
                # A job that has begun cannot be stopped, and training takes minutes.
                executor.shutdown(wait=not interrupted)


def _submitter[Item, Result](
    executor: Any, job: Callable[[Item], Result]
) -> Callable[[Item], Future[Result]]:
    """A job holds the model. A Dask client can send it once, as a task that all the others depend on."""
    if not hasattr(executor, "scatter"):
        return partial(executor.submit, job)
    sent = executor.submit(partial(_itself, job), pure=False)
    return partial(executor.submit, _called, sent, pure=False)


def _itself[Item](value: Item) -> Item:
    return value


def _called[Item, Result](job: Callable[[Item], Result], batch: Item) -> Result:
    return job(batch)


def _isolating_errors[Result](
    job: Callable[[Sequence[Clip]], list[Result | AudioError]], clips: Sequence[Clip]
) -> list[Result | AudioError]:
    try:
        return job(clips)
    except AudioError as error:
        if len(clips) == 1:
            return [clips[0].blamed(error)]
    return [outcome for clip in clips for outcome in _isolating_errors(job, [clip])]
