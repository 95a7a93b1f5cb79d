"""A clean check loads only what it uses."""

import subprocess
import sys

import pytest

from support import LIST_MODULES, manifest, step
from waveplan.cli.group import COMMANDS, waveplan


def printed(program, *arguments):
    command = [sys.executable, "-c", program, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout.strip()


@pytest.mark.parametrize(
    ("expression", "expected"),
    [
        ("type(yaml.reader.Reader.NON_PRINTABLE).__name__", "_LazyPattern"),
        ("yaml.safe_load('[1.5, no, x]')", "[1.5, False, 'x']"),
        ("type(re.compile('a')).__name__", "Pattern"),
    ],
)
def test_yaml_is_imported_without_compiling_its_patterns(expression, expected):
    start = "from waveplan.cli.startup import import_yaml; import_yaml(); import re, yaml"
    assert printed(f"{start}; print({expression})") == expected


@pytest.mark.parametrize("name", COMMANDS)
def test_help_lists_the_first_line_of_each_command(name):
    assert COMMANDS[name] == waveplan.get_command(None, name).help.splitlines()[0]


def test_help_loads_no_command():
    loaded = printed(LIST_MODULES, "--help").split()
    assert set(COMMANDS) <= set(loaded)
    assert not {f"waveplan.cli.{name}" for name in COMMANDS} & set(loaded)


def test_clean_check_loads_no_plan_effects_or_masking(tmp_path):
    path = tmp_path / "w.yaml"
    path.write_text(manifest(step("a")))
    loaded = set(printed(LIST_MODULES, "check", path).split())
    assert "waveplan.pipeline.lint.check" in loaded
    assert not loaded & {"waveplan.plan", "waveplan.pipeline.secrecy", "hashlib", "json"}
    assert not loaded & {
        "waveplan.syntax.yaml.syntax",
        "waveplan.syntax.yaml.tolerant",
        "waveplan.project.git",
    }
