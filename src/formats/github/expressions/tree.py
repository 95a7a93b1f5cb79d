"""The syntax tree of an expression. A node's `start` and `end` are offsets in the parsed text."""

from collections.abc import Iterator
from itertools import takewhile
from typing import Literal, NamedTuple, TypeAlias

Operator: TypeAlias = Literal["!", "&&", "||", "==", "!=", "<", "<=", ">", ">="]

STATUS_FUNCTIONS = frozenset({"always", "cancelled", "failure", "success"})
_BOOLEAN_FUNCTIONS = STATUS_FUNCTIONS | {"contains", "startswith", "endswith"}


class Constant(NamedTuple):
    """A literal, or the name after a dot."""

    value: bool | float | str | None
    start: int
    end: int


class Name(NamedTuple):
    """One part of a reference. Its text is in lower case, and None for `*` or a computed key."""

    text: str | None
    start: int
    end: int


Reference: TypeAlias = tuple[Name, ...]


class Context(NamedTuple):
    """A context with the names that follow it after dots, such as `github.event.action`."""

    names: Reference
    start: int
    end: int


class Access(NamedTuple):
    """`target.key` or `target[key]`. The key of `.*` is None."""

    target: "Node"
    key: "Node | None"
    start: int
    end: int


class FunctionCall(NamedTuple):
    """A call of a function. The name is in lower case."""

    name: str
    arguments: tuple["Node", ...]
    start: int
    end: int


class Operation(NamedTuple):
    """An operator with its operands: one for `!`, two for a comparison, or more for the rest."""

    operator: Operator
    operands: tuple["Node", ...]
    start: int
    end: int


Node: TypeAlias = Constant | Context | Access | FunctionCall | Operation


def children(node: Node) -> tuple[Node, ...]:
    """Returns the nodes directly below this one."""
    if isinstance(node, Access):
        return (node.target,) if node.key is None else (node.target, node.key)
    if isinstance(node, Operation):
        return node.operands
    return node.arguments if isinstance(node, FunctionCall) else ()


def walk(node: Node) -> Iterator[Node]:
    """Yields a node and all below it, parents first and from left to right."""
    stack = [node]
    while stack:
        yield (node := stack.pop())
        stack += children(node)[::-1]


def references(node: Node) -> Iterator[Reference]:
    """Yields each whole chain of names that starts at a context: `needs`, `a`, `result`."""
    pending = [node]
    while pending:
        node = pending.pop()
        names: Reference = ()
        while isinstance(node, Access):
            node, key, _, end = node
            if key is None:
                names = (Name(None, node.end, end), *names)
            elif isinstance(key, Constant) and isinstance(key.value, str):
                names = (Name(key.value.lower(), key.start, key.end), *names)
            else:
                names = (Name(None, key.start, key.end), *names)
                pending.append(key)
        if isinstance(node, Context):
            yield node.names + names
        elif not isinstance(node, Constant):
            pending += children(node)[::-1]


def calls(node: Node) -> list[FunctionCall]:
    """Returns the calls of functions in a tree."""
    return [each for each in walk(node) if isinstance(each, FunctionCall)]


def paths_read(context: str, node: Node) -> list[tuple[str, ...]]:
    """Returns the property paths read from a context. A path stops before `*` or a computed key."""
    chains = ([name.text or "" for name in names] for names in references(node))
    paths = (tuple(takewhile(bool, names[1:])) for names in chains if names[0] == context)
    return list(dict.fromkeys(paths))


def path_of(node: Node) -> str:
    """Returns a plain reference in lower case, such as `github.ref`, or else empty text."""
    if isinstance(node, Context):
        return ".".join([name.text or "" for name in node.names])
    if isinstance(node, Access) and isinstance(node.key, Constant):
        parent, name = path_of(node.target), node.key.value
        return f"{parent}.{name.lower()}" if parent and isinstance(name, str) else ""
    return ""


def literal_test(node: Node) -> tuple[Node, Operator, Constant] | None:
    """Returns the subject, operator and literal of an `==` or `!=` with a literal on any side."""
    if isinstance(node, Operation) and node.operator in ("==", "!="):
        for subject, literal in (node.operands, node.operands[::-1]):
            if isinstance(literal, Constant):
                return subject, node.operator, literal
    return None


def logical_parts(node: Node, wanted: bool = True) -> Iterator[tuple[Node, bool]]:
    """Yields the parts that `&&`, `||` and `!` combine, and whether each one should be true."""
    if isinstance(node, Operation) and node.operator in ("!", "&&", "||"):
        for operand in node.operands:
            yield from logical_parts(operand, wanted != (node.operator == "!"))
    else:
        yield node, wanted


def is_boolean(node: Node) -> bool:
    """Whether a node computes `true` or `false`, whatever it reads."""
    if isinstance(node, Operation):
        return node.operator not in ("&&", "||") or all(map(is_boolean, node.operands))
    return isinstance(node, FunctionCall) and node.name in _BOOLEAN_FUNCTIONS
