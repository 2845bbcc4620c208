"""Notes what this process executes, opens and starts. It needs only the standard library of Python 3.8."""

from __future__ import annotations

import json
import os
import re
import sys
import sysconfig
import threading
from types import CodeType, FrameType
from typing import Any

from probe_watch import Watch

ROOT = os.path.join(os.environ["PROBE_TEST_ROOT"], "")
REPORTS = os.environ["PROBE_TEST_REPORTS"]
STANDARD_LIBRARY = os.path.join(sysconfig.get_path("stdlib"), "")
INSTALLED = sysconfig.get_path("purelib")
PROGRAMS = os.path.join(os.path.realpath(sysconfig.get_path("scripts")), "")
WHOLE_FILE = 0

# Tests replace these, and the recorder must not call the replacements.
_realpath, _join, _getcwd, _exists = os.path.realpath, os.path.join, os.getcwd, os.path.exists
_normpath, _decode, _basename = os.path.normpath, os.fsdecode, os.path.basename
_open, _write, _close, _getpid = os.open, os.write, os.close, os.getpid


def report(**result: object) -> None:
    """Adds one result to this process's report."""
    line = json.dumps(result, default=sorted) + "\n"
    file = _open(_join(REPORTS, f"{_getpid()}.jsonl"), os.O_WRONLY | os.O_APPEND | os.O_CREAT)
    rest = line.encode()
    while rest:
        rest = rest[_write(file, rest) :]
    _close(file)


def is_own(path: str) -> bool:
    """Whether it is in the repository, and not in an environment there."""
    if path.startswith(PROGRAMS):
        return False
    return _join(path, "").startswith(ROOT) and "-packages" + os.sep not in path and "__pycache__" not in path


class Recorder:
    """Collects from the moment that it is made."""

    def __init__(self) -> None:
        # By the code's id, since code objects of different files can be equal.
        self.codes: dict[int, CodeType] = {}
        self.opened: set[str] = set()
        self.listed: set[str] = set()
        self.started: list[dict[str, object]] = []
        self.is_partial = False
        self.forks_itself = False
        self.watch: Watch | None = None
        self.real_paths: dict[str, str] = {}
        self.loaded_before = [file_name_of(module) for module in list(sys.modules.values())]
        self.monitoring: Any = vars(sys).get("monitoring", False)
        self.tool = next((tool for tool in (4, 3) if self.monitoring and not self.monitoring.get_tool(tool)), None)
        if self.tool is None:
            sys.setprofile(self.on_event)
            threading.setprofile(self.on_event)
        else:
            self.monitoring.use_tool_id(self.tool, "probe")
            self.monitoring.register_callback(self.tool, self.monitoring.events.PY_START, self.on_start)
            self.monitoring.set_events(self.tool, self.monitoring.events.PY_START)
        sys.addaudithook(self.on_audit)

    def on_start(self, code: CodeType, _offset: int) -> object:
        self.codes[id(code)] = code
        return self.monitoring.DISABLE

    def on_event(self, frame: FrameType, _event: str, _argument: object) -> None:
        code = frame.f_code
        self.codes[id(code)] = code

    def on_audit(self, event: str, arguments: tuple[Any, ...]) -> None:
        if event not in AUDITED:
            return
        try:
            AUDITED[event](self, *arguments)
        except Exception:  # noqa: BLE001 - an error here would fail the test's own call.
            self.is_partial = True

    def on_open(self, path: object, *_rest: object) -> None:
        self.note_path(path, self.opened)

    def on_list(self, path: object) -> None:
        self.note_path("." if path is None else path, self.listed)

    def on_fork(self) -> None:
        self.is_partial |= not self.forks_itself

    def on_popen(self, program: Any, words: Any, folder: Any, _environment: object) -> None:
        words = [words] if isinstance(words, (str, bytes, os.PathLike)) else words
        words = [_decode(word) for word in [program or words[0], *words[1:]]]
        folder = _normpath(_join(_getcwd(), _decode(folder or ".")))
        if os.sep in words[0] and not _exists(_join(folder, words[0])):
            return
        if not re.fullmatch(r"(python|pypy)[\d.]*w?(\.exe)?", _basename(words[0])):
            self.started.append({"folder": folder, "words": words})
        elif not self.watch:
            self.start_watch()

    def on_spawn(self, program: Any, words: Any, _environment: object) -> None:
        self.on_popen(program, words, None, None)

    def on_system(self, *_command: object) -> None:
        self.is_partial = True

    def note_path(self, path: object, paths: set[str]) -> None:
        if isinstance(path, (str, bytes, os.PathLike)):
            whole = _normpath(_join(_getcwd(), _decode(path)))
            if is_own(whole) and not is_for_loading(sys._getframe(3), whole, paths is self.listed):
                paths.add(whole)

    def start_watch(self) -> None:
        listed = self.listed.copy()
        self.watch = Watch(ROOT.rstrip(os.sep))
        self.listed = listed

    def end_watch(self, watch: Watch, executed: dict[str, set[int]]) -> None:
        """Whatever was opened while a child may have run counts as a whole."""
        try:
            for path in filter(is_own, watch.finish()):
                if path.endswith((".py", ".so")):
                    executed.setdefault(path, set()).add(WHOLE_FILE)
                else:
                    self.opened.add(path)
        except OSError:
            self.is_partial = True
        # The child may have run an installed copy of the code that this process takes from the repository.
        own = {
            name
            for name, module in list(sys.modules.items())
            if "." not in name and self.own_file(file_name_of(module))
        }
        self.is_partial |= any(_exists(_join(INSTALLED, name + end)) for name in own - {"tests"} for end in ("", ".py"))

    def take(self) -> dict[str, Any]:
        """All that happened since the last call, as fields of a result."""
        if self.tool is None:
            self.is_partial |= sys.getprofile() != self.on_event
        codes, self.codes = self.codes, {}
        executed: dict[str, set[int]] = {}
        for code in list(codes.values()):
            if path := self.own_file(code.co_filename):
                lines = executed.setdefault(path, set())
                if code.co_name != "<module>" and not code.co_name.startswith(("<generic", "__annotate__")):
                    lines.add(code.co_firstlineno)
        for path in filter(None, map(self.own_file, self.loaded_before)):
            executed.setdefault(path, set()).add(WHOLE_FILE)
        if self.watch:
            self.end_watch(self.watch, executed)
            self.watch = None
        # A spawned worker is started without an audit event.
        is_partial = self.is_partial or any(name.startswith("multiprocessing.popen_") for name in list(sys.modules))
        trace = {
            "executed": executed,
            "opened": self.opened,
            "listed": self.listed,
            "started": self.started,
            "is_partial": is_partial,
        }
        self.opened, self.listed, self.started, self.loaded_before, self.is_partial = set(), set(), [], [], False
        if self.tool is not None:
            self.monitoring.restart_events()
        return trace

    def own_file(self, name: str) -> str:
        """The real path of a source file of the repository, or else the empty string."""
        if name not in self.real_paths:
            path = _realpath(name) if name and not name.startswith("<") else ""
            self.real_paths[name] = path if is_own(path) and not path.startswith(STANDARD_LIBRARY) else ""
        return self.real_paths[name]


def file_name_of(module: object) -> str:
    """It does not load a lazy module."""
    try:
        return str(object.__getattribute__(module, "__dict__").get("__file__") or "")
    except AttributeError:
        return ""


def is_for_loading(frame: FrameType | None, path: str, is_folder: bool) -> bool:
    """Whether the import system or pytest reads it for itself, to find, load or quote code."""
    if not (is_folder or path.endswith(".py")):
        return False
    while frame is not None:
        name = frame.f_code.co_filename
        if name.startswith("<frozen importlib") or name.endswith(("warnings.py", _join("metadata", "__init__.py"))):
            return True
        if not name.startswith("<frozen") and (not name.startswith(STANDARD_LIBRARY) or "-packages" in name):
            return any(os.sep + package + os.sep in name for package in ("_pytest", "coverage", "pluggy"))
        frame = frame.f_back
    return False


AUDITED: dict[str, Any] = {
    "open": Recorder.on_open,
    "sqlite3.connect": Recorder.on_open,
    "os.listdir": Recorder.on_list,
    "os.scandir": Recorder.on_list,
    "os.fork": Recorder.on_fork,
    "os.forkpty": Recorder.on_fork,
    "subprocess.Popen": Recorder.on_popen,
    "os.posix_spawn": Recorder.on_spawn,
    "os.exec": Recorder.on_system,
    "os.spawn": Recorder.on_system,
    "os.system": Recorder.on_system,
}
