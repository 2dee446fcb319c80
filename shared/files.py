"""Writing files so that a crash leaves the old content or the new, never a part."""

import glob
import math
import os
import tempfile
import time
from contextlib import suppress
from pathlib import Path

SECONDS_FOR_READERS = 10.0
ABANDONED_AFTER_SECONDS = 600.0


def write_atomically(path: Path, content: bytes) -> None:
    """Replace `path` with `content`, readable by its owner alone."""
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    delete_drafts(path, ABANDONED_AFTER_SECONDS)
    descriptor, draft = tempfile.mkstemp(dir=path.parent, prefix=f".{path.name}.", suffix=".draft")
    try:
        with os.fdopen(descriptor, "wb") as file:
            file.write(content)
            file.flush()
            os.fsync(descriptor)
        _replace(Path(draft), path)
    finally:
        Path(draft).unlink(missing_ok=True)
    if os.name == "posix":  # or a power cut could undo the renaming
        folder = os.open(path.parent, os.O_RDONLY)
        try:
            os.fsync(folder)
        finally:
            os.close(folder)


def _replace(draft: Path, path: Path) -> None:
    """Windows refuses while a reader has the file open, and readers keep it only for a moment."""
    deadline = time.monotonic() + SECONDS_FOR_READERS
    while time.monotonic() < deadline:
        with suppress(PermissionError):
            draft.replace(path)
            return
        time.sleep(0.02)
    draft.replace(path)


def delete_drafts(path: Path, older_than: float = -math.inf) -> None:
    """Those of a writer that was killed. Only a caller that has locked other writers out may delete them all."""
    for draft in path.parent.glob(f".{glob.escape(path.name)}.*.draft"):
        with suppress(OSError):
            if draft.stat().st_mtime < time.time() - older_than:
                draft.unlink()


FileVersion = tuple[int, int, int] | None


def version_of(file: str) -> FileVersion:
    """It differs once the file has been replaced. None if there is no such file."""
    try:
        status = os.stat(file)  # noqa: PTH116 (every list asks, and a Path takes twice as long)
    except FileNotFoundError:
        return None
    return status.st_ino, status.st_mtime_ns, status.st_size
