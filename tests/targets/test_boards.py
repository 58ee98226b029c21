"""Every target verifies every bundled set in every format."""

import pytest

from perceptc.api.verify import verify
from perceptc.model.formats import FORMATS
from perceptc.targets.target import target_names
from tests.support.boards import bundled_model, ready


@pytest.mark.parametrize("format", FORMATS)
@pytest.mark.parametrize("data", ["iris", "breast_cancer", "digits"])
@pytest.mark.parametrize("name", target_names())
def test_target_verifies(name, data, format):
    report = verify(bundled_model(data), ready(name), format, rows=50, timeout=30)
    assert (report.outcome, report.mismatches, report.real_rows) == ("pass", 0, 50)
    assert report.rows > 100
