"""What releases must keep. Each line of public_interface.txt is one promise.

Run this file as a script to add the promises of a new feature. A line goes only with an upgrade
step in book/changelog.md.
"""

import argparse
import dataclasses
import inspect
import re
import typing
from pathlib import Path

import mixcurv as mc
from mixcurv._result import Result
from mixcurv.cli import make_parser

PROMISES = Path(__file__).with_name("public_interface.txt")
CONSTRUCTED_BY_USERS = {"Embedder", "Space", "Embedding", "Corpus"}
PROTOCOLS = {"__len__", "__iter__", "__contains__", "__getitem__"}
# Shared among the package's own modules. Methods say so in their docstrings.
INTERNAL = {"has_declared_sides", "index", "model", "names", "source"}
# Attributes that are set in __init__ show only on an instance.
INSTANCES = {
    "Embedding": lambda: mc.Embedding(mc.Space("E1"), [[0]]),
    "Graph": lambda: mc.graphs.cycle(3),
    "Corpus": lambda: mc.words.Corpus(["word"]),
    "HyperbolicGraph": lambda: mc.random_graphs.hyperbolic(3, radius=1),
}


def public_objects(module=mc, prefix=""):
    for name in module.__all__:
        value = getattr(module, name)
        if inspect.ismodule(value):
            yield from public_objects(value, f"{name}.")
        else:
            yield prefix + name, value


def literals(annotation):
    if typing.get_origin(annotation) is typing.Literal:
        return typing.get_args(annotation)
    return [value for part in typing.get_args(annotation) for value in literals(part)]


def call_promises(name, function):
    parameters = [p for p in inspect.signature(function).parameters.values() if p.name != "self"]
    # One line for all that are required, so that no release can require another.
    yield f"{name}({', '.join(p.name for p in parameters if p.default is p.empty)})"
    for position, parameter in enumerate(parameters):
        place = {parameter.KEYWORD_ONLY: "keyword", parameter.POSITIONAL_OR_KEYWORD: position}
        default = "" if parameter.default is parameter.empty else f"={parameter.default!r}"
        yield f"{name} [{place[parameter.kind]}] {parameter.name}{default}"
        for value in literals(parameter.annotation):
            yield f"{name} takes {parameter.name}={value!r}"


def is_marked_private(member):
    return ":meta private:" in (member.__doc__ or "")


def class_promises(name, cls):
    yield f"{name} is a class"
    for base in cls.__bases__:
        if base not in (object, Result):
            yield f"{name} is a {base.__name__}"
    if cls.__name__ in CONSTRUCTED_BY_USERS:
        yield from call_promises(name, cls.__init__)
    if issubclass(cls, tuple):
        yield f"{name} unpacks as {', '.join(cls._fields)}"
    members = {**(vars(Result) if issubclass(cls, Result) else {}), **vars(cls)}
    if dataclasses.is_dataclass(cls):
        members |= dict.fromkeys(field.name for field in dataclasses.fields(cls))
    if cls.__name__ in INSTANCES:
        members |= vars(INSTANCES[cls.__name__]())
    for member, value in members.items():
        if member in PROTOCOLS:
            yield f"{name}.{member}"
        elif not (member.startswith("_") or member in INTERNAL or is_marked_private(value)):
            is_method = inspect.isfunction(value)
            yield from (
                call_promises(f"{name}.{member}", value) if is_method else [f"{name}.{member}"]
            )


def command_promises(parser):
    def required(action):
        return action.option_strings[0] if action.option_strings else action.metavar

    yield " ".join(["$", parser.prog, *(required(a) for a in parser._actions if a.required)])
    for action in parser._actions:
        if isinstance(action, argparse._SubParsersAction):
            for command in action.choices.values():
                yield from command_promises(command)
        value = "" if action.nargs == 0 else " VALUE"
        default = "" if action.default == argparse.SUPPRESS else f" (default {action.default!r})"
        for flag in action.option_strings:
            yield f"$ {parser.prog} {flag}{value}{default}"
            for choice in action.choices or ():
                yield f"$ {parser.prog} {flag} {choice}"


def current_promises():
    found = {f"datasets has {name!r}" for name in mc.datasets.names()}
    for name, value in public_objects():
        found.update((class_promises if inspect.isclass(value) else call_promises)(name, value))
    return found | set(command_promises(make_parser()))


def recorded_promises():
    return set(PROMISES.read_text("utf-8").splitlines())


def test_nothing_public_was_removed_or_changed():
    assert sorted(recorded_promises() - current_promises()) == []


def test_nothing_became_public_without_being_recorded():
    assert sorted(current_promises() - recorded_promises()) == []


def test_the_api_page_shows_every_public_object_once():
    page = (Path(__file__).parents[1] / "book" / "api.md").read_text("utf-8")
    shown = re.findall(r"^\.\. auto\w+:: mixcurv\.([\w.]+)", page, re.MULTILINE)
    assert sorted(shown) == sorted(dict(public_objects()))


if __name__ == "__main__":
    lines = sorted(recorded_promises() | current_promises())
    PROMISES.write_text("".join(f"{line}\n" for line in lines), "utf-8")
