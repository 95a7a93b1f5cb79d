"""Our YAML 1.2 reader against ruamel.yaml's pure Python one, on documents in varied styles."""

import json
import random

import pytest
from ruamel.yaml import YAML, YAMLError

from waveplan.syntax.yaml.dialect import Dialect
from waveplan.syntax.yaml.nodes import to_data
from waveplan.syntax.yaml.reader import read

REFUSED = "refused"
PLAIN = [
    *("a", "two words", "é😀", "ghcr.io/x:1", "http://h/p#f", "a?b", "-x", "it's", "a\\'b", "a*b"),
    *("yes", "on", "true", "False", "tRUE", "null", "~", "1.2.3", "12:30", "!!str 1", '!!int "7"'),
    *("0", "-7", "+7", "010", "0x1F", "0o17", "1.20", ".5", "1.", "1e3", "-1.5E-2"),
]
PIECES = ["a", " ", ": ", " #", "'", '"', "\\", "/", ":]", ":,", "{", "é", "😀", "\t", "${{ x }}"]
ESCAPES = ["\\n", "\\x41", "\\u00e9", "\\U0001F600", "\\/", "\\ ", "\\_", "\\e", "\\\\'"]

# The text, our value, and ruamel.yaml's value. The generator avoids these.
KNOWN_DIFFERENCES = [
    # ruamel.yaml keeps parts of YAML 1.1 that the core schema dropped.
    ("[1_000, 0b11, -0x1]", ["1_000", "0b11", "-0x1"], [1000, 3, -1]),
    ("[2024-01-02]", ["2024-01-02"], ["date 2024-01-02"]),
    ("{<<: {a: 1}}", {"<<": {"a": 1}}, {"a": 1}),
    # We read JSON data: keys are text, numbers are finite, and other tags mean text.
    ("{0x1: a}", {"0x1": "a"}, {"1": "a"}),
    ("{~: a}", REFUSED, {"null": "a"}),
    ("[.inf]", [".inf"], [float("inf")]),
    ("[!custom a]", ["a"], REFUSED),
    # ruamel.yaml departs from the specification here.
    ("[.5e3]", [500.0], [".5e3"]),
    ("{a:}", {"a": None}, {"a:": None}),
    # libyaml refuses these, though they are valid YAML 1.2.
    ("[:a]", REFUSED, [":a"]),
    ("[&a.b x]", REFUSED, ["x"]),
    ("k: |\n \ta\n", REFUSED, {"k": "\ta\n"}),
    ("k: a\u2028b", REFUSED, {"k": "a\u2028b"}),
    # go-yaml and the parser of GitHub's runner end an anchor's name at ":", and YAML 1.2 does not.
    ("k: &a:b x", {"k": ":b x"}, {"k": "x"}),
    # GitHub's runner refuses these. In YAML 1.2, the first item is the mapping `{a: null}`.
    ("[a:]", REFUSED, ["a:"]),
    ("{k: a:}", REFUSED, {"k": "a:"}),
]


def ours(text):
    document, diagnostics = read(text, "w.yaml", Dialect(yaml_1_2=True))
    return json.dumps(REFUSED if diagnostics else to_data(document.root))


def theirs(text):
    try:
        data = YAML(typ="safe", pure=True).load(text)
    except YAMLError:
        data = REFUSED
    return json.dumps(data, default=lambda day: f"date {day}")


class Writer:
    """Writes a random valid document."""

    def __init__(self, seed):
        self.random = random.Random(seed)
        self.anchors = []

    def pick(self, *choices):
        return self.random.choice(choices)

    def keys(self):
        keys = ["a", "on", "b-c", "x:y", "'q r'", '"s: t"', "é"]
        return self.random.sample(keys, self.pick(1, 2, 4))

    def scalar(self, pad):
        text = "".join(self.random.choices(PIECES, k=self.pick(0, 2, 5)))
        fold = self.pick("", "", f"\n{pad}more", f"\n\n{pad}more")
        single = "'" + text.replace("'", "''") + fold + "'"
        double = json.dumps(text, ensure_ascii=False)[:-1] + self.pick(*ESCAPES) + fold + '"'
        return self.pick(self.pick(*PLAIN), self.pick(*PLAIN), f"word{fold}", single, double)

    def flow(self, pad, depth):
        kind = self.pick("scalar", "scalar", "alias", *(["list", "map"] if depth else []))
        comma = self.pick(",", ", ", f",\n{pad}", f" , # note\n{pad}")
        if kind == "alias" and self.anchors:
            return f"*{self.pick(*self.anchors)} "
        if kind == "list":
            text = f"[{comma.join(self.flow(pad, depth - 1) for _ in range(self.pick(0, 1, 3)))}]"
        elif kind == "map":
            entries = comma.join(f"{key}: {self.flow(pad, depth - 1)}" for key in self.keys())
            text = "{" + entries + self.pick("", ",", " ") + "}"
        else:
            text = self.scalar(pad)
        if self.pick(True, False, False):
            self.anchors.append(f"n{len(self.anchors)}")
            return f"&{self.anchors[-1]} {text}"
        return text

    def value(self, pad, depth):
        kind = self.pick("flow", "flow", "empty", "text", *(["block"] * 3 if depth else []))
        comment = self.pick("", "", " # note")
        if kind == "block":
            return f"{comment}\n{self.block(pad, depth - 1)}"
        if kind == "text":
            lines = self.random.choices(["a: b", "", "  in", "# text", "[x:]", "\\'"], k=3)
            header = self.pick("|", ">") + self.pick("", "-", "+")
            return f" {header}{comment}\n" + "".join(f"{pad}{line}\n" for line in ["x", *lines])
        return f"{comment}\n" if kind == "empty" else f" {self.flow(pad, 2)}{comment}\n"

    def block(self, pad, depth):
        inner = pad + " " * self.pick(1, 2, 4)
        entries = [self.pick(f"{key}:", f"{key} :", f"? {key}\n{pad}:") for key in self.keys()]
        heads = self.pick(entries, entries, ["-"] * len(entries))
        return "".join(pad + head + self.value(inner, depth) for head in heads)

    def document(self):
        start = self.pick("", "---\n", "# note\n", "%YAML 1.2\n---\n")
        text = start + self.block("", 2) + self.pick("", "...\n")
        return text.replace("\n", self.pick("\n", "\r\n"))


def test_generated_documents_are_read_alike():
    for seed in range(300):
        text = Writer(seed).document()
        assert ours(text) == theirs(text) != json.dumps(REFUSED), text


@pytest.mark.parametrize(("text", "our_value", "their_value"), KNOWN_DIFFERENCES)
def test_known_differences(text, our_value, their_value):
    assert (ours(text), theirs(text)) == (json.dumps(our_value), json.dumps(their_value))
