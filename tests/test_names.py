"""One name means one thing, and whatever a public call returns has a public name."""

import ast
import inspect
import pickle
import re
from collections import defaultdict
from pathlib import Path

import pytest

import steinbound as sb

PACKAGE = Path(sb.__file__).parent
CORE = Path(__file__).resolve().parents[1] / "cpp"


def classes():
    homes = defaultdict(list)
    for path in PACKAGE.rglob("*.py"):
        for node in ast.parse(path.read_text(encoding="utf-8")).body:
            if isinstance(node, ast.ClassDef) and not node.name.startswith("_"):
                homes[node.name].append(str(path.relative_to(PACKAGE)))
    return homes


def public():
    top = [getattr(sb, name) for name in sb.__all__]
    modules = [each for each in top if inspect.ismodule(each)]
    return {*top, *(getattr(m, name) for m in modules for name in m.__all__)} - {*modules}


def test_no_two_classes_share_a_name():
    """Public ones may, since users write them with their module: `sb.sgd.Monitor`."""
    names = [each.__name__ for each in public() if inspect.isclass(each)]
    shared = {n: at for n, at in classes().items() if len(at) > max(names.count(n), 1)}
    assert shared == {}


@pytest.mark.skipif(not CORE.is_dir(), reason="the core's source is not beside the tests")
def test_no_two_structs_share_a_name():
    homes = defaultdict(set)
    for path in CORE.rglob("*.[ch]pp"):
        text = path.read_text(encoding="utf-8")
        for name in re.findall(r"(?m)^(?:struct|class) (\w+)(?: final)? (?:\{|: )", text):
            homes[name].add(str(path.relative_to(CORE)))
    assert {name: at for name, at in homes.items() if len(at) > 1} == {}


def test_returned_types_are_public():
    def returned(thing):
        if not inspect.isclass(thing):
            yield getattr(thing, "__annotations__", {}).get("return")
            return
        yield from (kind for name, kind in thing.__annotations__.items() if name[0] != "_")
        for name, member in inspect.getmembers(thing):
            if name[0] != "_" and not inspect.isclass(member):
                yield from returned(getattr(member, "fget", member))

    things = public()
    private = classes().keys() - {thing.__name__ for thing in things if inspect.isclass(thing)}
    leaks = {
        (getattr(thing, "__name__", thing), name)
        for thing in things
        for kind in returned(thing)
        for name in private.intersection(re.findall(r"\w+", str(kind)))
    }
    assert leaks == set()


@pytest.mark.parametrize(
    ("module", "name", "kind"),
    [
        ("_stream.monitor", "Monitor", sb.Monitor),
        ("_sketch.sketch", "Sketch", sb.Sketch),
        ("sgd._monitor", "Monitor", sb.sgd.Monitor),
    ],
)
def test_the_classes_that_released_pickles_name(module, name, kind):
    assert pickle.loads(f"csteinbound.{module}\n{name}\n.".encode()) is kind
