"""Parses one expression into a syntax tree."""

import math
import re

from .tree import Access, Constant, Context, FunctionCall, Name, Node, Operation, Operator, children
from .values import to_number

MAX_DEPTH = 50
MAX_LENGTH = 21_000
_TOO_DEEP = f"an expression may be at most {MAX_DEPTH} levels deep"

# The fewest and the most arguments of each function. A job's status functions may name jobs.
_ARITIES = {
    "always": (0, 0),
    "cancelled": (0, 0),
    "case": (3, 255),
    "contains": (2, 2),
    "endswith": (2, 2),
    "failure": (0, 255),
    "format": (1, 255),
    "fromjson": (1, 1),
    "hashfiles": (1, 255),
    "join": (1, 2),
    "startswith": (2, 2),
    "success": (0, 255),
    "tojson": (1, 1),
}


class ExpressionError(ValueError):
    """Text that GitHub refuses as an expression, with the offsets of the part at fault."""

    def __init__(self, message: str, start: int, end: int) -> None:
        super().__init__(message)
        self.start = start
        self.end = end


def parse(text: str, start: int = 0, end: int | None = None) -> Node:
    """Returns the tree of `text[start:end]`, with offsets in `text`, or raises ExpressionError.

    Any name is accepted as a context. Stage 3 checks which contexts the field allows.
    """
    end = len(text) if end is None else end
    if not (length := len(text[start:end].strip())):
        raise ExpressionError("the expression is empty", start, end)
    if length > MAX_LENGTH:
        message = f"an expression may have at most {MAX_LENGTH:,} characters"
        raise ExpressionError(message, start, end)
    return _Parser(text, start, end).whole()


def _check_depth(node: Node, levels: int) -> None:
    """Raises ExpressionError if a tree has more levels. Each name in a reference counts as one."""
    if (len(node.names) if isinstance(node, Context) else 1) > levels:
        raise ExpressionError(_TOO_DEEP, node.start, node.end)
    for child in children(node):
        _check_depth(child, levels - 1)


_WORD = r"[^\s()\[\],.!<>=&|]"
_TOKEN = re.compile(
    rf"""
      '(?:[^']|'')*+'?
    | [!<>=]= | && | \|\| | [()\[\],!<>*]
    | (?:[-+0-9]|\.(?=[0-9]))(?:{_WORD}|\.)*  # a number
    | \. | \S{_WORD}*
    """,
    re.VERBOSE,
)
_NAME = re.compile(r"[^\W\d][\w-]*")
_PROPERTY = re.compile(rf"\.({_NAME.pattern}+)(?!{_WORD})")
_KEYWORDS = {"true": True, "false": False, "null": None, "NaN": math.nan, "Infinity": math.inf}
# Binary operators, from the lowest precedence to the highest.
_LEVELS: tuple[tuple[Operator, ...], ...] = (("||",), ("&&",), ("==", "!="), ("<", "<=", ">", ">="))
_BINARY: dict[str, tuple[Operator, int]] = {
    operator: (operator, level) for level, group in enumerate(_LEVELS) for operator in group
}
_HINTS = {
    '"': "text goes in single quotes",
    "=": "compare with '=='",
    "&": "write '&&'",
    "|": "write '||'",
    "$": "'${{' cannot stand inside an expression",
}


class _Parser:
    def __init__(self, source: str, start: int, end: int) -> None:
        self._source, self._limit = source, end
        self._depth = 0
        self._size = 0  # the number of tokens so far, which is at least the depth of the tree
        # The current token. At the end its text is empty, and its offsets are those of the last.
        self._text, self._start, self._end = "", start, start
        self._advance()

    def whole(self) -> Node:
        tree = self._nested()
        self._expect("", "an operator")
        if self._size > MAX_DEPTH:
            _check_depth(tree, MAX_DEPTH)
        return tree

    def _advance(self) -> None:
        self._previous_end = self._end
        if token := _TOKEN.search(self._source, self._end, self._limit):
            self._size += 1
            self._text = token[0]
            self._start, self._end = token.span()
        else:
            self._text = ""

    def _accept(self, text: str) -> bool:
        if is_there := self._text == text:
            self._advance()
        return is_there

    def _expect(self, text: str, wanted: str) -> None:
        if not self._accept(text):
            raise self._unexpected(wanted)

    def _unexpected(self, wanted: str) -> ExpressionError:
        # The token is not quoted, as it may be a secret: the offsets show it.
        message = f"expected {wanted} {'here' if self._text else 'after this'}"
        if self._text not in _BINARY and (hint := _HINTS.get(self._text[:1])):
            message += f": {hint}"
        return ExpressionError(message, self._start, self._end)

    def _nested(self) -> Node:
        self._depth += 1
        if self._depth > MAX_DEPTH:
            raise ExpressionError(_TOO_DEEP, self._start, self._end)
        node = self._binary(0)
        self._depth -= 1
        return node

    def _binary(self, loosest: int) -> Node:
        start = self._start
        node = self._unary()
        while (binary := _BINARY.get(self._text)) and binary[1] >= loosest:
            operator, level = binary
            self._advance()
            operands = [node, self._binary(level + 1)]
            while operator in ("&&", "||") and self._accept(operator):
                operands.append(self._binary(level + 1))
            node = Operation(operator, tuple(operands), start, self._previous_end)
        return node

    def _unary(self) -> Node:
        negations = []
        while self._text == "!":
            negations.append(self._start)
            self._advance()
        node = self._operand()
        while negations:
            node = Operation("!", (node,), negations.pop(), self._previous_end)
        return node

    def _operand(self) -> Node:
        text, start, end = self._text, self._start, self._end
        if text == "(":
            self._advance()
            node = self._nested()
            self._expect(")", "')'")
        elif text in _KEYWORDS or not _NAME.fullmatch(text):
            node = Constant(self._literal(), start, end)
            self._advance()
            return node
        else:
            node = self._context()
            if node.end == end and self._accept("("):
                node = self._call(text, start)
        while self._text in (".", "["):
            node = Access(node, self._key(), start, self._previous_end)
        return node

    def _context(self) -> Context:
        """Parses a name and each `.name` that directly follows it. They are most of the text."""
        start = self._start
        names = [Name(self._text.lower(), start, self._end)]
        while match := _PROPERTY.match(self._source, self._end, self._limit):
            self._start, self._end = match.span(1)
            self._size += 1
            names.append(Name(match[1].lower(), self._start, self._end))
        self._advance()
        return Context(tuple(names), start, self._previous_end)

    def _key(self) -> Node | None:
        """Parses `.name` or `[expression]`. Returns None for `*`."""
        if self._text == "[":
            self._advance()
            key = None if self._accept("*") else self._nested()
            self._expect("]", "']'")
            return key
        self._advance()
        if self._text != "*" and not _NAME.fullmatch(self._text):
            raise self._unexpected("a name")
        key = None if self._text == "*" else Constant(self._text, self._start, self._end)
        self._advance()
        return key

    def _literal(self) -> bool | float | str | None:
        text = self._text
        if text in _KEYWORDS:
            return _KEYWORDS[text]
        if text.startswith("'"):
            if text.count("'") % 2:
                raise ExpressionError("this quote is never closed", self._start, self._end)
            return text[1:-1].replace("''", "'")
        if not text or math.isnan(number := to_number(text)):
            raise self._unexpected("a value")
        return number

    def _call(self, name: str, start: int) -> FunctionCall:
        if (arity := _ARITIES.get(name.lower())) is None:
            raise ExpressionError(f"there is no function '{name}'", start, start + len(name))
        arguments = []
        if not self._accept(")"):
            arguments.append(self._nested())
            while self._accept(","):
                arguments.append(self._nested())
            self._expect(")", "',' or ')'")
        call = FunctionCall(name.lower(), tuple(arguments), start, self._previous_end)
        (fewest, most), count = arity, len(arguments)
        if not fewest <= count <= most:
            bound = "" if fewest == most else "at least " if count < fewest else "at most "
            limit = fewest if count < fewest else most
            wanted = f"{bound}{limit} argument{'' if limit == 1 else 's'}"
        elif call.name == "case" and count % 2 == 0:
            wanted = "an odd number of arguments"
        else:
            return call
        raise ExpressionError(f"'{name}' takes {wanted}, not {count}", call.start, call.end)
