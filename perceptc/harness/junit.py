"""Reports as JUnit XML: a suite per device, and a case per kind of row."""

import re
from collections.abc import Sequence
from xml.etree import ElementTree as xml

from perceptc.harness.report import Report

_NOT_XML = re.compile("[^\t\n\r -\ud7ff\ue000-\ufffd\U00010000-\U0010ffff]")


def junit(reports: Sequence[Report]) -> str:
    root = xml.Element("testsuites", name="perceptc verify")
    root.extend(map(_suite, reports))
    xml.indent(root)
    text = _NOT_XML.sub("\ufffd", xml.tostring(root, "unicode"))
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{text}\n'


def _suite(report: Report) -> xml.Element:
    # An emulator's port changes from run to run, and CI servers follow a test by its name.
    ours = report.answered_by and report.answered_by.kind in ("emulator", "native")
    name = " ".join(filter(None, (report.target, report.format if ours else report.port)))
    suite = xml.Element("testsuite", name=name, time=f"{report.seconds:.3f}")
    case = xml.SubElement(suite, "testcase", classname=name, name="link and fingerprint")
    if report.error:
        tag = "failure" if report.cause == "other model" else "error"
        xml.SubElement(case, tag, type=str(report.cause), message=report.error)
    for tally in report.kinds:
        case = xml.SubElement(suite, "testcase", classname=name, name=tally.kind)
        if tally.mismatches:
            message = f"{tally.mismatches} of {tally.rows} rows differ"
            failure = xml.SubElement(case, "failure", type="mismatch", message=message)
            failure.text = str(tally.first_mismatch)
    for total, path in (("tests", "testcase"), ("failures", "*/failure"), ("errors", "*/error")):
        suite.set(total, str(len(suite.findall(path))))
    if report.answered_by:
        xml.SubElement(suite, "system-out").text = f"Answered by {report.answered_by.description}"
    return suite
