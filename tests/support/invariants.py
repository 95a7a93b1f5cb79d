"""What holds for any bytes at all. The mutation test and `scripts/fuzz.py` both call these."""

import json
import os
from contextlib import closing, suppress
from datetime import datetime
from functools import cache
from hashlib import sha256
from itertools import product
from pathlib import Path
from random import Random
from string import ascii_letters
from tempfile import TemporaryDirectory
from typing import get_args

import yaml

import waveplan
from support import EXAMPLES, FIXTURES, RELEASE, catalogue, compiled, runs
from support.expression_invariants import EXPRESSIONS, FILTERS, expression, filter_pattern
from support.running import grown
from waveplan.diagnostics import has_errors
from waveplan.editor.completion import complete
from waveplan.editor.hover import hover
from waveplan.execution.events import RunStatus
from waveplan.execution.state import RunInputs
from waveplan.formats import compile_manifest
from waveplan.formats.shipwright.schema import workflow_schema
from waveplan.formats.waveplan.generations import GrowthError
from waveplan.pipeline.lint.check import check
from waveplan.pipeline.lint.fixes import Fixed, fix
from waveplan.pipeline.planning.assembly import assemble
from waveplan.plan.keys import digest_of
from waveplan.providers.catalogue import Catalogue, builtin_catalogue
from waveplan.providers.reader import read_catalogue
from waveplan.report import patch, providers
from waveplan.report.diagnostics import json as as_json
from waveplan.report.diagnostics import text as as_text
from waveplan.report.diff import markdown
from waveplan.report.graph import mermaid
from waveplan.report.terminal import plain
from waveplan.report.trace import tree
from waveplan.runner.cache import entry
from waveplan.runner.cache.store import DamagedError
from waveplan.runner.local.journal import Journal
from waveplan.runner.stored import RunOrigin, Snapshot

_WEB = (EXAMPLES / "web" / "providers.yaml").read_bytes()
_SITE = (EXAMPLES / "web" / "site.yaml").read_bytes()
_PLAN = waveplan.compile_text(RELEASE)


@cache
def _team():
    return catalogue(_WEB.decode().partition("providers:\n")[2])


def _show(diagnostics):
    for each in diagnostics:
        edits = each.fix.edits if each.fix else ()
        for span in (each.at, *(other.at for other in (*each.related, *edits))):
            assert 0 <= span.start <= span.end <= len(span.source.text)
        assert (each.message + each.help).isprintable()
    assert "".join(as_text.render(diagnostics)).replace("\n", "").isprintable()
    assert len(json.loads("".join(as_json.render(diagnostics)))["diagnostics"]) == len(diagnostics)


def fixed(content, providers=None):
    compilation = compiled(content, providers)
    return fix(Fixed(content, compilation, check(compilation), 0))


def manifest(content, providers=None):
    compilation = compiled(content, providers or _team())
    found = check(compilation)
    _show(found)
    if not has_errors(found):
        assert waveplan.parse_plan(assemble(compilation).to_json()) == assemble(compilation)
    if not has_errors(found) or any(each.code == "cycle" for each in found):
        assert "".join(mermaid.render(compilation.result.drawing()))


def github_workflow(content):
    compilation = compile_manifest(content, ".github/workflows/ci.yml", builtin_catalogue())
    _show(found := check(compilation))
    if has_errors(found) or compilation.format.engine != "github":
        return
    plan = assemble(compilation)
    assert waveplan.parse_plan(plan.to_json()) == plan
    for event, failing in product(("push", "pull_request"), ([], plan.order[:1])):
        with suppress(waveplan.InputError):
            run = waveplan.simulate_plan(plan, event=event, fail=failing)
            assert "".join(tree.render(run.events)).replace("\n", "").isprintable()


def fixes(content):
    before, once = compiled(content, _team()), fixed(content, _team())
    assert fixed(once.content, _team()).content == once.content
    if once.applied:
        assert once.compilation.document.root is not None
        assert "".join(patch.render(before, once.compilation))
    if not has_errors(check(before)):
        assert assemble(once.compilation) == assemble(before)


def editor(content):
    """The first "§" is the cursor."""
    text = content.decode(errors="replace")
    offset = text.find("§") if "§" in text else len(text) // 2
    text = text.replace("§", "", 1)
    for offer in complete(text, offset, _team()):
        assert 0 <= offset - offer.back <= offset + offer.ahead <= len(text)
    if found := hover(compiled(text, _team()), offset):
        assert found[0]


def provider_catalogue(content):
    try:
        own = read_catalogue(content, "providers.yaml")
    except waveplan.CatalogueError as error:
        return _show(error.diagnostics)
    known = Catalogue([*builtin_catalogue(), *own])
    assert json.dumps(workflow_schema(known))
    assert all("".join(providers.details(each, plain)) for each in own)
    return manifest(_SITE, known)


def scenario(content):
    try:
        given = waveplan.parse_scenario(content, _PLAN)
    except waveplan.ScenarioError as error:
        return _show(error.diagnostics)
    assert "".join(tree.render(waveplan.simulate_plan(_PLAN, given).events))
    return None


def stored_plan(content):
    """The digest is put right, as it would stop nearly every change at the door."""
    with suppress(ValueError, TypeError, AttributeError, RecursionError):
        content = json.dumps((data := json.loads(content)) | {"digest": digest_of(data)}).encode()
    with suppress(waveplan.InputError):
        plan = waveplan.parse_plan(content)
        assert bool(changes := waveplan.diff_plans(_PLAN, plan)) == (plan != _PLAN)
        assert "".join(markdown.render(changes))
        assert "".join(tree.render(waveplan.simulate_plan(plan).events))


_EXPANDING = runs.plan(
    runs.task("build", writes=["dist"]),
    runs.task("find", expand=True, needs=["build"], env={"T": "${{ secrets.cdn }}"}),
    variables={"image": "shop"},
    parameters={"stage": {"default": "test", "options": ["test", "live"]}},
    secrets={"cdn": {"fromEnv": "CDN"}},
)
_ADDED = b"""\
- id: build
  run: [make, "${{ variables.image }}", "${{ parameters.stage }}"]
  reads: [src/**, "!src/*.md"]
  writes: [dist/a]
  cache: true
- {id: test, each: [a, b], run: ./test.sh, env: {T: "${{ secrets.cdn }}"}, attempts: 2, dir: web}
- id: ok
  needs: [build, test]
  when: {branch: [main], parameters.stage: [test], steps.test.status: [succeeded]}
  ask: {prompt: "Ship ${{ steps.build.output }}?", kind: json, schema: {type: object}}
- id: more
  call: tools:more
  with: {depth: 1, names: [a]}
  expand: true
  timeout: 5m
"""


def expansion(content):
    output = content.decode(errors="replace")
    try:
        plan = grown(_EXPANDING, _EXPANDING.step("find"), output, builtin_catalogue())
    except GrowthError as error:
        return _show(error.diagnostics)
    assert plan.steps[:2] == _EXPANDING.steps
    assert waveplan.parse_plan(plan.to_json()) == plan
    return None


@cache
def _journal():
    """The file of a run that has an answer, and that run."""
    with TemporaryDirectory() as folder:
        path, events = Path(folder, "journal"), waveplan.simulate_plan(_EXPANDING).events
        with closing(Journal(str(path), create=True)) as journal:
            journal.add_run(_EXPANDING, RunInputs("main"), RunOrigin())
            for event in events:
                journal.append(
                    1, [event], [Snapshot("ok", "reads", dict.fromkeys(ascii_letters, "x"))]
                )
            journal.add_answer(1, "ok", 1, {"answer": "yes"})
            run = journal.read(1)
        return path.read_bytes(), run


def journal(content):
    """The content picks the bytes to overwrite, since one more or less would spoil them all."""
    (whole, sound), random = _journal(), Random(content)
    damaged = bytearray(whole)
    for _ in range(random.choice([1, 1, 2, 8])):
        while not whole[at := random.randrange(len(whole))]:
            pass
        damaged[at] = random.choice([0, 255, whole[at] ^ 1 << random.randrange(8)])
    with TemporaryDirectory() as folder, suppress(waveplan.InputError, waveplan.FileError):
        Path(folder, "journal").write_bytes(damaged)
        with closing(Journal(f"{folder}/journal")) as stored:
            for each in stored.summaries():
                assert isinstance(each.workflow, str)
                assert datetime.fromtimestamp(each.started).astimezone()
                assert each.status in (None, *get_args(RunStatus))
            run = stored.read(None)
        assert run.plan == sound.plan
        assert run.snapshots == sound.snapshots[: len(run.snapshots)]
        assert run.events == sound.events[: len(run.events)]
        assert run.answers.items() <= sound.answers.items()


_BLOB = f"file 644 {'a' * 64}"
_WORK = {"dist": "folder 755", "dist/a": _BLOB, "dist/b": "link a"}
_USAGE = entry.Usage(
    {"in": _BLOB}, {"a": "missing"}, {".": ["in"]}, _WORK, cleared=["dist"], outside={"/b": _BLOB}
)
_ENTRY = entry.CacheEntry("key", "machine", None, _USAGE, None, "c" * 64, "text", "b" * 64)


def cache_entry(content):
    """The checksum is put right, as whoever can write to a team's store could."""
    with suppress(DamagedError):
        found = entry.decode(sha256(content).hexdigest(), "key", content)
        assert entry.decode(sha256(found.encode()).hexdigest(), "key", found.encode()) == found
        assert all(len(bytes.fromhex(digest)) == 32 for digest in found.blobs())
        assert found.output.encode().decode() == found.output
        for path in found.usage.outputs:
            assert os.path.normpath(f"/w/{path}") == f"/w/{path}"
            assert b"\0" not in os.fsencode(path)


_MANIFESTS = [RELEASE.encode(), _SITE, *(path.read_bytes() for path in FIXTURES)]
_WORKFLOWS = [
    *sorted(EXAMPLES.glob("github/*.yml")),
    Path(__file__).parents[1] / "fixtures/github/wiring.yml",
]

# Each check, with the inputs that it starts from.
TARGETS = {
    "manifest": (manifest, _MANIFESTS),
    "workflow": (github_workflow, [path.read_bytes() for path in _WORKFLOWS]),
    "expression": (expression, EXPRESSIONS),
    "filter": (filter_pattern, FILTERS),
    "fixes": (fixes, _MANIFESTS),
    "editor": (editor, _MANIFESTS),
    "catalogue": (provider_catalogue, [_WEB]),
    "scenario": (scenario, [p.read_bytes() for p in sorted(EXAMPLES.glob("scenarios/*"))]),
    "plan": (stored_plan, [_PLAN.to_json().encode()]),
    "expansion": (expansion, [_ADDED, json.dumps(yaml.safe_load(_ADDED), indent=1).encode()]),
    "journal": (journal, [b"a seed, of which any change will do"]),
    "entry": (cache_entry, [_ENTRY.encode()]),
}

WORDS = [
    *"\n\t\r :,-?#'\"\\[]{}|>~!%§é🚀\0\x1b\x85\u2028\ufeff",
    *(": ", "- ", "\n  ", "\n      ", "\r\n", "---\n", "&a ", "*a", "<<: *a", "!!str ", "!!int "),
    *("${{ ", " }}", "${{ steps.build.output }}", "${{ variables.image }}", "${{ secrets.cdn }}"),
    *(
        "null",
        "true",
        "yes",
        "1.20",
        ".nan",
        "1e400",
        "-1",
        "0x1F",
        "2026-01-31",
        "9" * 30,
        "{}",
        "[]",
    ),
    *("needs: ", "with: ", "when: ", "input: ", "id: ", "creds: ", "\\u00e9", "\\U0001F680", "../"),
    *("$ref: '#'", "$ref: '#/$defs/a'", "$defs: {a: {}}", "anyOf: ", "not: ", "items: ", "if: "),
    *("enum: ", "default: ", "required: ", "x-secret: true", "pattern: ", "multipleOf: ", "false"),
]


def mutate(content, random):
    """Makes a slip or two: in a character, a word or a line."""
    for _ in range(random.choice([1, 1, 2, 3])):
        lines = content.splitlines(keepends=True) or [b""]
        at, line = random.randrange(len(content) + 1), random.randrange(len(lines))
        word = random.choice(WORDS).encode()
        match random.randrange(6):
            case 0:
                content = content[:at] + content[at + random.randint(1, 6) :]
            case 1 | 2:
                content = content[:at] + word + content[at + random.randint(0, 1) :]
            case 3:
                lines[line : line + 1] = random.choice([[], [lines[line], random.choice(lines)]])
                content = b"".join(lines)
            case _:
                key, colon, value = lines[line].rpartition(b": ")
                lines[line] = key + colon + word + value[len(value.rstrip(b",}]\r\n")) :]
                content = b"".join(lines)
    return content
