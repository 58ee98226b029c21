# cython: boundscheck=False, wraparound=False, cdivision=True
"""The compiled training loop."""

import cython


def run_epoch(
    rows: cython.float[:, ::1],
    labels: cython.Py_ssize_t[::1],
    order: cython.Py_ssize_t[::1],
    weights: cython.double[:, ::1],
    lag: cython.double[:, ::1],
    clock: cython.double,
    margin: cython.double,
) -> tuple[int, float]:
    """Visit the rows once, and return the mistakes and the mean loss.

    Each update is also added to `lag`, times the rows seen so far, so that the average of all the
    weights that there have been is `weights - lag / clock`.
    """
    mistakes: cython.Py_ssize_t = 0
    loss: cython.double = 0
    j: cython.Py_ssize_t
    with cython.nogil:
        for visit in range(order.shape[0]):
            i = order[visit]
            label = labels[i]
            rival: cython.Py_ssize_t = -1
            own: cython.double = 0
            best: cython.double = 0
            for k in range(weights.shape[0]):
                score: cython.double = 0
                for j in range(rows.shape[1]):
                    score += weights[k, j] * rows[i, j]
                if k == label:
                    own = score
                elif rival < 0 or score > best:
                    rival, best = k, score
            if own - best <= margin:
                mistakes += own <= best
                loss += margin - (own - best)
                for j in range(rows.shape[1]):
                    weights[label, j] += rows[i, j]
                    weights[rival, j] -= rows[i, j]
                    lag[label, j] += clock * rows[i, j]
                    lag[rival, j] -= clock * rows[i, j]
            clock += 1
    return mistakes, loss / order.shape[0]
