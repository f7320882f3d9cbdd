"""Verdicts as JUnit XML."""

from collections.abc import Sequence
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from turnkeeper_conformance.case import Case
from turnkeeper_conformance.run import Verdict
from turnkeeper_conformance.target import Target


def junit_xml(verdicts: Sequence[Verdict], skipped: Sequence[Case], target: Target) -> bytes:
    root = Element("testsuites")
    failures = sum(each.failure is not None for each in verdicts)
    counts = {"tests": len(verdicts) + len(skipped), "failures": failures, "skipped": len(skipped)}
    suite = SubElement(root, "testsuite", {k: str(n) for k, n in counts.items()}, name="turnkeeper")
    for verdict in sorted(verdicts, key=lambda each: each.case.id):
        element = _case(suite, verdict.case, verdict.seconds)
        if verdict.failure is not None:
            failure = SubElement(element, "failure", message=verdict.failure)
            failure.text = "\n".join(verdict.transcript)
    for case in skipped:
        options = " ".join(target.options_missing_for(case))
        SubElement(_case(suite, case, 0), "skipped", message=f"It needs {options}.")
    indent(root)
    return bytes(tostring(root, "utf-8", xml_declaration=True))


def _case(suite: Element, case: Case, seconds: float) -> Element:
    rules = " ".join(case.rules)
    return SubElement(suite, "testcase", name=case.id, classname=rules, time=f"{seconds:.3f}")
