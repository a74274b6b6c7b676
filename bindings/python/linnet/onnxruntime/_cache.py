"""The cache of converted models.

An entry is KEY.lnt. It appears by a rename and has a checksum, so readers need no lock, and a damaged one is made anew.
KEY.lock lets one process convert while the others wait, and its time is that of the entry's latest use.
"""

import hashlib
import os
import re
import shutil
import sys
import tempfile
import time
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from linnet import _core
from linnet._core import Session
from linnet._records import Error
from linnet.onnxruntime import _errors as errors

_DEFAULT_MEGABYTES = 4000
_ABANDONED_AFTER_SECONDS = 24 * 60 * 60
_OWN_NAME = re.compile(r"[0-9a-f]{64}\.(lnt|lock|\w+\.work)")


def _converter_version() -> str:
    """Builds of one release differ, so it covers the converter's code, and the code that edits a model for it."""
    sources = [Path(_core.__file__), *sorted(Path(__file__).parent.glob("*.py"))]
    return " ".join([_core.__version__, *(f"{zlib.crc32(path.read_bytes()):x}" for path in sources)])


# Now, since an upgrade may replace the files under a running program.
_CONVERTER_VERSION = _converter_version()


def _limit() -> float:
    text = os.environ.get("LINNET_CACHE_MEGABYTES") or str(_DEFAULT_MEGABYTES)
    if not text.isdecimal():
        raise errors.InvalidArgument(f'LINNET_CACHE_MEGABYTES is "{text}", but must be a whole number')
    return int(text) * 1e6


def _folder() -> Path:
    if chosen := os.environ.get("LINNET_CACHE_DIR"):
        return Path(chosen).absolute()
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache").absolute() / "linnet" / "onnxruntime"


@contextmanager
def _locked(path: Path) -> Iterator[None]:
    """The system frees the lock of a process that dies. Without a lock, rivals only repeat each other's work."""
    with path.open("ab") as file:
        if sys.platform == "win32":
            yield
            return
        import fcntl

        with suppress(OSError):
            fcntl.flock(file, fcntl.LOCK_EX)
        try:
            yield
        finally:
            # Closing would not do if another thread has forked meanwhile.
            with suppress(OSError):
                fcntl.flock(file, fcntl.LOCK_UN)


def _prune(newest: Path, limit: float) -> None:
    """Removes the entries that have been unused for longest, and what killed processes have left."""
    found = {}
    for path in newest.parent.iterdir():
        with suppress(FileNotFoundError):
            if _OWN_NAME.fullmatch(path.name):
                found[path] = path.stat()
    entries = [path for path in found if path.suffix == ".lnt"]
    entries.sort(key=lambda entry: found.get(entry.with_suffix(".lock"), found[entry]).st_mtime, reverse=True)
    for entry in entries:
        limit -= found[entry].st_size
        if limit < 0 and entry != newest:
            entry.unlink(missing_ok=True)
    for path, status in found.items():
        if time.time() - status.st_mtime > _ABANDONED_AFTER_SECONDS and not path.with_suffix(".lnt").exists():
            shutil.rmtree(path) if path.is_dir() else path.unlink(missing_ok=True)


class _Entry:
    def __init__(self, key: str, write: Callable[[Path], None], load: Callable[[Path], Session]) -> None:
        self._name = hashlib.sha256(f"{_CONVERTER_VERSION} {key}".encode()).hexdigest()
        self._write, self._load = write, load

    @contextmanager
    def converted(self, folder: Path | str | None) -> Iterator[tuple[Session, Path]]:
        """A session outlives its file."""
        with tempfile.TemporaryDirectory(".work", f"{self._name}.", folder, ignore_cleanup_errors=True) as work:
            path = Path(work, "model.lnt").absolute()
            self._write(path)
            try:
                session = self._load(path)
            except Error:
                # If the folder has been deleted meanwhile, this raises OSError, so that another one is tried.
                path.stat()
                raise
            yield session, path

    def _reuse(self, path: Path) -> Session | None:
        try:
            session = self._load(path)
        except Error:
            return None
        with suppress(OSError):
            path.with_suffix(".lock").touch()
        return session

    def cached(self, folder: Path, limit: float) -> Session:
        path = folder / f"{self._name}.lnt"
        if session := self._reuse(path):
            return session
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        with _locked(path.with_suffix(".lock")):
            if session := self._reuse(path):
                return session
            with self.converted(folder) as (session, fresh), suppress(OSError):
                fresh.chmod(0o600 | folder.stat().st_mode & 0o044)
                fresh.replace(path)
                path.with_suffix(".lock").touch()
                _prune(path, limit)
        return session


def open_converted(key: str, write: Callable[[Path], None], load: Callable[[Path], Session]) -> Session:
    """Loads the file that goes with `key`.

    If there is none, `write` makes it, in a folder where it may put other files too. It raises OSError if it cannot.
    """
    entry = _Entry(key, write, load)
    if limit := _limit():
        # RuntimeError is for a user without a home.
        with suppress(OSError, RuntimeError):
            return entry.cached(_folder(), limit)
    failures = []
    # A read-only container has no temporary folder, but it has shared memory.
    for folder in None, "/dev/shm":
        try:
            with entry.converted(folder) as (session, _):
                return session
        except OSError as error:
            failures.append(error)
    raise errors.Fail(f"the converted model cannot be written; set LINNET_CACHE_DIR to a folder for it: {failures[0]}")
