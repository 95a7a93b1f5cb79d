"""Runs inputs at and past each limit: `make limits`. Each may take 3 s of CPU and 300 MiB.

Usage: python bench/limits.py [WORD...], for the cases with all those words in their titles.
"""

import os
import resource
import subprocess
import sys
import tempfile
from pathlib import Path

from limits_projects import Case, project_cases

MIB = 1_048_576
MAX_SECONDS, MAX_MIB = 3, 300
SLACK = 1.5  # A busy machine slows even CPU time. A run within the slack is marked, and passes.
HEAD = "apiVersion: shipwright.dev/v1\nkind: Workflow\nmetadata: {name: x}\nspec:\n"
GO = "capability: build, uses: {provider: go, version: 1}"
EMIT = "capability: build, uses: {provider: emit, version: 1}"
CATALOGUE = """\
providers:
  - name: emit
    version: 1
    capability: build
    with: {properties: {out: {}, data: {}, tags: {type: array, items: {enum: [a]}}}}
    effects: {writes: [{field: out}]}
  - {name: lane, version: 1, capability: build, effects: {writes: [{path: x}], onOverlap: lane}}
  - {name: dist, version: 1, capability: build, effects: {reads: [{tree: d}], writes: [{tree: d}]}}
"""


def steps(bodies, before=""):
    return HEAD + before + "  steps:\n" + "".join(f"  - {{{body}}}\n" for body in bodies)


def filled(start, piece, end=""):
    """As many pieces as fit into a manifest. A piece may have a {} for its number."""
    pieces, room = [], MIB - len(start) - len(end)
    while (room := room - len(each := piece.replace("{}", f"{len(pieces):x}"))) >= 0:
        pieces.append(each)
    return start + "".join(pieces) + end


def with_data(value):
    return steps([f"id: a, {EMIT}, with: {{data: {value}}}"])


def aliases(copies):
    levels = "a: &a [x,x,x,x,x,x,x,x,x]" + "".join(
        f", {new}: &{new} [{', '.join([f'*{old}'] * 10)}]"
        for old, new in zip("abcd", "bcde", strict=True)
    )
    return with_data(f"{{{levels}, f: [{', '.join(['*e'] * copies)}]}}")


def merges(depth):
    inner = "".join(
        f", m{n}: &m{n} {{<<: [*m{n - 1}, *m{n - 1}], k{n}: x}}" for n in range(1, depth)
    )
    return with_data(f"{{m0: &m0 {{k: x}}{inner}}}")


def large_variable(users):
    body = f'{GO}, with: {{goVersion: "${{{{ variables.v }}}}"}}'
    return steps(
        (f"id: s{n}, {body}" for n in range(users)), f"  variables: {{v: {'x' * 16_384}}}\n"
    )


def chain(size):
    return steps(f"id: s{n}, {GO}, needs: [{f's{n - 1}' * bool(n)}]" for n in range(size))


def writers(size, path):
    """The path may have a {} for the step's number."""
    return steps(f"id: s{n}, {EMIT}, with: {{out: '{path.format(n)}'}}" for n in range(size))


def lanes(size):
    return steps(f"id: s{n}, {GO.replace('go', 'lane')}" for n in range(size))


def manifests():
    """Each has a title, its text, and the exit status that `check` gives."""
    step = f"{HEAD}  steps:\n  - {{id: a, {GO}, "
    emit = f"  - {{id: a, {EMIT}, with: {{"
    second = chain(1) + f"  - {{id: b, {GO}, "
    yield "1 MiB exactly", filled(chain(1), "#", "\n"), 0
    yield "1 MiB and a byte", filled(chain(1), "#", "\n") + "\n", 1
    yield "100 levels", with_data("[" * 95 + "]" * 95), 0
    yield "101 levels", with_data("[" * 96 + "]" * 96), 1
    yield "100,000 open brackets", HEAD + "  steps: " + "[" * 100_000, 1
    yield "aliases, under a million nodes", aliases(8), 0
    yield "aliases, over a million nodes", aliases(9), 1
    yield "merges, under a million nodes", merges(16), 0
    yield "merges, 60 deep", merges(60), 1
    yield "10,000 steps in a chain", chain(10_000), 0
    yield "10,001 steps", chain(10_001), 1
    yield "a variable that comes to 64 MiB", large_variable(4096), 0
    yield "a variable that comes to more", large_variable(4097), 1
    yield "under 250,000 overlaps", lanes(707), 0
    yield "over 250,000 overlaps", lanes(708), 1
    yield "10,000 lanes that overlap", lanes(10_000), 1
    yield "10,000 writers in a chain", chain(10_000).replace("go,", "dist,"), 0
    yield "10,000 writers of one path", writers(10_000, "same"), 0
    yield "10,000 writers of their own paths", writers(10_000, "o/{}"), 0
    yield "10,000 writers of their own globs", writers(10_000, "**/*.e{}"), 0
    for name, entry in (("paths", "p{},"), ("globs with braces", "'{}/{a,b,c,d}/*.x',")):
        yield f"one list of {name}", filled(steps([]) + emit + "out: [", entry, "]}}"), 0
        text = filled(writers(1, "x") + emit + "out: [", entry, "]}}")
        yield f"one list of {name}, after another writer", text, 0
    yield "9,000 writers whose globs all overlap", writers(9000, "**/d{}/**/*.py"), 0
    yield "5,000 cycles", steps(f"id: s{n}, {GO}, needs: [s{n ^ 1}]" for n in range(10_000)), 1
    yield "one cycle of 10,000", chain(10_000).replace("[]", "[s9999]"), 1
    yield "one line of unknown needs", filled(step + "needs: [", "n{},", "]}"), 1
    yield "one line of repeated needs", filled(second + "needs: [", "s0,", "]}"), 1
    yield "one line of unknown fields", filled(step, "k{},", "}"), 1
    yield "one line of repeated keys", filled(step, "k,", "}"), 1
    yield "one line of unknown `with` keys", filled(step + "with: {", "k{}: 1,", "}}"), 1
    wrong_steps = HEAD + "  steps: [" + "a," * 9_999
    yield "one line of wrong steps", filled(wrong_steps + "{needs: [", "[],", "]}]"), 1
    yield "one list against a team's schema", filled(steps([]) + emit + "tags: [", "b,", "]}}"), 1
    version = step + 'with: {goVersion: "'
    yield "one text of stray braces", filled(version, "}}", '"}}'), 1
    yield "one text of unknown variables", filled(version, "${{variables.v{}}}", '"}}'), 1
    yield "one text of half URLs", filled(version + "@", "//a:", '"}}'), 0
    yield "one text of open placeholders", filled(version, "${{ ", '"}}'), 1
    yield "one text of spaces", filled(version + "${variables.", " ", '"}}'), 0
    yield "one duration of digits", filled(chain(1) + "  execution: {timeout: ", "1", "x}"), 1
    yield "a broken file of half URLs", filled(HEAD + '  steps: "', "//a:"), 1
    yield "a broken file of comments", filled(HEAD + "\t[", "#\n\n"), 1
    yield "a broken file of spaces", filled(HEAD + "  steps: [{a: b:c,", " "), 1
    yield "a broken file of anchors", filled(HEAD + "  steps: [", "&a "), 1
    yield "unused variables", filled(chain(1) + "  variables: {", "v{},", "}"), 1
    yield "ignore comments", filled(chain(1), "# waveplan: ignore[x{}]\n"), 1
    yield "secret keys in a broken file", filled(HEAD + "  steps: [", "creds: a, ", '"'), 1


def schemas():
    """Each has a title, and a provider's `with` that fills the catalogue."""
    head = "providers:\n- name: emit\n  version: 1\n  capability: build\n  with: {properties: {"
    secret = "key: {x-secret: true}, "
    empty = f"{head}{secret}data: {{default: 1, anyOf: [{'{},' * 349_000}]}}}}}}"
    yield "empty subschemas", empty
    yield "defaults", filled(head + secret + "data: {},", "_{}: {default},", "}}")
    start = head + "data: {$ref: '#/allOf/0'}}, allOf: ["
    yield "nested subschemas", filled(start, "{if: " * 90 + "{ }" + "}" * 90 + ",", "]}")


def cases():
    for title, text, status in manifests():
        other = "check --format json" if status else "compile"
        yield Case(title, {"w.yaml": text}, {"check": status, other: status})
    for title, text in schemas():
        files = {"w.yaml": with_data("x"), "providers.yaml": text}
        yield Case(f"a catalogue of {title}", files, {"check": 0, "compile": 0})
    yield Case("an endless input", {"-": ""}, {"check": 1})  # Standard input is /dev/zero.
    for attempts, status in ((149_997, 0), (149_998, 2), (10**9, 2)):
        text = steps([f"id: a, {GO}, attempts: {attempts}"])
        yield Case(f"{attempts:,} attempts", {"w.yaml": text}, {"simulate --fail a": status})
    yield from project_cases()


def cap():
    resource.setrlimit(resource.RLIMIT_AS, (1024 * MIB,) * 2)
    resource.setrlimit(resource.RLIMIT_CPU, (10, 10))
    resource.setrlimit(resource.RLIMIT_FSIZE, (1024 * MIB,) * 2)


def run(title, arguments, status, folder):
    """Runs one command, prints its row, and returns whether it passes."""
    command = [sys.executable, "-m", "waveplan", *arguments, "--providers", "providers.yaml"]
    with tempfile.TemporaryFile() as errors, open("/dev/zero", "rb") as endless:
        streams = {"stdin": endless, "stdout": subprocess.DEVNULL, "stderr": errors}
        process = subprocess.Popen(command, cwd=folder, preexec_fn=cap, **streams)
        _, result, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(result)
        errors.seek(0)
        sound = process.returncode == status and b"Traceback" not in errors.read()
    seconds, mib = usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024
    is_quick, is_small = seconds <= MAX_SECONDS * SLACK, mib <= MAX_MIB
    mark = " FAIL" if not is_quick else " slow" if seconds > MAX_SECONDS else ""
    cost = f"{seconds:.1f}{mark} | {mib:.0f}{'' if is_small else ' FAIL'}"
    outcome = f"{process.returncode}{'' if sound else ' FAIL'}"
    print(f"| {title} | `{' '.join(arguments[:-1])}` | {outcome} | {cost} |", flush=True)
    return sound and is_quick and is_small


def run_case(case):
    """Yields whether each of the case's commands passes."""
    with tempfile.TemporaryDirectory() as scratch:
        for name, text in ({"providers.yaml": CATALOGUE} | case.files).items():
            Path(scratch, name).parent.mkdir(parents=True, exist_ok=True)
            Path(scratch, name).write_text(text)
        for command, status in case.statuses.items():
            yield run(case.title, [*command.split(), next(iter(case.files))], status, scratch)


if __name__ == "__main__":
    print("| input | command | exit status | CPU s | MiB |\n|---|---|--:|--:|--:|")
    wanted = (case for case in cases() if all(word in case.title for word in sys.argv[1:]))
    results = [passes for case in wanted for passes in run_case(case)]
    sys.exit(not all(results))
