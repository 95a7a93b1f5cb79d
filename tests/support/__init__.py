"""Short ways to write manifests, and to look at what comes of them."""

import json
import subprocess
import sys
from pathlib import Path
from textwrap import dedent, indent

from waveplan.formats import compile_manifest, format_of_engine
from waveplan.pipeline.lint.check import check
from waveplan.pipeline.planning.assembly import assemble
from waveplan.providers.catalogue import Catalogue, builtin_catalogue
from waveplan.providers.reader import read_catalogue

ROOT = Path(__file__).parents[2]
EXAMPLES = ROOT / "examples"
RELEASE = (EXAMPLES / "release.yaml").read_text(encoding="utf-8")
FIXTURES = sorted((ROOT / "tests" / "fixtures").glob("*valid/*.yaml"))
HEAD = "apiVersion: shipwright.dev/v1\nkind: Workflow\nmetadata: {name: example}\nspec:\n"
COMMAND = [sys.executable, "-m", "waveplan"]
# A program that runs the command, and then prints the modules that it has loaded.
LIST_MODULES = (
    "import atexit, sys; atexit.register(lambda: print(*sys.modules));"
    "from waveplan.cli import main; main()"
)

_CAPABILITIES = {each.name: each.capability for each in builtin_catalogue()}


def spec(text):
    return HEAD + indent(dedent(text).strip("\n"), "  ") + "\n"


def step(name, provider="go", more="", capability=None):
    """A step in flow style. A provider that is not built in builds, unless told otherwise."""
    capability = capability or _CAPABILITIES.get(provider, "build")
    uses = f'uses: {{provider: {provider}, version: "1"}}'
    return f"{{id: {name}, capability: {capability}, {uses}{', ' * bool(more)}{more}}}"


def manifest(*steps, before=""):
    lines = "".join(f"  - {each}\n" for each in steps)
    return spec(f"{dedent(before).strip()}\nsteps:\n{lines}")


def output(name):
    return f'"${{{{ steps.{name}.output }}}}"'


def provider(name, body):
    """A catalogue's entry, with more fields in flow style."""
    return f'  - {{name: {name}, version: "1", capability: build, {body}}}\n'


def catalogue(*entries):
    own = read_catalogue("providers:\n" + "".join(entries), "providers.yaml") if entries else []
    return Catalogue([*builtin_catalogue(), *own])


def compiled(text, providers=None, **options):
    return compile_manifest(text, "w.yaml", providers or builtin_catalogue(), **options)


def plan_of(text, providers=None, **options):
    return assemble(compiled(text, providers, **options))


def findings(text, providers=None, **options):
    return check(compiled(text, providers, **options))


def codes(text, providers=None, **options):
    return [each.code for each in findings(text, providers, **options)]


def marked(text, providers=None):
    """Each code, with the characters that it points at."""
    return [(each.code, each.at.written) for each in findings(text, providers)]


def schema(name):
    return json.loads((ROOT / "schemas" / f"{name}.schema.json").read_bytes())


def process(*arguments, **options):
    return subprocess.run([*COMMAND, *map(str, arguments)], capture_output=True, **options)


def parse(content):
    """Stage 1 of a Shipwright manifest."""
    return format_of_engine("shipwright").parse(content, "<text>")
