"""Runs each test file in a fork of pytest's process, so that no file finds a value that another has left behind.

The parent keeps pytest's loop and its reporters. It sends the child one test at a time, and replays the child's reports.
"""

from __future__ import annotations

import contextlib
import gc
import importlib
import linecache
import os
import pickle
import sys
import traceback
import warnings
from collections.abc import Callable
from typing import Any, NoReturn

import pytest
from _pytest.reports import TestReport

RELAYED = {"pytest_runtest_logstart", "pytest_runtest_logreport", "pytest_runtest_logfinish", "pytest_warning_recorded"}
DONE, EXIT = "done", "exit"


class Forks:
    """Takes over the hook that runs a test. `on_end` is called in the child, and `on_loss` in the parent if that failed."""

    def __init__(
        self, session: Any, fork: Callable[[], int], on_end: Callable[[str], None], on_loss: Callable[[str], None]
    ) -> None:
        self.session = session
        self.config = session.config
        self.fork, self.on_end, self.on_loss = fork, on_end, on_loss
        self.positions = {id(item): position for position, item in enumerate(session.items)}
        self.has_database = False
        self.child = 0
        self.file = ""
        self.reader: Any = None
        self.writer: Any = None
        self.call_hook = self.config.pluginmanager._inner_hookexec
        self.config.pluginmanager._inner_hookexec = self.call_in_parent
        self.folders: Any = getattr(self.config, "_tmp_path_factory", None)
        if self.folders:
            self.folders.getbasetemp()

    def send(self, *message: object) -> None:
        pickle.dump(portable(message), self.writer)
        self.writer.flush()

    def call_in_parent(self, name: str, methods: object, arguments: dict[str, Any], is_first_only: bool) -> object:
        if name != "pytest_runtest_protocol":
            return self.call_hook(name, methods, arguments, is_first_only)
        item, following = arguments["item"], arguments["nextitem"]
        is_last = following is None or file_of(following) != file_of(item)
        if not self.child:
            self.share_database(item)
            self.start(file_of(item))
        try:
            self.send(self.positions[id(item)], None if is_last else self.positions[id(following)])
            while (message := pickle.load(self.reader))[0] != DONE:
                self.replay(*message)
            self.session.shouldstop = self.session.shouldstop or message[1]
        except (EOFError, BrokenPipeError, pickle.UnpicklingError):
            cause = "the process that ran this test ended before the test did"
            self.config.hook.pytest_runtest_logreport(
                report=TestReport(item.nodeid, item.location, {}, "failed", cause, "call")
            )
            is_last = True
        if is_last:
            self.stop()
        return True

    def replay(self, name: str, arguments: Any) -> None:
        if name == EXIT:
            pytest.exit(*arguments)
        hook = getattr(self.config.hook, name)
        if name == "pytest_warning_recorded":
            hook.call_historic(
                kwargs={**arguments, "warning_message": warnings.WarningMessage(*arguments["warning_message"])}
            )
        elif "report" in arguments:
            hook(report=self.config.hook.pytest_report_from_serializable(config=self.config, data=arguments["report"]))
        else:
            hook(**arguments)

    def share_database(self, item: Any) -> None:
        """Sets up pytest-django's database in the parent, since that takes long. Each test leaves it as it found it."""
        cases = sys.modules.get("django.test")
        is_a_case = cases and issubclass(getattr(item, "cls", None) or object, cases.TransactionTestCase)
        is_needed = (
            is_a_case
            or "_django_db_helper" in getattr(item, "fixturenames", ())
            or item.get_closest_marker("django_db")
        )
        if self.has_database or not is_needed or not self.config.pluginmanager.has_plugin("django"):
            return
        self.has_database = True
        # Each child then tries for itself, and reports the error.
        with contextlib.suppress(Exception), warnings.catch_warnings():
            # pytest takes a request outside any test for one made during a teardown.
            warnings.simplefilter("ignore")
            self.session._setupstate.setup(self.session)
            item._request.getfixturevalue("django_db_setup")
            # Django's own runner loads the views first too, when it checks the project.
            importlib.import_module(sys.modules["django.conf"].settings.ROOT_URLCONF)
        if databases := sys.modules.get("django.db"):
            with contextlib.suppress(Exception):
                databases.connections.close_all()

    def start(self, file: str) -> None:
        sys.stdout.flush()
        sys.stderr.flush()
        to_child, to_parent = os.pipe(), os.pipe()
        self.file = file
        self.child = self.fork()
        incoming, outgoing = (to_parent, to_child) if self.child else (to_child, to_parent)
        os.close(incoming[1])
        os.close(outgoing[0])
        self.reader, self.writer = os.fdopen(incoming[0], "rb"), os.fdopen(outgoing[1], "wb")
        if not self.child:
            self.serve()

    def stop(self) -> None:
        if self.child:
            self.reader.close()
            with contextlib.suppress(BrokenPipeError):
                self.writer.close()
            if os.waitpid(self.child, 0)[1] != 0:
                self.on_loss(self.file)
            self.child = 0

    def call_in_child(self, name: str, methods: object, arguments: dict[str, Any], is_first_only: bool) -> object:
        if name not in RELAYED:
            return self.call_hook(name, methods, arguments, is_first_only)
        arguments = dict(arguments)
        if "report" in arguments:
            arguments["report"] = self.config.hook.pytest_report_to_serializable(
                config=self.config, report=arguments["report"]
            )
        if own := arguments.get("warning_message"):
            category = next(base for base in own.category.__mro__ if base.__module__ in ("builtins", "pytest"))
            arguments["warning_message"] = (category(str(own.message)), category, own.filename, own.lineno)
        self.send(name, arguments)
        return []

    def serve(self) -> NoReturn:
        leave, code = os._exit, 1
        try:
            self.config.pluginmanager._inner_hookexec = self.call_in_child
            # Collecting the parent's objects would copy each of their pages.
            gc.freeze()
            # What the parent has set up is the parent's to tear down.
            if self.has_database:
                self.session._setupstate.stack.clear()
            # A session's fixture may make a folder of a fixed name, and each child runs it again.
            if self.folders:
                self.folders._basetemp = self.folders.mktemp("f")
            # A test that reads source code must be seen to open it.
            linecache.clearcache()
            while self.run_next():
                pass
            self.on_end(self.file)
            code = 0
        except pytest.exit.Exception as request:
            self.session._setupstate.teardown_exact(None)
            self.send(EXIT, (request.msg, request.returncode))
        except (EOFError, BrokenPipeError, KeyboardInterrupt):
            self.session._setupstate.teardown_exact(None)
        except BaseException:  # noqa: BLE001 - the child must never return into the parent's loop.
            traceback.print_exc()
        finally:
            try:
                save_coverage()
                sys.stdout.flush()
                sys.stderr.flush()
            finally:
                leave(code)

    def run_next(self) -> bool:
        """Returns whether the file has more tests."""
        position, following = pickle.load(self.reader)
        items = self.session.items
        self.config.hook.pytest_runtest_protocol(
            item=items[position], nextitem=None if following is None else items[following]
        )
        self.send(DONE, self.session.shouldstop)
        return following is not None


def portable(value: object) -> object:
    """Plugins put anything into a report. What cannot be pickled is sent as its text."""
    if isinstance(value, (str, int, float)) or value is None:
        return value
    if type(value) is dict:
        return {key: portable(own) for key, own in value.items()}
    if type(value) is list or type(value) is tuple:
        return type(value)(map(portable, value))
    try:
        pickle.loads(pickle.dumps(value))
    except Exception:  # noqa: BLE001 - an object's own code may raise anything.
        return repr(value)
    return value


def file_of(node: Any) -> str:
    return str(getattr(node, "path", None) or node.fspath)


def save_coverage() -> None:
    """coverage.py saves at an exit that a fork never reaches."""
    if (module := sys.modules.get("coverage")) and (current := module.Coverage.current()):
        current.stop()
        current.save()
