"""The data sets that come with perceptc."""

from pathlib import Path

BUNDLED = {
    "iris": "3 species of iris from 4 measurements (R. A. Fisher)",
    "breast_cancer": "benign or malignant from 30 measurements (Wolberg, Street, Mangasarian)",
    "digits": "10 handwritten digits from 8 x 8 pixels (E. Alpaydin)",
}


def bundled_path(name: str) -> Path:
    """The CSV file of a bundled set."""
    return Path(__file__).with_name(f"{name}.csv")
