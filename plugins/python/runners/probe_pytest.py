"""The pytest plugin of `probe test`. It reports how each test file fared, and while recording what it executed."""

from __future__ import annotations

import os
import sys
import threading
import time
from collections.abc import Iterator
from typing import Any

import pytest
from probe_forks import Forks, file_of
from probe_recorder import Recorder, file_name_of, is_own, report

HERE = os.path.dirname(__file__)
NO_TESTS_COLLECTED = 5
SECOND_OF_START = int(time.time())
# They gather state in the process that runs the tests, and act on it when the session ends.
PLUGINS_WITHOUT_FORKS = ("syrupy", "inline-snapshot", "benchmark")

recorder = Recorder() if os.environ.get("PROBE_TEST_RECORD") else None
threads_at_start = threading.active_count()


def pytest_configure(config: Any) -> None:
    config.option.continue_on_collection_errors = True
    config.pluginmanager.register(Outcomes(config))
    if recorder:
        config.pluginmanager.register(Recording(recorder))


def pytest_unconfigure() -> None:
    """Bytecode is checked by size and by time in whole seconds, so it would hide a further edit within the same second."""
    files = filter(is_own, map(file_name_of, list(sys.modules.values())))
    if time.time() < SECOND_OF_START + 1 and any(
        os.path.exists(file) and os.path.getmtime(file) >= SECOND_OF_START for file in files
    ):
        time.sleep(max(0, SECOND_OF_START + 1.02 - time.time()))


class Outcomes:
    """With xdist, the workers collect and the controller gets the tests' reports."""

    def __init__(self, config: Any) -> None:
        self.config = config
        self.is_worker = hasattr(config, "workerinput")
        self.outcomes: dict[str, set[str]] = {}
        self.seconds: dict[str, float] = {}

    @pytest.hookimpl(tryfirst=True)
    def pytest_collection(self) -> None:
        """A pytest that a test starts must not load this plugin. Only the workers of xdist must."""
        if not self.config.pluginmanager.has_plugin("dsession"):
            remove_entry("PYTEST_ADDOPTS", "-pprobe_pytest", " ")
            remove_entry("PYTHONPATH", HERE, os.pathsep)

    @pytest.hookimpl(hookwrapper=True)
    def pytest_make_collect_report(self, collector: Any) -> Iterator[None]:
        result: Any = yield
        report(test=file_of(collector), outcome="failed" if result.get_result().failed else "skipped")

    def pytest_runtest_logreport(self, report: Any) -> None:
        file = os.path.join(str(self.config.rootdir), report.nodeid.split("::")[0])
        self.seconds[file] = self.seconds.get(file, 0) + report.duration
        if report.failed or report.when == "call":
            self.outcomes.setdefault(file, set()).add(report.outcome)

    def pytest_sessionfinish(self, session: Any, exitstatus: int) -> None:
        if self.is_worker:
            return
        option = self.config.option
        is_filtered = any(getattr(option, name, None) for name in ("lf", "stepwise", "keyword", "testmon"))
        is_whole = exitstatus in (0, 1) and not (session.shouldfail or session.shouldstop or is_filtered)
        for file, outcomes in self.outcomes.items():
            outcome = next((own for own in ("failed", "passed") if own in outcomes), "skipped")
            report(test=file, outcome=outcome, seconds=self.seconds[file], is_recorded=bool(recorder) and is_whole)
        if exitstatus == NO_TESTS_COLLECTED:
            session.exitstatus = 0


class Recording:
    """What runs before the collection counts for each file as its own. What runs later in the parent is shared."""

    def __init__(self, recorder: Recorder) -> None:
        self.recorder = recorder
        self.at_start: dict[str, Any] = {}
        self.forks: Forks | None = None

    @pytest.hookimpl(hookwrapper=True)
    def pytest_collection(self) -> Iterator[None]:
        self.at_start = self.recorder.take()
        yield

    @pytest.hookimpl(hookwrapper=True)
    def pytest_make_collect_report(self, collector: Any) -> Iterator[None]:
        if not isinstance(collector, pytest.File):
            yield
            return
        report(**self.recorder.take())
        yield
        trace = self.recorder.take()
        report(**trace)
        report(test=file_of(collector), **trace)
        report(test=file_of(collector), **self.at_start)

    def pytest_collection_finish(self, session: Any) -> None:
        plugins = session.config.pluginmanager
        # A fork has none of the threads that the collection has started.
        can_fork = sys.platform == "linux" and threading.active_count() <= threads_at_start
        # The repository's own hook may act on state that its tests have gathered.
        finishers = [hook.function.__code__.co_filename for hook in plugins.hook.pytest_sessionfinish.get_hookimpls()]
        can_fork = can_fork and not any(map(self.recorder.own_file, finishers))
        if can_fork and hasattr(plugins, "_inner_hookexec") and not any(map(plugins.has_plugin, PLUGINS_WITHOUT_FORKS)):
            self.forks = Forks(session, self.fork, self.report_own, lambda file: report(test=file, is_partial=True))

    def fork(self) -> int:
        report(**self.recorder.take())
        self.recorder.forks_itself = True
        child = os.fork()
        self.recorder.forks_itself = False
        return child

    def report_own(self, file: str) -> None:
        report(test=file, **self.recorder.take())

    @pytest.hookimpl(hookwrapper=True, trylast=True)
    def pytest_runtest_protocol(self, item: Any, nextitem: Any) -> Iterator[None]:
        yield
        # Without forks, any file may have used what this one left behind.
        if not self.forks and (nextitem is None or file_of(nextitem) != file_of(item)):
            trace = self.recorder.take()
            report(**trace)
            report(test=file_of(item), **trace)

    @pytest.hookimpl(tryfirst=True)
    def pytest_sessionfinish(self) -> None:
        if self.forks:
            self.forks.stop()
            report(**self.recorder.take())


def remove_entry(variable: str, entry: str, separator: str) -> None:
    rest = [own for own in os.environ.pop(variable, "").split(separator) if own != entry]
    if any(rest):
        os.environ[variable] = separator.join(rest)
