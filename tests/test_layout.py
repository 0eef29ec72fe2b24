"""Imports run one way. book/architecture.md says what each layer is for."""

import ast
import graphlib
import re
from pathlib import Path

import mixcurv

PACKAGE = Path(mixcurv.__file__).parent
LAYERS = [
    "__main__ conftest",
    "cli",
    "__init__",
    "estimators plot _load",
    "constructions curvature hierarchies random_graphs statistics words",
    "_embed _add_nodes",
    "selection",
    "optimize",
    "_search",
    "_embedding",
    "models",
    "_metrics",
    "_result",
    "datasets",
    "graphs",
    "geometry",
    "_kernels",
    "_labels _progress _tables",
    "_archive",
    "_checks",
    "_blas _memory _types",
]
DEPTHS = {name: depth for depth, layer in enumerate(LAYERS) for name in layer.split()}


def imported_names(path):
    """Give every import's dotted name, those inside functions included."""
    for node in ast.walk(ast.parse(path.read_text("utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            assert node.level == 0, f"{path} has a relative import"
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


def test_every_module_imports_only_its_own_package_and_lower_layers():
    upward = []
    for path in PACKAGE.rglob("*.py"):
        own = path.relative_to(PACKAGE).parts[0].removesuffix(".py")
        for name in imported_names(path):
            root, part, *_ = [*name.split("."), "__init__"]
            part = part if part in DEPTHS else "__init__"
            if root == "mixcurv" and part != own and DEPTHS[part] <= DEPTHS[own]:
                upward.append(f"{path.relative_to(PACKAGE)} imports {name}")
    assert upward == []


def test_shared_kernels_and_each_device_import_no_other_device():
    kernels, crossing = PACKAGE / "_kernels", []
    for path in kernels.rglob("*.py"):
        others = tuple(f"mixcurv._kernels.{one}." for one in {"cpu", "cuda"} - {path.parent.name})
        crossing += [(path.name, name) for name in imported_names(path) if name.startswith(others)]
    assert crossing == [("backend.py", "mixcurv._kernels.cuda.what_is_missing")]


def test_no_modules_import_each_other_in_a_circle():
    paths = [path for path in PACKAGE.rglob("*.py") if path.stem != "__init__"]
    modules = {
        ".".join(path.relative_to(PACKAGE.parent).with_suffix("").parts): path for path in paths
    }
    imports = {
        module: {name.rpartition(".")[0] for name in imported_names(path)} & set(modules)
        for module, path in modules.items()
    }
    assert set(graphlib.TopologicalSorter(imports).static_order()) == set(modules)


def test_one_module_alone_uses_numbas_private_parts():
    private = re.compile(r"numba\.(core|cpython|np)\b|\b_nrt\b")
    users = [path.name for path in PACKAGE.rglob("*.py") if private.search(path.read_text("utf-8"))]
    assert users == ["internals.py"]


def test_no_package_reads_a_private_attribute_that_another_defines():
    defined, read = {}, []
    for path in PACKAGE.rglob("*.py"):
        package = path.relative_to(PACKAGE).parts[0]
        for node in ast.walk(ast.parse(path.read_text("utf-8"))):
            if isinstance(node, ast.FunctionDef):
                defined.setdefault(node.name, set()).add(package)
            elif isinstance(node, ast.Attribute) and re.match("_(?!replace$)[a-z]", node.attr):
                if getattr(node.value, "id", None) == "self":
                    defined.setdefault(node.attr, set()).add(package)
                else:
                    read.append((package, node.attr))
    assert [(own, name) for own, name in read if own not in defined.get(name, {own})] == []
