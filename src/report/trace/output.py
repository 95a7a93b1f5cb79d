"""Turns what a step prints into lines that are safe to show beside other steps' lines."""

import codecs
import re
from functools import lru_cache

from ...diagnostics.wording import printable

_LONGEST_LINE = 65_536  # characters; a longer one is shown in parts
_TALLEST_DISPLAY = 50  # lines
_RESET, _ERASE_LINE = "\x1b[0m", "\x1b[2K"

# The patterns are compiled on first use, as most output has no escape sequence.
_SGR = r"\x1b\[[0-9;:]{0,64}m"  # "select graphic rendition": a colour or a style
_MOVE_UP = r"\x1b\[([0-9]{0,3})[AF]"
_RETURN = r"\x1b\[(?:[01]?G|[0-9]{2,}D)"
_ERASE = rf"\r((?:{_SGR})*)\x1b\[0?[JK]|\x1b\[1K"
_OTHER_SEQUENCE = (
    r"\x1b(?!\[(?:[0-9;:]{0,64}m|2K))"
    r"(?:\[[0-?]*[ -/]*[@-~]|[]PX^_][^\x07\x1b\n]*(?:\x07|\x1b\\)|[ -/]+[0-~]|(?![][PX^_\\])[0-~])"
)
_UNFINISHED_SEQUENCE = r"\x1b(?:\[[0-?]*[ -/]*|[]PX^_][^\x07\x1b]*\x1b?|[ -/]*)\Z"
_OVERWRITTEN = rf".*(?:\x1b\[2K|\r(?=(?:{_SGR})*[^\r\x1b]))"
_CONTROL = "[\x00-\x08\x0b-\x1a\x1c-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]"
_STRAY_ESCAPE = r"\x1b(?!\[[0-9;:]{0,64}m)"

_PARAMETER = r"[345]8;(?:5;\d*|2;\d*;\d*;\d*)|[\d:]+|(?<![\d:])(?=;|$)"
# By the code that turns an attribute off, the codes that turn it on.
_ATTRIBUTES = {
    22: (1, 2),
    23: (3,),
    24: (4, 21),
    25: (5, 6),
    27: (7,),
    28: (8,),
    29: (9,),
    39: (*range(30, 39), *range(90, 98)),
    49: (*range(40, 49), *range(100, 108)),
    55: (53,),
    59: (58,),
}


class OutputLines:
    """Splits one step's output into lines, as they would end up on a terminal.

    A line that was redrawn keeps only its last state. With `in_colour`, colours and styles stay,
    and each line sets and resets its own. All other escape sequences are removed.

    Once a step has moved the cursor up to redraw several lines, that many lines are held back.
    """

    def __init__(self, in_colour: bool) -> None:
        self._in_colour = in_colour
        self._decoder = codecs.getincrementaldecoder("utf-8")("replace")
        self._rest = ""  # the unfinished line
        self._style: tuple[str, ...] = ()  # the SGR parameters in effect where `_rest` begins
        self.held: list[str] = []  # the last whole lines, which may still be drawn over
        self._height = 0  # the most lines that the cursor has gone up
        self._rise = 0  # the lines that it has gone up since the last newline

    def feed(self, chunk: bytes) -> list[str]:
        """Returns the lines that the chunk completes."""
        whole = self._rest + self._decoder.decode(chunk)
        first, *moves = re.split(_MOVE_UP, whole) if "\x1b" in whole else [whole]
        self._add(first)
        for distance, text in zip(moves[::2], moves[1::2], strict=True):
            rise = int(distance or 1) or 1
            self._rise += rise
            self._height = min(max(self._height, self._rise), _TALLEST_DISPLAY)
            if self.held:
                self._follow(self._rest)
                self.held, self._rest = self.held[:-rise], ""
            self._add(self._rest + text)
        if len(self._rest) > _LONGEST_LINE:
            return self.end()
        finished = max(len(self.held) - self._height, 0)
        lines, self.held = self.held[:finished], self.held[finished:]
        return lines

    def unfinished(self) -> str:
        """Returns the text after the last newline, such as a prompt or a progress bar."""
        if not self._rest:
            return ""
        line = _inert(_without_moves(re.sub(_UNFINISHED_SEQUENCE, "", self._rest)))
        return self._styled(line) if re.sub(_SGR, "", line) else ""

    def end(self) -> list[str]:
        """Returns the held lines, and the unfinished one as a line of its own."""
        lines = [*self.held, *filter(None, [self.unfinished()])]
        self._follow(self._rest)
        self._rest, self.held = "", []
        return lines

    def _add(self, text: str) -> None:
        whole, newline, rest = _simplified(text).rpartition("\n")
        if newline:
            self.held += self._finished(whole)
            self._rise = 0
        self._rest = self._last_state(rest)

    def _finished(self, text: str) -> list[str]:
        if not ("\x1b" in text or "\r" in text or "\b" in text or self._style):
            return _inert(text).split("\n")
        lines = []
        for each in text.split("\n"):
            line = _inert(_without_moves(self._last_state(each)))
            lines.append(self._styled(line))
            self._follow(line)
        return lines

    def _last_state(self, line: str) -> str:
        """Drops the text that was drawn over, but follows its changes of style."""
        if ("\r" in line or _ERASE_LINE in line) and (old := re.match(_OVERWRITTEN, line)):
            self._follow(old[0])
            return line[old.end() :]
        return line

    def _follow(self, text: str) -> None:
        _, reset, text = text.rpartition(_RESET)
        style = () if reset else self._style
        for sequence in re.findall(_SGR, text):
            style = _style_after(style, sequence)
        self._style = style

    def _styled(self, line: str) -> str:
        if not self._in_colour:
            return re.sub(_SGR, "", line)
        if self._style:
            line = f"\x1b[{';'.join(self._style)}m{line}"
        return line + _RESET if "\x1b" in line and not line.endswith(_RESET) else line


def plain_lines(text: str) -> list[str]:
    """Returns the lines of a whole log, without colours."""
    lines = OutputLines(in_colour=False)
    return lines.feed(text.encode(errors="replace")) + lines.end()


def _simplified(text: str) -> str:
    """Leaves no complete escape sequence but colours, styles and `_ERASE_LINE`."""
    if "\x1b" in text:
        text = re.sub(_ERASE, rf"\1{_ERASE_LINE}", re.sub(_RETURN, "\r", text))
        text = re.sub(_OTHER_SEQUENCE, "", text)
    for silent in "\a\x0e\x0f":  # the bell, and the switches of the character set
        text = text.replace(silent, "")
    return text.replace("\r\n", "\n")


def _without_moves(line: str) -> str:
    """Removes carriage returns, and each backspace with the character before it."""
    line = line.replace("\r", "")
    if "\b" not in line:
        return line
    pieces: list[str] = []
    visible: list[int] = []  # indexes into `pieces`
    for piece in re.findall(rf"{_SGR}|.", line):
        if piece != "\b":
            visible += [len(pieces)] * (len(piece) == 1)
            pieces.append(piece)
        elif visible:
            pieces[visible.pop()] = ""
    return "".join(pieces)


def _inert(text: str) -> str:
    """Escapes the control characters that a terminal would obey, except in colours and styles."""
    if text.replace("\n", "").isprintable():
        return text
    for pattern in (_CONTROL, _STRAY_ESCAPE):
        text = re.sub(pattern, lambda match: printable(match[0]), text)
    return text


@lru_cache(maxsize=1024)
def _style_after(style: tuple[str, ...], sequence: str) -> tuple[str, ...]:
    """Returns the SGR parameters that are in effect after a sequence."""
    for parameter in re.findall(_PARAMETER, sequence[2:-1]):
        code = _code(parameter)
        if code == 0:
            style = ()
        for off, codes in _ATTRIBUTES.items():
            if code == off or code in codes:
                others = tuple(each for each in style if _code(each) not in codes)
                style = others if code == off else (*others, parameter)
    return style


def _code(parameter: str) -> int:
    return int(re.split("[;:]", parameter)[0] or 0)
