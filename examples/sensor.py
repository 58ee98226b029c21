"""A three-axis accelerometer on a pseudo-terminal, to try docs/gestures.md without a board.

It prints the name of its port. Type rest, wave, shake or circle to change what the hand does.
"""

import argparse
import math
import os
import random
import select
import sys
import tty
from collections.abc import Iterator
from contextlib import suppress

# Turns a second, and each axis's swing in ADC counts.
GESTURES = {
    "rest": (0.3, (2, 2, 2)),
    "wave": (1.5, (70, 10, 15)),
    "shake": (5.0, (80, 25, 20)),
    "circle": (1.0, (50, 50, 10)),
}


def samples(gesture: str) -> Iterator[tuple[int, ...]]:
    """Readings at 50 Hz, from a hand whose pace and force wander."""
    pace, swings = GESTURES[gesture]
    angle, mood = 0.0, 0.0
    while True:
        mood = 0.99 * mood + random.gauss(0, 0.02)
        angle += 2 * math.pi * pace * (1 + mood) / 50
        yield tuple(
            round(level + swing * (1 + mood) * math.sin(angle + axis) + random.gauss(0, 3))
            for axis, (level, swing) in enumerate(zip((335, 335, 405), swings, strict=True))
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--speed", type=float, default=1, help="times real time")
    pause = 1 / 50 / parser.parse_args().speed
    wire, port = os.openpty()
    tty.setraw(port)
    os.set_blocking(wire, False)
    print(os.ttyname(port), flush=True)
    hand, keyboard = samples("rest"), [sys.stdin]
    while True:
        if select.select(keyboard, [], [], pause)[0]:
            typed = sys.stdin.readline()
            keyboard = keyboard if typed else []
            hand = samples(typed.strip()) if typed.strip() in GESTURES else hand
        with suppress(BlockingIOError):  # Nobody is listening.
            os.write(wire, b"x:%d,y:%d,z:%d\r\n" % next(hand))


if __name__ == "__main__":
    with suppress(KeyboardInterrupt):
        main()
