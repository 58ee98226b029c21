"""python -m benchmarks.windows, with PERCEPTC_DATA naming the folder of real data."""

import os
import sys
from pathlib import Path

from benchmarks.windows import accuracy, chip, host
from perceptc.data.read import read_training

if not (folder := os.environ.get("PERCEPTC_DATA")):
    sys.exit("Set PERCEPTC_DATA to the folder that holds raw/timeseries and raw/gestures.")
raw = Path(folder, "raw")
watch = read_training(raw / "timeseries/watch_imu_50hz.csv", group="subject")
gestures = read_training(sorted((raw / "gestures").glob("*.csv")))
accuracy.report(watch, gestures)
chip.report(watch)
host.report(watch)
