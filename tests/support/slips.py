"""Every single slip that a hand may make in a manifest."""

import re
from typing import NamedTuple

_KEY = re.compile(r"(?:^[ -]*|(?<=[{,] )|(?<=\{))([A-Za-z][\w-]*)(:)( |$)")


class Slip(NamedTuple):
    kind: str
    lines: range  # those that it touches, from 1
    text: str


def slips(text):
    lines = text.splitlines()
    for index, line in enumerate(lines):
        if not line.strip() or line.lstrip().startswith("#"):
            continue
        changes = [(kind, 1, [new]) for kind, new in _in_line(line)]
        changes.append(("delete a line", 1, []))
        for size, noun in {_block_size(lines, index): "block", 1: "line"}.items():
            block = lines[index : index + size]
            changes += [(f"mis-indent a {noun}", size, new) for new in _shifted(block)]
            changes += [("delete a block", size, [])] * (size > 1)
        for kind, size, new in changes:
            slipped = "\n".join([*lines[:index], *new, *lines[index + size :]]) + "\n"
            yield Slip(kind, range(index + 1, index + size + 1), slipped)


def _indent(line):
    return len(line) - len(line.lstrip(" "))


def _block_size(lines, start):
    size = 1
    for index in range(start + 1, len(lines)):
        if lines[index].strip():
            if _indent(lines[index]) <= _indent(lines[start]):
                break
            size = index - start + 1
    return size


def _shifted(block):
    for by in (1, 2):
        yield [" " * by + line if line else line for line in block]
        if _indent(block[0]) >= by:
            yield [line[by:] for line in block]


def _in_line(line):
    def swap(start, end, new):
        return line[:start] + new + line[end:]

    if dash := re.match(r" *(-) ", line):
        yield "drop a dash", swap(*dash.span(1), " ")
        yield "drop a space", swap(dash.end(1), dash.end(), "")
    if line.startswith(" "):
        yield "no-break space", swap(0, 1, "\xa0")
    if not line.endswith(":"):
        yield "no-break space", line + "\xa0"
        yield "zero-width space", line + "\u200b"
    for key in _KEY.finditer(line):
        name, (start, end) = key[1], key.span(1)
        middle = len(name) // 2
        yield "drop a colon", swap(*key.span(2), "")
        yield "misspell a key", swap(start + middle, start + middle + 1, "")
        if (swapped := name[: middle - 1] + name[middle] + name[middle - 1]) != name[: middle + 1]:
            yield "misspell a key", swap(start, start + middle + 1, swapped)
        yield "zero-width space", swap(end, end, "\u200b")
        if key[3]:
            yield "drop a space", swap(*key.span(3), "")
            yield "no-break space", swap(*key.span(3), "\xa0")
    for quoted in re.finditer(r'"([^"]*)"', line):
        yield "drop a quote", swap(*quoted.span(), f'{quoted[1]}"')
        yield "drop a quote", swap(*quoted.span(), f'"{quoted[1]}')
        yield "curly quotes", swap(*quoted.span(), f"\u201c{quoted[1]}\u201d")
