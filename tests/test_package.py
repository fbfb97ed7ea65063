"""The package as a whole: its names, its imports, its extras and its instruction sets."""

import ast
import graphlib
import os
import subprocess
import sys
from pathlib import Path

import pytest

import steinbound as sb
from steinbound import _core

PACKAGE = Path(sb.__file__).parent
EXTRAS = ["arviz_stats", "dask", "matplotlib", "pandas", "polars", "pyarrow", "rich", "xarray"]


def python(code, **environment):
    run = subprocess.run(
        [sys.executable, "-c", code], capture_output=True, text=True, env=os.environ | environment
    )
    return run.stdout + run.stderr


def test_every_public_name_exists():
    assert all(getattr(sb, name).__doc__ for name in dir(sb))
    with pytest.raises(AttributeError, match="no attribute 'wasserstien'"):
        _ = sb.wasserstien


def test_a_stream_does_not_load_scipy():
    code = "import sys, steinbound as sb; sb.asclt([1, 2, 4]).wasserstein()\n"
    assert python(code + "print('scipy' in sys.modules)") == "False\n"


def test_without_the_extras():
    output = python(f"""
import sys
sys.modules.update(dict.fromkeys({EXTRAS}))
import steinbound as sb
[getattr(sb, name) for name in sb.__all__]
monitor = sb.asclt([3, 1, 4, 1, 5, 9, 2, 6, 5, 3, 5, 8])
print(0 < monitor.test(rng=0).pvalue <= 1, sb.wasserstein([0, 1], [1, 2]))
try:
    sb.plot.measure(monitor)
except ImportError as error:
    print(error)
""")
    first, second = output.splitlines()
    assert first == "True 1.0"
    assert "matplotlib" in second
    assert "'plot' extra" in second


def test_type_hints_and_stubs_ship():
    assert (PACKAGE / "py.typed").exists()
    areas = {name for name in vars(_core) if name[0] != "_"}
    assert areas == {stub.stem for stub in (PACKAGE / "_core").glob("[a-z]*.pyi")}


def test_no_import_cycle():
    """Imports within functions count too. The top package only names its parts lazily."""
    modules = {
        ".".join(path.relative_to(PACKAGE.parent).with_suffix("").parts).removesuffix(
            ".__init__"
        ): path
        for path in PACKAGE.rglob("*.py")
    }
    del modules["steinbound"]

    def imported(path):
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            if isinstance(node, ast.Import):
                yield from (alias.name for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                for alias in node.names:
                    whole = f"{node.module}.{alias.name}"
                    yield whole if whole in modules else node.module

    graph = {name: set(imported(path)) & set(modules) for name, path in modules.items()}
    assert len(list(graphlib.TopologicalSorter(graph).static_order())) == len(modules)


def test_the_newest_instruction_set_is_the_default():
    code = "import steinbound as sb; print(sb.simd.active())"
    assert python(code, STEINBOUND_SIMD="").strip() == sb.simd.available()[-1]
    oldest = sb.simd.available()[0]
    assert python(code, STEINBOUND_SIMD=oldest).strip() == oldest
    assert "'mmx' is not available here" in python(code, STEINBOUND_SIMD="mmx")


def test_an_instruction_set_is_restored():
    before = sb.simd.active()
    with sb.simd.use(sb.simd.available()[0]):
        assert sb.simd.active() == sb.simd.available()[0]
    with pytest.raises(ValueError, match="choose from"), sb.simd.use("mmx"):
        pass
    assert sb.simd.active() == before
