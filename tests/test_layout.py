"""Imports run one way, inside functions too, and folders keep their private names."""

import ast
from graphlib import TopologicalSorter
from pathlib import Path

import bayesclust as bc

PACKAGE = Path(bc.__file__).parent
# Loose modules, such as `errors`, come before all of these.
LAYERS = ["data", "reading", "datasets", "model", "searching", "recurrence", "posterior"]
LAYERS += [
    "structures",
    "analysis",
    "storage",
    "display",
    "exporting",
    "plots",
    "public",
    "estimator",
    "cli",
    "__main__",
    "",
]
TREES = {
    ".".join(file.relative_to(PACKAGE.parent).with_suffix("").parts).removesuffix(".__init__"): (
        ast.parse(file.read_text("utf-8"))
    )
    for file in PACKAGE.rglob("*.py")
}


def folder(module):
    return [*module.split("."), ""][1]


def without_type_hints(tree):
    """The statements that run."""
    kept = [node for node in tree.body if not ast.unparse(node).startswith("if TYPE_CHECKING")]
    return ast.Module(kept, [])


def imports(tree):
    found = set()
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            found |= {alias.name for alias in node.names}
        elif isinstance(node, ast.ImportFrom):
            assert not node.level, "relative imports would escape this test"
            names = (f"{node.module}.{alias.name}" for alias in node.names)
            found |= {name if name in TREES else node.module for name in names}
    return found & TREES.keys()


GRAPH = {module: imports(tree) for module, tree in TREES.items()}


def test_there_is_no_import_cycle():
    graph = {module: imports(without_type_hints(tree)) for module, tree in TREES.items()}
    order = list(TopologicalSorter(graph).static_order())  # raises CycleError
    assert order.index("bayesclust.analysis.fit") < order.index("bayesclust.display.fits")


def test_no_folder_imports_a_later_one():
    def rank(module):
        return LAYERS.index(folder(module)) if folder(module) in LAYERS else -1

    assert [(a, b) for a in GRAPH for b in GRAPH[a] if rank(b) > rank(a)] == []


def test_the_maths_knows_nothing_of_files():
    maths = [module for module in GRAPH if folder(module) in LAYERS[3:8]]
    used = {folder(imported) for module in maths for imported in GRAPH[module]}
    assert "data" in used
    assert used.isdisjoint({"reading", "datasets", "files"})


def test_the_engines_do_not_know_what_choices_are():
    """Only the families and their data do, and the code that saves and shows each kind."""
    of_choices = {"data.trials", "data.responses.triplets", "model.families.choice"}
    knowing = {
        folder(module)
        for module, imported in GRAPH.items()
        if imported & {f"bayesclust.{name}" for name in of_choices}
    }
    assert knowing == {"data", "reading", "model", "storage", "display"}


def test_no_folder_uses_anothers_private_names():
    defined, used = {}, set()
    for module, tree in TREES.items():
        own = defined.setdefault(folder(module), set())
        for node in ast.walk(tree):
            if isinstance(node, ast.FunctionDef | ast.ClassDef):
                own.add(node.name)
            elif isinstance(getattr(node, "ctx", None), ast.Store):
                own.add(getattr(node, "id", getattr(node, "attr", "")))
            elif isinstance(node, ast.Attribute | ast.alias):
                used.add((module, getattr(node, "attr", None) or node.name))
    private = {name for names in defined.values() for name in names if name[:1] == "_" != name[1:2]}
    private -= {"_replace"}  # which every named tuple has
    assert "_polish" in private
    assert [(at, name) for at, name in used if name in private - defined[folder(at)]] == []
