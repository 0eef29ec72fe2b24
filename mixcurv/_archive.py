"""Saved files: a versioned .npz of plain arrays and one JSON header, replaced atomically."""

import contextlib
import json
import os
import secrets
import shutil
import zipfile
import zlib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import NDArray

from mixcurv._types import FilePath, Label

FORMAT_VERSION = 2


@dataclass(frozen=True)
class Archive:
    """The contents of a saved file. ``kind`` says which class it holds."""

    kind: str
    header: Mapping[str, Any]
    arrays: Mapping[str, NDArray[Any]]
    version: int = FORMAT_VERSION


def _sibling(path: Path) -> Path:
    return path.with_name(f".mixcurv-{secrets.token_hex(6)}.part")


def check_writable(path: FilePath) -> Path:
    """Refuse an output path before any work is spent on it, and give its real location."""
    target = Path(path).expanduser().resolve()
    if target.is_dir():
        raise IsADirectoryError(f"cannot write {path}: it is a folder")
    if target.exists() and not (target.is_file() and os.access(target, os.W_OK)):
        raise PermissionError(f"cannot write {path}: it is read-only, or no ordinary file")
    probe = _sibling(target)
    try:
        probe.touch()
    except OSError as error:
        raise type(error)(f"cannot write {path}: {error.strerror}: {target.parent}") from None
    probe.unlink()
    return target


@contextlib.contextmanager
def replace_atomically(path: FilePath) -> Iterator[BinaryIO]:
    """Write beside ``path``, and take its place only once the whole file is on disk."""
    target = check_writable(path)
    partial = _sibling(target)
    try:
        with partial.open("xb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        if target.exists():
            shutil.copymode(target, partial)
        partial.replace(target)
    finally:
        partial.unlink(missing_ok=True)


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
    except (
        EOFError, LookupError, MemoryError, OSError, RuntimeError, TypeError, ValueError,
        zipfile.BadZipFile, zlib.error,
    ) as error:  # fmt: skip
        raise ValueError(
            f"{path} is truncated or damaged, or was not saved by mixcurv ({error})"
        ) from None


def read_archive(path: FilePath) -> Archive:
    with (
        Path(path).expanduser().open("rb") as file,
        blame_file(path),
        np.lib.npyio.NpzFile(file, allow_pickle=False) as members,
    ):
        version = int(members["format_version"])
        if version <= FORMAT_VERSION:
            arrays = {name: members[name] for name in members if name != "format_version"}
            header = json.loads(arrays.pop("header").tobytes())
            return Archive(str(arrays.pop("kind")), header, arrays, version)
    raise ValueError(
        f"{path} has format version {version}, and this mixcurv reads up to {FORMAT_VERSION}; "
        "upgrade mixcurv to open it"
    )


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
