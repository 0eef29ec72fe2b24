"""Cutting files and sentences into blocks of tokens."""

import io
import itertools
import lzma
import os
import re
import reprlib
import unicodedata
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, TextIO

from mixcurv._types import FilePath
from mixcurv.graphs._files.request import DECOMPRESSORS

SENTENCE_END = "\0"  # no text holds it, so it can stand among the tokens
MAX_TOKEN_LENGTH = 2**18
_BLOCK_CHARACTERS = 2**18
_BLOCK_TOKENS = 2**15
_ENCODING_ADVICE = (
    'name the Corpus\'s encoding, such as encoding="cp1252" or encoding="utf-16". '
    "A compressed file's name must end in .gz, .bz2, .xz or .zip"
)


class _Separators(dict[int, str]):
    """A table for `str.translate` that blanks whatever is no part of a word.

    A regular expression would be slower, and its \\w would split words at combining marks.
    """

    def __missing__(self, code: int) -> str:
        character = chr(code)
        kept = character in "_\n" or unicodedata.category(character)[0] in "LMN"
        self[code] = character if kept else " "
        return self[code]


_SEPARATORS = _Separators()


def normalise(text: str) -> str:
    return unicodedata.normalize("NFC", text.lower())


def _block_tokens(blocks: Iterable[str], tokenized: bool, source: object) -> Iterator[list[str]]:
    """Tokenise a text whose blocks may end in the middle of a word."""
    unfinished = ""
    for block in blocks:
        if SENTENCE_END in block:
            raise ValueError(f"{source} holds NUL characters, so it is no text; {_ENCODING_ADVICE}")
        text = unfinished + (block if tokenized else block.translate(_SEPARATORS))
        unfinished = "" if text[-1].isspace() else text.rsplit(maxsplit=1)[-1]
        if len(unfinished) > MAX_TOKEN_LENGTH:
            raise ValueError(
                f"{source} has more than {MAX_TOKEN_LENGTH:,} characters without a space; "
                "put spaces between its words"
            )
        text = text[: len(text) - len(unfinished)].replace("\n", f" {SENTENCE_END} ")
        yield (text if tokenized else normalise(text)).split()
    yield (unfinished if tokenized else normalise(unfinished)).split()


def _open_zipped(path: Path, mode: str, encoding: str) -> TextIO:
    with zipfile.ZipFile(path) as archive:
        names = [name for name in archive.namelist() if not re.search("/$|^__MACOSX/", name)]
        if len(names) != 1:
            raise ValueError(f"{path} holds {len(names)} files; a zipped corpus must be just one")
        return io.TextIOWrapper(archive.open(names[0]), encoding)


def file_tokens(path: FilePath, tokenized: bool, encoding: str) -> Iterator[list[str]]:
    location = Path(path).expanduser()
    if not os.path.exists(location):  # noqa: PTH110 - pathlib's fails on a very long string
        raise FileNotFoundError(
            f"there is no file {str(path)[:200]!r}; to train on a string itself, put it in a list"
        )
    opener = {**DECOMPRESSORS, ".zip": _open_zipped}.get(location.suffix.lower(), open)
    try:
        with opener(location, "rt", encoding=encoding) as file:
            blocks = iter(lambda: file.read(_BLOCK_CHARACTERS), "")
            yield from _block_tokens(blocks, tokenized, path)
    except UnicodeError:
        raise ValueError(f"{path} is not {encoding} text; {_ENCODING_ADVICE}") from None
    except LookupError:
        raise ValueError(f"encoding={encoding!r} is no known text encoding") from None
    except (EOFError, OSError, lzma.LZMAError, zipfile.BadZipFile, zlib.error) as error:
        if getattr(error, "errno", None):  # the system's complaint, not a decompressor's
            raise
        raise ValueError(f"{path} is damaged or cut short ({error})") from None


def _pieces(sentence: Any, tokenized: bool) -> Iterator[list[str]]:
    if isinstance(sentence, str):
        starts = range(0, len(sentence), _BLOCK_CHARACTERS)
        blocks = (sentence[start : start + _BLOCK_CHARACTERS] for start in starts)
        yield from _block_tokens(blocks, tokenized, "a sentence")
    elif isinstance(sentence, Iterable) and not isinstance(sentence, bytes):
        tokens = iter(sentence)
        while piece := list(itertools.islice(tokens, _BLOCK_TOKENS)):
            yield piece
    else:
        raise TypeError(
            f"a sentence must be a string or a list of strings, not {reprlib.repr(sentence)}"
        )


def sentence_tokens(sentences: Iterable[Any], tokenized: bool) -> Iterator[list[str]]:
    if not isinstance(sentences, Iterable):
        raise TypeError(
            f"a corpus must be a path or an iterable of sentences, not {reprlib.repr(sentences)}"
        )
    block: list[str] = []
    for sentence in sentences:
        for piece in itertools.chain(_pieces(sentence, tokenized), [[SENTENCE_END]]):
            block += piece
            if len(block) >= _BLOCK_TOKENS:
                yield block
                block = []
    yield block
