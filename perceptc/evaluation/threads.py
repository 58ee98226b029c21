"""Runs fits side by side. The training loops release the GIL."""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import FIRST_EXCEPTION, CancelledError, ThreadPoolExecutor, wait
from threading import Event
from typing import TypeVar

from perceptc.progress import Progress

T = TypeVar("T")
_REPORT_SECONDS = 0.05


def in_threads(jobs: Sequence[Callable[[Progress], T]], progress: Progress | None) -> list[T]:
    """Return each job's result. `progress` is called in this thread.

    After an error or Ctrl-C, each job is stopped when it next reports its progress.
    """
    shares, stop = [0.0] * len(jobs), Event()

    def run(index: int) -> T:
        def report(done: int, total: int) -> None:
            if stop.is_set():
                raise CancelledError
            shares[index] = done / max(total, 1)

        report(0, 1)
        result = jobs[index](report)
        shares[index] = 1
        return result

    with ThreadPoolExecutor(os.cpu_count()) as pool:
        try:
            futures = [pool.submit(run, index) for index in range(len(jobs))]
            while True:
                done, waiting = wait(futures, _REPORT_SECONDS, FIRST_EXCEPTION)
                for future in done:
                    future.result()
                if progress:
                    progress(round(1000 * sum(shares)), 1000 * len(jobs))
                if not waiting:
                    return [future.result() for future in futures]
        finally:
            stop.set()
