"""Notes which files of the repository any process opens, through Linux's inotify.

A child interpreter cannot be made to load the recorder, but it must open a file to run it.
"""

from __future__ import annotations

import ctypes
import os
import struct
import sys

OPENED, OVERFLOWED, IS_FOLDER = 0x20, 0x4000, 0x40000000
EVENT = struct.Struct("iIII")
MOST_FOLDERS = 5000
OF_TOOLS = {".git", ".probe", "node_modules", "site-packages", "dist-packages"}

# Tests replace these.
_scandir, _read, _close = os.scandir, os.read, os.close


class Watch:
    """It raises OSError if it cannot see everything."""

    def __init__(self, root: str) -> None:
        if sys.platform != "linux":
            raise OSError("there is no inotify")
        system = ctypes.CDLL(None)
        self.events = system.inotify_init1(os.O_NONBLOCK | os.O_CLOEXEC)
        self.folders: dict[int, str] = {}
        pending = [root]
        while pending:
            folder = pending.pop()
            with _scandir(folder) as entries:
                inside = [entry for entry in entries if entry.is_dir(follow_symlinks=False)]
            pending.extend(entry.path for entry in inside if entry.name not in OF_TOOLS)
            number = system.inotify_add_watch(self.events, os.fsencode(folder), OPENED)
            self.folders[number] = folder
            if number < 0 or len(self.folders) > MOST_FOLDERS:
                _close(self.events)
                raise OSError("there are too many folders to watch")

    def finish(self) -> set[str]:
        """The files that were opened. A module's bytecode stands for its source."""
        events = b""
        try:
            while True:
                events += _read(self.events, 1 << 20)
        except BlockingIOError:
            _close(self.events)
        files = set()
        offset = 0
        while offset < len(events):
            number, kind, _, length = EVENT.unpack_from(events, offset)
            offset += EVENT.size + length
            name = os.fsdecode(events[offset - length : offset].rstrip(b"\0"))
            if kind & OVERFLOWED:
                raise OSError("some events were lost")
            if name and not kind & IS_FOLDER:
                above, folder = os.path.split(self.folders[number])
                is_bytecode = folder == "__pycache__"
                files.add(
                    os.path.join(above, name.split(".")[0] + ".py")
                    if is_bytecode
                    else os.path.join(above, folder, name)
                )
        return files
