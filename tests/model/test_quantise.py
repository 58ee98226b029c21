"""Guarantees 2 and 4: no sum overflows, and what rounding costs is small and measured."""

from dataclasses import replace

import numpy as np
import pytest
from perceptc.model.calibrate import calibrate

from perceptc import Perceptron
from perceptc.data.read import read_training
from perceptc.data.split import stratified_split
from perceptc.errors import InputError
from perceptc.model import reference
from perceptc.model.device import DeviceLayer
from perceptc.model.features import Feature
from perceptc.model.fixed import check_bound
from perceptc.model.formats import FORMATS
from perceptc.model.layers import Layer
from perceptc.model.quantise import quantise
from perceptc.model.result import Status
from tests.support import data_path
from tests.support.models import COUNTS, KINDS, random_model

CLEAN = "banknote breast_cancer digits iris letter occupancy pendigits pima sonar watch_features"


def held_out_agreement(X, y, format):
    shares = []
    for seed in range(5):
        train, test = stratified_split(y, 0.25, seed)
        model = Perceptron(random_state=seed).fit(X[train], y[train]).model_
        labels = reference.run(quantise(model, format), X[test]).labels
        shares.append(np.mean(labels == model.run(X[test]).labels))
    return np.mean(shares)


@pytest.mark.parametrize("name", CLEAN.split())
def test_int16_agrees_on_held_out_rows(name):
    data = read_training([data_path(f"clean/{name}.csv")])
    assert held_out_agreement(data.X, data.y, "int16") >= 0.998


@pytest.mark.parametrize(
    ("format", "least"), [("int16", 0.998), ("int8", 0.98), ("float32", 0.999)]
)
def test_pressure_beside_tiny_readings(format, least):
    Z = np.random.default_rng(0).normal(size=(4000, 4))
    X = (Z * [5, 1e-5, 1e-5, 300] + [101325, 0, 4e-5, -20]).astype(np.float32)
    assert held_out_agreement(X, (Z.sum(axis=1) > 0).astype(int), format) >= least


@pytest.mark.parametrize("hidden", [0, 8])
@pytest.mark.parametrize(("mean", "spread"), [(22, 2), (0, 2), (-70, 6), (1013, 12)])
def test_a_model_of_rounded_readings_takes_their_fractions_later(mean, spread, hidden):
    Z = np.random.default_rng(0).normal(size=(3000, 4))
    X = Z * spread + mean
    model = Perceptron(hidden=hidden).fit(X.round(), Z.sum(axis=1) > 0).model_
    assert np.mean(reference.run(quantise(model), X).labels == model.run(X).labels) >= 0.995


@pytest.mark.parametrize("hidden", [0, 8])
@pytest.mark.parametrize("noise", [0, 0.02])
def test_int8_keeps_a_rare_class_that_lies_in_the_tail(noise, hidden):
    X = np.random.default_rng(0).normal(size=(8000, 4)) * [noise, 1, 1, 1]
    y = (X[:, 1:].sum(axis=1) > 0).astype(int)
    X[:16, 0], y[:16] = X[:16, 0] + 1, 2
    model = Perceptron(hidden=hidden, class_weight="balanced").fit(X, y).model_
    assert set(model.predict(X[:16])) == {2}
    assert set(reference.run(quantise(model, "int8"), X[:16]).labels) == {2}


@pytest.mark.parametrize("seed", range(24))
def test_the_worst_input_of_every_sum_fits_32_bits(seed):
    features = (1, 3, 40, 700)[seed % 4]
    kinds = (KINDS, COUNTS, ("wide", "flag"))[seed % 3]
    model, _ = random_model(seed, features, 2 + seed % 5, kinds=kinds, hidden=seed % 5 * 4)
    assert model.agreement["int16"] >= 0.99
    for format, limit in (("int16", 32767), ("int8", 127)):
        for layer in quantise(model, format, force=True).layers:
            assert np.abs(layer.weights).max() <= limit
            for row, bias in zip(layer.weights.tolist(), layer.bias.tolist(), strict=True):
                terms = [bias, *(weight * layer.top for weight in row)]
                assert sum(term for term in terms if term > 0) < 2**31
                assert sum(term for term in terms if term < 0) >= -(2**31)


@pytest.mark.parametrize("constant", [0.0, 0.3])
def test_huge_weights_on_inputs_that_never_varied_cost_no_precision(constant):
    model, X = random_model(0, hidden=6, kinds=("signed",))
    X[:, 0] = constant
    value = float(X[0, 0])
    features = (Feature("flat", value, 0, value, value), *model.features[1:])
    hidden, output = model.layers
    hidden.weights[:, 0] = 1e9
    hidden.bias[0], output.weights[1, 0] = -1e4, 1e4
    hidden.weights[1], hidden.bias[1] = 1e-310, 0
    agreement = calibrate(replace(model, features=features), X).agreement
    assert agreement["int16"] == 1
    assert agreement["int8"] >= 0.97


def test_a_temperature_that_was_never_negative_may_become_so():
    model, X = random_model(0, kinds=("celsius",))
    device = quantise(model)
    assert reference.in_range(device, X - 12).all()
    assert (reference.run(device, X - 12).labels == model.run(X - 12).labels).all()


def test_the_bound_is_exact():
    weights = np.array([[3, -5]])
    check_bound(DeviceLayer(weights, np.array([2**31 - 1 - 30]), top=10))
    for bias in (2**31 - 30, -(2**31) + 49):
        with pytest.raises(InputError, match="overflow"):
            check_bound(DeviceLayer(weights, np.array([bias]), top=10))


def test_a_lossy_format_is_refused_and_a_better_one_named():
    rng = np.random.default_rng(0)
    common, difference = rng.normal(size=(2, 2000))
    X = np.column_stack([common, common + difference / 50])
    model = Perceptron().fit(X, difference > 0).model_
    model = calibrate(replace(model, layers=(Layer(np.array([[-1.0, 1]]), np.zeros(1)),)), X)
    with pytest.raises(InputError, match=r"int8 .* only \d+\.\d% .* --format int16"):
        quantise(model, "int8")
    assert quantise(model, "int8", force=True).format == "int8"


@pytest.mark.parametrize("format", FORMATS)
def test_nan_is_invalid_unless_the_feature_had_gaps_or_is_unused(format):
    model, X = random_model(3, features=3, gaps=1, kinds=("signed",))
    gap = next(j for j, feature in enumerate(model.features) if feature.may_be_missing)
    plain, unused = sorted({0, 1, 2} - {gap})
    model.layers[0].weights[:, unused] = 0
    rows = np.tile(X[-1], (6, 1))
    rows[range(5), [plain, gap, gap, gap, unused]] = np.nan, np.inf, np.nan, 0, np.nan
    rows[3, gap] = model.features[gap].mean
    for result in (reference.run(quantise(model, format, force=True), rows), model.run(rows)):
        assert (result.labels == Status.INVALID).tolist() == [
            True,
            True,
            False,
            False,
            False,
            False,
        ]
        assert np.allclose(result.scores[[2, 4]], result.scores[[3, 5]], rtol=1e-5)


@pytest.mark.parametrize("format", FORMATS)
def test_a_model_without_weights_gives_the_class_of_its_bias(format):
    model, X = random_model(0)
    model = replace(model, layers=(Layer(np.zeros((3, 6)), np.array([0.0, 2, 1])),))
    assert set(reference.run(quantise(model, format), X).labels) == {1}


def test_ties_go_to_the_lowest_index():
    assert decide(np.array([[0], [1]]), 2, "largest").tolist() == [0, 1]
    assert decide(np.array([[1, 5, 5]]), 3, "largest").tolist() == [1]
    assert decide(np.array([[1, -1, 1], [0, 1, 1]]), 3, "vote").tolist() == [0, 2]
