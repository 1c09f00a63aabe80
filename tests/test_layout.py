"""Imports run one way."""

import ast
from pathlib import Path

import bayesclust as bc

LAYERS = {"data": 0, "datasets": 1, "models": 1, "selection": 2, "bayes": 2, "display": 3, "cli": 4}


def test_no_folder_imports_one_above_or_beside_it():
    package, edges = Path(bc.__file__).parent, set()
    for folder in LAYERS:
        for file in (package / folder).rglob("*.py"):
            for node in ast.walk(ast.parse(file.read_text("utf-8"))):
                if isinstance(node, ast.ImportFrom) and node.module.startswith("bayesclust."):
                    edges.add((folder, node.module.split(".")[1]))
    assert ("models", "data") in edges
    wrong = {(a, b) for a, b in edges if a != b and LAYERS.get(b, -1) >= LAYERS[a]}
    assert wrong == set()
