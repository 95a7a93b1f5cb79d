"""A project's first manifest."""

import os

from ..diagnostics import InputError
from ..text.wording import printable
from .files import write_file
from .kinds import is_yaml

SCHEMA_NAME = "workflow.schema.json"

_MANIFEST = """\
# yaml-language-server: $schema=./{schema}
apiVersion: shipwright.dev/v1
kind: Workflow
metadata:
  name: ci
spec:
  execution:
    # Without this, later steps still run after a failed test.
    failFast: true
  steps:
    - id: build
      capability: build
      uses: {{provider: {language}, version: "1"}}

    - id: unit
      capability: test
      uses: {{provider: {language}-test, version: "1"}}
      needs: [build]
"""


def manifest_path(given: str) -> str:
    """Returns the manifest's path for a file or a project. Raises InputError if it exists."""
    names = [given]
    if os.path.isdir(given) or not (is_yaml(given) or os.path.lexists(given)):
        stem = os.path.normpath(os.path.join(given, ".shipwright", "workflow"))
        names = [f"{stem}.yaml", f"{stem}.yml"]
    for name in filter(os.path.lexists, names):
        raise InputError(f"{printable(name)} exists already, and is left as it is")
    return names[0]


def write_starter(path: str, schema: str) -> bool:
    """Writes the manifest and its schema. Returns whether an older schema was kept instead."""
    folder = os.path.dirname(os.path.abspath(path))
    project = os.path.dirname(folder) if os.path.basename(folder) == ".shipwright" else folder
    language = "rust" if os.path.exists(os.path.join(project, "Cargo.toml")) else "go"
    os.makedirs(folder, exist_ok=True)
    if not (kept := os.path.lexists(beside := os.path.join(folder, SCHEMA_NAME))):
        write_file(beside, schema.encode())
    write_file(path, _MANIFEST.format(schema=SCHEMA_NAME, language=language).encode())
    return kept
