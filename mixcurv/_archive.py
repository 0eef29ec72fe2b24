"""Saved files: written whole or not at all, as a versioned .npz of arrays and a JSON header."""

import contextlib
import itertools
import json
import os
import secrets
import shutil
import sys
import tempfile
import zipfile
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from hashlib import sha256
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import NDArray

from mixcurv._checks import require_memory
from mixcurv._types import FilePath, Label

FORMAT_VERSION = 3
_COPIES = 2.5  # of an array, while it is read and checked


@dataclass(frozen=True)
class Archive:
    """The contents of a saved file. ``kind`` says which class it holds."""

    kind: str
    header: Mapping[str, Any]
    arrays: Mapping[str, NDArray[Any]]
    version: int = FORMAT_VERSION


class KeptElsewhereError(PermissionError):
    """A file is whole, but under another name than was asked for."""

    def __init__(self, message: str, spare: Path | None = None) -> None:
        super().__init__(message)
        self.spare = spare


def spare_name(target: Path, folder: Path) -> Path:
    """Give a name like that of ``target`` that no file in the folder has."""
    stem, dot, suffixes = target.name.partition(".")
    names = (folder / f"{stem} ({number}){dot}{suffixes}" for number in itertools.count(2))
    return next(name for name in names if not name.exists())


def descriptor(path: FilePath) -> int | None:
    """Give the number of the open file that a path such as /dev/stdout stands for."""
    path = Path(path).expanduser()
    if not path.exists():
        return None
    if path.name.isdecimal() and path.parent.resolve() == Path("/dev/fd").resolve():
        return int(path.name)
    return descriptor(path.parent / path.readlink()) if path.is_symlink() else None


def is_stream(path: FilePath) -> bool:
    """Tell a pipe, a device or an open file, which can be written to but not replaced."""
    path = Path(path).expanduser()
    return descriptor(path) is not None or (path.exists() and not path.is_file())


def check_writable(path: FilePath) -> Path:
    """Refuse an output path before any work is spent on it, and give its real location."""
    target = Path(path).expanduser().resolve()
    if target.is_dir():
        raise IsADirectoryError(f"cannot write {path}: it is a folder")
    number = descriptor(path)
    if number is None and target.exists() and not os.access(target, os.W_OK):
        raise PermissionError(f"cannot write {path}: it is read-only")
    try:
        if number is not None:
            os.write(number, b"")
        elif not is_stream(path):
            # Not through tempfile, which on Windows retries a refusal two thousand million times.
            probe = target.with_name(f".mixcurv-{secrets.token_hex(6)}.probe")
            probe.touch(exist_ok=False)
            probe.unlink()
    except OSError as error:
        raise type(error)(f"cannot write {path}: {error.strerror}: {target.parent}") from None
    return target


@contextlib.contextmanager
def _write_through(path: FilePath, target: Path) -> Iterator[BinaryIO]:
    with tempfile.TemporaryFile() as whole:  # a zip file's writer seeks
        yield whole
        whole.seek(0)
        number = descriptor(path)
        if sys.stdout and number == 1:
            sys.stdout.flush()
        # Opening it again by name would empty a file that the shell appends to.
        with target.open("wb") if number is None else os.fdopen(os.dup(number), "wb") as stream:
            shutil.copyfileobj(whole, stream)


@contextlib.contextmanager
def _write_beside(target: Path) -> Iterator[BinaryIO]:
    def edition() -> tuple[int, int] | None:
        return (target.stat().st_ino, target.stat().st_ctime_ns) if target.exists() else None

    prefix = f".mixcurv-{sha256(os.fsencode(target.name)).hexdigest()[:12]}"
    partial, earlier = target.with_name(f"{prefix}-{secrets.token_hex(6)}.part"), edition()
    try:
        with partial.open("xb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        # Those of killed saves, or of saves still running, which this one then counts as following.
        others = set(target.parent.glob(f"{prefix}-*.part")) - {partial}
        with contextlib.suppress(OSError):  # there may be no earlier file, or no modes on this disk
            shutil.copymode(target, partial)
        try:
            partial.replace(target)
        except FileNotFoundError:
            if edition() in (earlier, None):
                raise
            return
        except PermissionError:  # on Windows, another program has it open
            spare = partial.replace(spare_name(target, target.parent))
            raise KeptElsewhereError(
                f"cannot replace {target}, which a program may have open; wrote {spare} instead",
                spare,
            ) from None
    finally:
        partial.unlink(missing_ok=True)
    for other in others:
        with contextlib.suppress(OSError):
            other.unlink()


def replace_atomically(path: FilePath) -> contextlib.AbstractContextManager[BinaryIO]:
    """Give a file that takes the place of ``path``, or goes down that stream, once it is whole."""
    target = check_writable(path)
    return _write_through(path, target) if is_stream(path) else _write_beside(target)


def _plain(value: Any) -> Any:
    if isinstance(value, np.generic | np.ndarray):
        return value.tolist()
    raise TypeError(f"cannot save {value!r}: info may hold strings, numbers, lists and dicts")


def write_archive(path: FilePath, archive: Archive) -> None:
    # Bytes, since NumPy's strings take four for each character.
    header = np.frombuffer(json.dumps(archive.header, default=_plain).encode(), np.uint8)
    members: dict[str, Any] = {"format_version": FORMAT_VERSION, "kind": archive.kind}
    members.update(archive.arrays, header=header)
    with replace_atomically(path) as file:
        np.savez(file, **members)


@contextlib.contextmanager
def blame_file(path: FilePath) -> Iterator[None]:
    """Report whatever a damaged or foreign file provokes as one error that names it."""
    try:
        yield
    except MemoryError:
        raise
    except Exception as error:  # the parsers of zip, npy and JSON raise unrelated types
        raise ValueError(
            f"{path} is truncated or damaged, or was not saved by mixcurv ({error})"
        ) from None


class _Members(Mapping[str, NDArray[Any]]):
    """The arrays of an open file, each unpacked only when it is asked for."""

    def __init__(self, file: zipfile.ZipFile) -> None:
        self._file = file
        self._entries = {entry.filename.removesuffix(".npy"): entry for entry in file.infolist()}
        for entry in file.infolist():
            file.open(entry).close()  # checks its name, lest a damaged one pass for unneeded

    def __iter__(self) -> Iterator[str]:
        return iter(self._entries)

    def __len__(self) -> int:
        return len(self._entries)

    def __getitem__(self, name: str) -> NDArray[Any]:
        entry = self._entries[name]
        if entry.compress_type == zipfile.ZIP_STORED and entry.file_size != entry.compress_size:
            raise ValueError(f"{name} has two sizes")
        work = f"reading {name} from {self._file.filename}"
        require_memory(_COPIES * entry.file_size, work, "open it where there is more")
        with self._file.open(entry) as member:
            with contextlib.suppress(MemoryError):  # its size fits, so its shape is wrong
                array = np.lib.format.read_array(member, allow_pickle=False)
                if not member.read(1):  # only at the end is the checksum compared
                    return array
            raise ValueError(f"the shape of {name} does not match its size")


@contextlib.contextmanager
def open_archive(path: FilePath) -> Iterator[Archive]:
    """Open a saved file. Its arrays are read on demand, so use them within `blame_file`."""
    with Path(path).expanduser().open("rb") as file:
        with blame_file(path):
            members = _Members(zipfile.ZipFile(file))
            if (version := int(members["format_version"])) <= FORMAT_VERSION:
                header = json.loads(members["header"].tobytes())
                archive = Archive(str(members["kind"]), header, members, version)
        if version > FORMAT_VERSION:
            raise ValueError(
                f"{path} has format version {version}, and this mixcurv reads up to "
                f"{FORMAT_VERSION}; upgrade mixcurv to open it"
            )
        yield archive


def encode_labels(labels: Sequence[Label]) -> list[Any]:
    """Prepare labels for the header, refusing any that would not come back the same."""

    def encode(label: Label) -> Any:
        if isinstance(label, np.generic):
            label = label.item()
        if isinstance(label, str | int | float):
            return label
        if isinstance(label, tuple):
            return [encode(part) for part in label]
        raise TypeError(
            f"cannot save the label {label!r} of type {type(label).__name__}: only strings, "
            "numbers and tuples of these can be saved"
        )

    return [encode(label) for label in labels]


def decode_labels(encoded: list[Any]) -> list[Label]:
    return [tuple(decode_labels(label)) if isinstance(label, list) else label for label in encoded]
