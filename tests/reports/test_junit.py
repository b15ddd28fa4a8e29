"""JUnit reports."""

import pytest
from records import judged_report, read_report
from samples import PASSED_TEST, junit_suite


def test_exit_1_with_an_all_passing_report_is_inconsistent():
    assert judged_report("junit", junit_suite(PASSED_TEST), 1).verdict == "inconsistent"


def test_a_test_that_passed_on_a_retry_is_clean():
    flaky = junit_suite('<testcase name="a"><flakyFailure message="x"/><flakyFailure message="x"/></testcase>')
    assert [case.kind for case in read_report("junit", flaky).cases] == ["clean"]


def test_a_test_that_failed_on_every_retry_is_one_finding():
    rerun = junit_suite('<testcase name="a"><failure message="x"/>', '<rerunFailure message="x"/>' * 3, "</testcase>")
    assert [case.kind for case in read_report("junit", rerun).cases] == ["finding"]


def test_an_assertion_is_told_by_its_type_not_by_a_word_in_its_message():
    failures = (
        f'<testcase name="t"><failure message="{text}"/></testcase>' for text in ("assert 1", "OSError: assert 1")
    )
    report = read_report("junit", junit_suite(*failures), assertions={"type": "assert"})
    assert [case.kind for case in report.cases] == ["finding", "error"]


def test_a_tests_class_is_its_suite():
    data = junit_suite('<testcase classname="tests.cart" name="test_total[1]"><failure/></testcase>')
    assert [(case.suite, case.id) for case in read_report("junit", data).cases] == [("tests.cart", "test_total[1]")]


@pytest.mark.parametrize("escape", ["\x1b", "&#27;", "&#x1B;", "#x1B"])
def test_colour_is_removed_however_it_is_spelt(escape):
    report = f'<testsuite><testcase name="t"><failure>{escape}[1;31mwant{escape}[0m 3</failure></testcase></testsuite>'
    assert read_report("junit", report).cases[0].message == "want 3"


@pytest.mark.parametrize(("name", "file"), [("web/cart.test.js", "web/cart.test.js"), ("shop.CartTest", "")])
def test_a_suite_and_a_class_that_are_named_after_a_file(name, file):
    report = f'<testsuite name="{name}"><testcase name="t" classname="{name}"/></testsuite>'
    assert read_report("junit", report).cases[0].file == file
