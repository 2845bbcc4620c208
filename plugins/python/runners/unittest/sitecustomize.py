"""Makes unittest, and so Django's runner, report to `probe test` how each test file fared."""

from __future__ import annotations

import atexit
import importlib.machinery
import importlib.util
import json
import os
import re
import sys
import time
from typing import Any

HERE = os.path.dirname(__file__)
REPORT = os.path.join(os.environ["PROBE_TEST_REPORTS"], f"{os.getpid()}.jsonl")

results: list[dict[str, object]] = []
start_times: dict[int, float] = {}
# Tests replace the clock.
clock = time.perf_counter


def files_of(test: Any) -> list[str]:
    if type(test).__name__ == "_FailedTest":
        name = test._testMethodName.rsplit(".", 1)[-1] + ".py"
        return [file for file in re.findall(r'File "(.+?)"', str(test._exception)) if os.path.basename(file) == name]
    module = type(getattr(test, "test_case", test)).__module__
    # An error in a fixture is described as `setUpClass (module.Class)`.
    if fixture := re.search(
        r"\((\S+)\)$", getattr(test, "description", "") if type(test).__name__ == "_ErrorHolder" else ""
    ):
        module = fixture[1] if fixture[1] in sys.modules else fixture[1].rpartition(".")[0]
    return [getattr(sys.modules.get(module), "__file__", None) or "?"]


def watch(result_class: type, method: str, outcome: str) -> None:
    original = getattr(result_class, method)

    def watched(self: object, test: Any, *rest: object) -> object:
        if method == "startTest":
            start_times[id(test)] = clock()
        if method != "addSubTest" or rest[-1] is not None:
            seconds = clock() - start_times.pop(id(test), clock()) if method == "stopTest" else 0
            results.extend({"test": file, "outcome": outcome, "seconds": seconds} for file in files_of(test))
        return original(self, test, *rest)

    setattr(result_class, method, watched)


def write_report() -> None:
    """A module that was loaded was taken, even if it has no tests."""
    loaded = [getattr(module, "__file__", None) for name, module in list(sys.modules.items()) if "test" in name]
    results.extend({"test": file, "outcome": "skipped"} for file in loaded if isinstance(file, str))
    with open(REPORT, "a", encoding="utf-8") as report:
        report.writelines(json.dumps(result) + "\n" for result in results)


def load_the_displaced_module() -> None:
    spec = importlib.machinery.PathFinder.find_spec("sitecustomize", [folder for folder in sys.path if folder != HERE])
    if spec and spec.loader:
        spec.loader.exec_module(importlib.util.module_from_spec(spec))


load_the_displaced_module()
if {"test", "unittest"} & set(getattr(sys, "orig_argv", ["test"])):
    from unittest import TestResult

    for name in ("startTest", "stopTest"):
        watch(TestResult, name, "skipped")
    watch(TestResult, "addSuccess", "passed")
    for name in ("addError", "addFailure", "addSubTest", "addUnexpectedSuccess"):
        watch(TestResult, name, "failed")
    atexit.register(write_report)
