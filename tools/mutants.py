"""Small changes to a source file: Cosmic Ray's, a statement left out, and `max` for `min`."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from cosmic_ray.ast import ast_nodes, get_ast
from cosmic_ray.mutating import mutate_code
from cosmic_ray.plugins import get_operator, operator_names

# Cosmic Ray swaps every operator for every other. These are the slips that people make.
_SWAPS = (
    "Add_Sub|Sub_Add|Mul_Div|Div_Mul|FloorDiv_Mul|Eq_NotEq|NotEq_Eq|Is_IsNot|IsNot_Is"
    "|Lt_LtE|LtE_Lt|Gt_GtE|GtE_Gt|Lt_Gt|Gt_Lt|LtE_GtE|GtE_LtE|Delete_Not|Delete_USub"
)
_USED = re.compile(rf"Operator_({_SWAPS})$|AddNot|NumberReplacer|With(Or|And|True|False)$")
_OPPOSITES = {"max": "min", "min": "max", "maximum": "minimum", "minimum": "maximum"}


class Mutant(NamedTuple):
    source: str
    before: str  # the first line that differs
    after: str


def mutants_of(source: str) -> Iterator[Mutant]:
    lines = source.splitlines()
    for changed in dict.fromkeys([*_by_cosmic_ray(source), *_by_hand(source)]):
        pairs = zip(lines, changed.splitlines(), strict=False)
        before, after = next((old, new) for old, new in pairs if old != new)
        yield Mutant(changed, before.strip(), after.strip())


def _by_cosmic_ray(source: str) -> Iterator[str]:
    nodes = list(ast_nodes(get_ast(source)))
    for name in filter(_USED.search, operator_names()):
        operator = get_operator(name)()
        count = sum(len(list(operator.mutation_positions(node))) for node in nodes)
        yield from (mutate_code(source, operator, occurrence) for occurrence in range(count))


def _by_hand(source: str) -> Iterator[str]:
    for node in ast_nodes(get_ast(source)):
        if node.type == "name" and node.value in _OPPOSITES:
            yield _replaced(source, node, _OPPOSITES[node.value])
        elif node.type in ("expr_stmt", "atom_expr") and _is_a_step(node):
            yield _replaced(source, node, "pass")


def _is_a_step(node: Any) -> bool:
    """A call or an assignment in a function. Leaving out one of `__init__` only crashes."""
    function = node.search_ancestor("funcdef")
    return bool(
        node.parent.type == "simple_stmt" and function and function.name.value != "__init__"
    )


def _replaced(source: str, node: Any, text: str) -> str:
    lines = source.splitlines(keepends=True)
    (first, start), (last, end) = node.start_pos, node.end_pos
    changed = lines[first - 1][:start] + text + lines[last - 1][end:]
    return "".join([*lines[: first - 1], changed, *lines[last:]])
