"""How long work reports its progress."""

from collections.abc import Callable

Progress = Callable[[int, int], None]
"""Called with the work done and the work in all. It may raise to stop the work."""


def stages(progress: Progress | None, *sizes: int) -> list[Progress | None]:
    """Divide one callback among stages that follow each other, in proportion to `sizes`."""
    if progress is None:
        return [None] * len(sizes)

    def stage(before: int, size: int) -> Progress:
        def report(done: int, total: int) -> None:
            progress(1000 * before + 1000 * size * done // max(total, 1), 1000 * sum(sizes))

        return report

    return [stage(sum(sizes[:index]), size) for index, size in enumerate(sizes)]
