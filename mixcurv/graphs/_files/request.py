"""What every reader takes and gives."""

import bz2
import contextlib
import gzip
import lzma
import re
import zlib
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

from mixcurv._checks import require_memory
from mixcurv._types import Label
from mixcurv.graphs._edges import Weights
from mixcurv.graphs._tables.numbers import brief
from mixcurv.graphs._tables.relations import Relations

DECOMPRESSORS: dict[str, Callable[..., Any]] = {
    ".gz": gzip.open,
    ".bz2": bz2.open,
    ".xz": lzma.open,
}
_BLOCK_BYTES = 2**22
_COPIES = 4  # of a file in memory at once: its bytes, its text, its lines and their numbers
_BYTES_PER_LINE = 250  # beyond those, at the peak of reading an edge list
_TELLING_BLOCKS = 4  # after which the rest of a file is taken to be like its start
# A header may declare this many nodes beyond those that its edges could reach, so that a tiny
# file cannot ask for gigabytes.
MAX_UNLISTED_NODES = 1_000_000


class Reading(NamedTuple):
    graph: Any  # a reader gives a Graph or an EdgeList
    layout: str  # how the file was understood, in a few words
    doubt: str = ""  # what may be the cause, should the graph fall into several components
    set_aside: Sequence[str] = ()  # the cells of the column that the request named so
    weights: Weights = None  # what the edges' weights were taken to mean


@dataclass(frozen=True)
class Request:
    """A file, and the options of `read_graph` that its reader needs."""

    path: Path
    weights: Weights = None
    bipartite: bool | None = None
    format: str | None = None
    columns: Sequence[str | int] | None = None
    header: bool | None = None
    skip: int = 0
    delimiter: str | None = None
    decimal: str | None = None
    comments: str | None = None
    encoding: str | None = None
    leaves_only: bool = False
    scale: bool | None = None
    relations: Relations = None
    set_aside: str | None = None  # a column of a table of features that is none of them

    @property
    def extension(self) -> str:
        """The file's own extension, under that of its compression."""
        name = Path(self.path.name.lower())
        return Path(name.stem).suffix if name.suffix in DECOMPRESSORS else name.suffix

    def blocks(self, per_byte: int = _COPIES, per_line: int = _BYTES_PER_LINE) -> Iterator[bytes]:
        """Unpack the file, and stop as soon as it promises to take more memory than there is."""
        work, remedy = f"reading {self.path}", "use a part of it"
        size, needed = self.path.stat().st_size, 0
        require_memory(per_byte * size, work, remedy)
        unpack = DECOMPRESSORS.get(self.path.suffix.lower(), contextlib.nullcontext)
        with self.path.open("rb") as raw, unpack(raw) as file:
            try:
                for count, block in enumerate(iter(lambda: file.read(_BLOCK_BYTES), b""), 1):
                    needed += per_byte * len(block) + per_line * max(map(block.count, b"\r\n"))
                    share = raw.tell() / size if size and count >= _TELLING_BLOCKS else 1
                    require_memory(needed / share, work, remedy)
                    yield block
            except (EOFError, OSError, lzma.LZMAError, zlib.error) as error:
                raise ValueError(f"the file is damaged or cut short ({error})") from None

    @cached_property
    def text(self) -> str:
        """The file's text, with no byte-order mark and with every line end as a line feed."""
        encoding = self.encoding or "utf-8"
        advice = (
            'pass its encoding, such as encoding="cp1252" or encoding="utf-16". Load a binary '
            "table, such as a workbook, with pandas and pass it to as_graph; a compressed file's "
            "name must end in .gz, .bz2 or .xz"
        )
        try:
            text = b"".join(self.blocks()).decode(encoding)
        except UnicodeDecodeError as error:
            line = error.object.count(b"\n", 0, error.start) + 1
            raise ValueError(f"line {line} is not {encoding} text; {advice}") from None
        except LookupError:
            raise ValueError(f"encoding={encoding!r} is no known text encoding") from None
        if "\0" in text:
            raise ValueError(f"the file is not {encoding} text; {advice}")
        return text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")


def unexpected(token: re.Match[str], where: str) -> ValueError:
    line = token.string.count("\n", 0, token.start()) + 1
    return ValueError(f"line {line}: {brief(token[0])} is out of place in {where}")


def numbered_labels(n_nodes: int, n_listed: int) -> list[Label]:
    """Label a header's nodes from 1, given that the file can mention at most ``n_listed``."""
    if n_nodes > n_listed + MAX_UNLISTED_NODES:
        raise ValueError(
            f"the header claims {n_nodes:,} nodes, but the file mentions at most {n_listed:,}; "
            f"the limit is {MAX_UNLISTED_NODES:,} nodes that it never mentions"
        )
    return list(map(str, range(1, n_nodes + 1)))


def names_or_ids(names: Sequence[Label], ids: Sequence[Label]) -> list[Label]:
    """Label nodes by name if each has one of its own, so that no two nodes become one."""
    usable = all(names) and len(set(names)) == len(ids)
    return list(names if usable else ids)
