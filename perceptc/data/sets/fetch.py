"""Downloads the classic data sets that perceptc does not carry. Nothing else uses the network."""

from dataclasses import dataclass

from perceptc.errors import InputError, ToolError

_UCI = "https://archive.ics.uci.edu/ml/machine-learning-databases"
_MAX_BYTES = 1 << 20
_TIMEOUT_SECONDS = 30


@dataclass(frozen=True)
class Remote:
    """A headerless CSV file on the web, with the label last."""

    about: str
    url: str
    rows: int
    header: str


REMOTE = {
    "banknote": Remote(
        "genuine or forged from 4 wavelet features (Volker Lohweg)",
        f"{_UCI}/00267/data_banknote_authentication.txt",
        1372,
        "variance,skewness,curtosis,entropy,label",
    ),
    "sonar": Remote(
        "mine or rock from 60 frequency bands (R. P. Gorman, T. Sejnowski)",
        f"{_UCI}/undocumented/connectionist-bench/sonar/sonar.all-data",
        208,
        "".join(f"band{number}," for number in range(1, 61)) + "label",
    ),
    "pima": Remote(
        "diabetes or not from 8 measurements (NIDDK; donated by V. Sigillito)",
        "https://raw.githubusercontent.com/jbrownlee/Datasets/master/pima-indians-diabetes.data.csv",
        768,
        "pregnancies,glucose,blood_pressure,skin_thickness,insulin,bmi,pedigree,age,label",
    ),
}


def download(name: str, url: str | None = None) -> bytes:
    """Return a set as CSV with a header, having checked its shape. `url` names a mirror."""
    from http.client import HTTPException
    from urllib.request import urlopen

    if name not in REMOTE:
        raise InputError(f"There is no set {name!r} to fetch. Choose from {', '.join(REMOTE)}.")
    remote = REMOTE[name]
    url = url or remote.url
    if not url.startswith(("https://", "http://")):
        raise InputError(f"{url!r} is not an http or https address.")
    try:
        with urlopen(url, timeout=_TIMEOUT_SECONDS) as response:
            body: bytes = response.read(_MAX_BYTES)
            cut = bool(response.length)
    except (OSError, HTTPException, ValueError) as error:
        raise ToolError(
            f"Cannot fetch {url}: {error}. Check the network, or name a mirror with `url`."
        ) from error
    rows = body.split()
    commas = {row.count(b",") for row in rows}
    if cut or len(rows) != remote.rows or commas != {remote.header.count(",")}:
        raise ToolError(
            f"{url} did not send the {remote.rows} rows of {name}. "
            "Try again, or name a mirror with `url`."
        )
    return b"\n".join([remote.header.encode(), *rows, b""])
