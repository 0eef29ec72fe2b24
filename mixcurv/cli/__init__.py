"""The ``mixcurv`` command: a thin shell over the library.

Each command is a module whose ``add_parser(subparsers)`` sets ``run`` to a function of the
parsed arguments.
"""

import argparse
import atexit
import contextlib
import gc
import io
import os
import sys
import warnings
from collections.abc import Sequence
from typing import Any, NoReturn

from mixcurv import DeviceError, MixcurvWarning, __version__
from mixcurv._archive import descriptor
from mixcurv._kernels.notice import announcing
from mixcurv._tables import printable
from mixcurv.cli import curvature, embed, links, words
from mixcurv.cli._options import spell_as_options

_USER_ERRORS = (ArithmeticError, DeviceError, MemoryError, OSError, TypeError, ValueError)
_OBJECTS_PER_COLLECTION = 100_000
_INTERRUPTED = 130  # the shell's status for Ctrl-C


def _report(kind: str, message: object) -> None:
    line = " ".join(spell_as_options(str(message) or repr(message)).splitlines())
    print(f"mixcurv: {kind}: {printable(line)}", file=sys.stderr)


class _Parser(argparse.ArgumentParser):
    def __init__(self, **options: Any) -> None:
        # A new option could make an abbreviation ambiguous, and break a script that uses it.
        super().__init__(allow_abbrev=False, **options)

    def error(self, message: str) -> NoReturn:
        _report("error", f"{message} (see {self.prog} --help)")
        raise SystemExit(2)


def _reports(arguments: argparse.Namespace) -> contextlib.AbstractContextManager[Any]:
    """Print to stderr where stdout carries an output, so that the two do not mix."""
    paths = [getattr(arguments, name, None) for name in ("output", "plot", "word2vec")]
    is_taken = any(path and descriptor(path) == 1 for path in paths)
    return contextlib.redirect_stdout(sys.stderr) if is_taken else contextlib.nullcontext()


def make_parser() -> argparse.ArgumentParser:
    parser = _Parser(
        prog="mixcurv",
        description="Embed graphs, distances and words in products of hyperbolic, spherical and "
        "flat spaces.",
    )
    parser.add_argument("-V", "--version", action="version", version=f"mixcurv {__version__}")
    subparsers = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for command in (embed, links, curvature, words):
        command.add_parser(subparsers)
    return parser


def main(argv: Sequence[str] | None = None) -> int:
    """Run a command line, and give its exit status."""
    if argv is None:  # the process is ours, and Numba's many objects make each collection slow
        gc.set_threshold(_OBJECTS_PER_COLLECTION)
        atexit.register(gc.freeze)
    if isinstance(sys.stdout, io.TextIOWrapper):
        # On Windows a file or a pipe would get a code page, which lacks most labels' letters.
        is_free = argv is None and not (sys.stdout.isatty() or "PYTHONIOENCODING" in os.environ)
        sys.stdout.reconfigure(encoding="utf-8" if is_free else None, errors="backslashreplace")
    arguments = make_parser().parse_args(argv)
    with warnings.catch_warnings(action="default", category=MixcurvWarning):
        warnings.showwarning = lambda message, *_, **__: _report("warning", message)
        try:
            with announcing(True), _reports(arguments):
                arguments.run(arguments)
        except _USER_ERRORS as error:
            _report("error", error)
            return 1
        except KeyboardInterrupt:
            _report("error", "interrupted")
            return _INTERRUPTED
    return 0
