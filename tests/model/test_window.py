"""Where windows lie, what their features mean, and how they are kept in the model file."""

import json
from dataclasses import replace

import numpy as np
import pytest
from numpy.lib.stride_tricks import sliding_window_view

from perceptc import InputError, load
from perceptc.model import _stream
from perceptc.model.features import Scale
from perceptc.model.quantise import quantise
from perceptc.model.window import PERIODS, TOP, Band
from tests.support.models import changed
from tests.support.streams import keeping, random_windowed


@pytest.mark.parametrize(("length", "hop"), [(5, 5), (5, 2), (2, 1), (3, 8)])
def test_windows_start_afresh_in_each_run_and_never_leave_it(length, hop):
    window = random_windowed(0, length, hop)[0].window
    starts = [0, 1, 6, 30, 34]
    runs = zip(starts, [*starts[1:], 50], strict=True)
    expected = [at for start, end in runs for at in range(start, end - length + 1, hop)]
    assert window.begins(50, starts).tolist() == expected


@pytest.mark.parametrize(("length", "hop"), [(50, 20), (300, 300)])
def test_features_are_what_their_names_say(length, hop):
    model, _ = random_windowed(0, length, hop, channels=1)
    window = replace(model.window, scales=(Scale(0, 0, TOP),))
    x = np.random.default_rng(0).normal(2000, 300, 2000).round()
    mean, spread, least, most, change, *_ = window.features(x[:, None]).T
    view = sliding_window_view(x, length)[::hop]
    np.testing.assert_allclose(mean * 2**window.mean_shift / length, view.mean(axis=1), atol=0.3)
    variance = 2 ** (spread / 256 + window.spread_shift) / length**2
    np.testing.assert_allclose(variance, view.var(axis=1), rtol=0.02)
    assert least.tolist() == view.min(axis=1).tolist()
    assert most.tolist() == view.max(axis=1).tolist()
    np.testing.assert_allclose(2 ** (change / 256), abs(np.diff(view)).sum(axis=1), rtol=0.1)


@pytest.mark.parametrize("quality", [1, 8])
@pytest.mark.parametrize("period", np.geomspace(*PERIODS, 12))
def test_a_band_has_room_for_its_worst_input_and_uses_it(period, quality):
    band = Band.around(period, quality)
    pole = complex(band.cosine, band.sine) / 2**15
    response = np.diff(pole ** np.arange(8000), prepend=0)
    worst = np.append(0, TOP * (response.imag[::-1] > 0))
    steps, sizes = np.diff(worst).astype(np.int16), np.empty(8000, np.int16)
    _stream.resonate(steps, np.array([0, 8000]), band.cosine, band.sine, band.gain, sizes)
    bound = abs(response).sum() * TOP / 2 * band.gain / 2**15
    assert bound + 1 / (1 - abs(pole)) < 2**15 - 1
    assert sizes[-1] == pytest.approx(abs(response.imag).sum() * TOP / 2 * band.gain / 2**15, 0.05)
    assert bound > 2**13.9


def test_a_recording_owes_nothing_to_the_one_before():
    model, X = random_windowed(0, 10, 4)
    apart = np.vstack([model.window.features(part) for part in (X[:77], X[77:])])
    np.testing.assert_array_equal(model.window.features(X, [0, 77]), apart)


def test_a_bad_reading_spoils_just_the_windows_that_need_it():
    model, X = random_windowed(0, 10, 5, gaps=True)

    def spoilt(model, channel, value):
        changed = X.copy()
        changed[20, channel] = value
        return np.flatnonzero(np.isnan(model.window.features(changed, used=model.used)[:, 0]))

    assert spoilt(model, 1, np.nan).tolist() == spoilt(model, 0, np.inf).tolist() == [3, 4]
    assert not len(spoilt(model, 0, np.nan))
    assert not len(spoilt(keeping(model, "c0"), 1, np.inf))


def test_the_window_survives_the_file_and_changes_the_fingerprint(tmp_path):
    model, X = random_windowed(0, 10, 5)
    model.save(tmp_path / "model.json")
    loaded, window = load(tmp_path / "model.json"), model.window
    assert loaded.window == window
    assert loaded.predict(X).tolist() == model.run(window.features(X)).labels.tolist()
    changes = [{}, {"hop": 4}, {"length": 11}]
    changes += [{name: getattr(window, name)[::-1]} for name in ("scales", "measures", "channels")]
    models = [changed(model, window=replace(window, **change)) for change in changes]
    assert len({quantise(each, force=True).fingerprint for each in models}) == len(models)


@pytest.mark.parametrize(
    "damage",
    [
        lambda w: w.update(hop=0),
        lambda w: w.update(length=70000),
        lambda w: w["measures"].pop(),
        lambda w: w["scales"].pop(),
        lambda w: w["scales"][0].update(shift=500),
        lambda w: w["channels"][0].update(mean=1e300),
        lambda w: w["measures"][0].update(channel=2),
        lambda w: w["measures"][0].update(kind="band"),
        lambda w: w["measures"][-1]["band"].update(cosine=32767, sine=32767),
    ],
)
def test_a_damaged_window_is_refused(tmp_path, damage):
    path = tmp_path / "model.json"
    random_windowed(0, 10, 5)[0].save(path)
    document = json.loads(path.read_text())
    damage(document["window"])
    path.write_text(json.dumps(document))
    with pytest.raises(InputError, match="damaged"):
        load(path)
