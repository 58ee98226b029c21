"""The report of `evaluate`, against scikit-learn's metrics."""

import json

import numpy as np
import pytest
from sklearn import metrics

import perceptc as api
from tests.support import need
from tests.support.cli import perceptc, write_csv


def report(*arguments):
    return json.loads(perceptc("evaluate", *arguments, "--json").stdout)


def test_the_figures_equal_scikit_learns():
    trained = api.train("digits", "model.json", rule="perceptron", epochs=1)
    true, predicted = trained.dataset.y, trained.model.run(trained.dataset.X).labels
    facts = report("model.json", "digits")
    assert facts["confusion"] == metrics.confusion_matrix(true, predicted).tolist()
    assert facts["accuracy"] == pytest.approx(metrics.accuracy_score(true, predicted))
    assert facts["balanced_accuracy"] == pytest.approx(
        metrics.balanced_accuracy_score(true, predicted)
    )
    figures = metrics.precision_recall_fscore_support(true, predicted, average=None)
    precision, recall, _, support = figures
    assert facts["precision"] == pytest.approx(precision)
    assert facts["recall"] == pytest.approx(recall)
    assert facts["baseline"] == support.max() / len(true)

    for cost in facts["formats"]:
        labels = api.predict("model.json", "digits", format=cost["format"]).result.labels
        assert cost["agreement"] == np.mean(labels == predicted)
        alone = report("model.json", "digits", "--format", cost["format"])
        assert cost["accuracy"] == alone["accuracy"] == np.mean(labels == true)
    int16, int8, float32 = (cost["footprint"]["flash"] for cost in facts["formats"])
    assert int8 < int16 < float32


def test_an_absent_class_and_a_row_without_a_prediction(door):
    write_csv("open.csv", tilt=[2, 2.1, "", 1.9], light=[400, 390, 400, 410], state=["open"] * 4)
    facts = report("door.json", "open.csv")
    assert (facts["accuracy"], facts["balanced_accuracy"]) == (0.75, 0.75)
    assert (facts["precision"], facts["recall"]) == ([1, None], [0.75, None])
    lines = [
        line.split() for line in perceptc("evaluate", "door.json", "open.csv").stdout.split("\n")
    ]
    assert ["open", "4", "100.00%", "75.00%"] in lines
    assert ["shut", "0", "-", "-"] in lines


def test_min_accuracy_sets_the_exit_status(door):
    write_csv("new.csv", tilt=[2, 2.1, -2, 1.9], light=[400, 390, 200, 410], state=["open"] * 4)
    command = "evaluate", "door.json", "new.csv", "--min-accuracy"
    perceptc(*command, 0.75)
    assert "0.75, is below 0.76" in perceptc(*command, 0.76, status=1).stderr
    for bad in (95, "nan"):
        assert "0 to 1" in perceptc(*command, bad, status=2).stderr


def test_rows_that_fixed_point_cannot_score_are_counted_and_explained(door):
    write_csv("far.csv", tilt=[2, "", 2.2, 1.7], light=[400, 390, 1e6, -1e6])
    result = perceptc("predict", "door.json", "far.csv", "--format", "int16")
    assert result.stdout.split() == ["prediction", "open", '""', '""', '""']
    missing, far = result.stderr.splitlines()
    assert all(words in missing for words in ("1 of 4", "row 2", "missing"))
    assert all(words in far for words in ("2 of 4", "row 3, 4", "'light'", "--format float32"))


def test_a_speed_is_shown_only_where_verify_bears_it_out(door):
    need("avr-gcc")
    assert not any(each.footprint.cost for each in api.evaluate("door.json", "door.csv").formats)
    int16, _, float32 = api.evaluate("door.json", "door.csv", target="uno").formats
    measured = api.verify("door.json", target="uno", data="door.csv").cost.mean
    assert int16.footprint.cost == pytest.approx(measured, rel=0.2)
    assert float32.footprint.cost is None
