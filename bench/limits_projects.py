"""The cases of `make limits` for `waveplan/v1`, GitHub workflows and the runner."""

import json
from typing import NamedTuple

WORKFLOW = ".github/workflows/w0.yml"
JOB = "runs-on: x, steps: [{run: x}]"


class Case(NamedTuple):
    title: str
    files: dict[str, str]  # The commands are given the first.
    statuses: dict[str, int]  # the exit status of each command


def manifest(*steps):
    head = "apiVersion: waveplan/v1\nkind: Workflow\nmetadata: {name: x}\nspec:\n  steps:\n"
    return head + "".join(f"  - {{{step}}}\n" for step in steps)


def workflow(*jobs, on="push"):
    return f"on: {on}\njobs:\n" + "".join(f"  j{n}: {{{job}}}\n" for n, job in enumerate(jobs))


def items(size):
    return f"[{', '.join(f'v{n}' for n in range(size))}]"


def condition(expression):
    return {WORKFLOW: workflow(f'{JOB}, if: "{expression}"')}


def matrices(jobs, axes, values):
    """Each job needs the one before it."""
    matrix = ", ".join(f"a{n}: {items(values)}" for n in range(axes))
    job = f"{JOB}, strategy: {{matrix: {{{matrix}}}}}"
    return {WORKFLOW: workflow(job, *(f"{job}, needs: j{n}" for n in range(jobs - 1)))}


def calls(depth, width):
    """Each workflow calls the next `width` times."""
    paths = [f".github/workflows/w{n}.yml" for n in range(depth + 1)]
    jobs = [[f"uses: ./{path}"] * width for path in paths[1:]] + [[JOB]]
    return {
        path: workflow(*own, on="[push, workflow_call]")
        for path, own in zip(paths, jobs, strict=True)
    }


def includes(depth, width, chained=True):
    """Each manifest includes the next `width` times. Unless chained, they share their steps."""
    needs = [f"s{n - 1}" if n and chained else "" for n in range(width)]
    return {
        f"w{level}.yaml": manifest(
            *(f"id: s{n}, needs: [{needs[n]}], workflow: w{level + 1}.yaml" for n in range(width))
        )
        for level in range(depth)
    } | {f"w{depth}.yaml": manifest("id: a, run: [x]")}


def each(size):
    """Each of `size` steps needs all of `size` others."""
    step = f"each: {items(size)}, run: [x, '${{{{ each }}}}']"
    return {"w.yaml": manifest(f"id: a, {step}", f"id: b, needs: [a], {step}")}


def gates(script, needs=2, copies=1):
    """Each gate is the script, with the result of each need in `$R0`, `$R1` and so on."""
    names = ", ".join(f"j{n}" for n in range(needs))
    env = ", ".join(f"R{n}: '${{{{ needs.j{n}.result }}}}'" for n in range(needs))
    scripts = (json.dumps(f"COPY={n}\n{script}") for n in range(copies))
    gate = f"runs-on: x, needs: [{names}], if: always(), env: {{{env}}}"
    jobs = (f"{gate}, steps: [{{run: {each}}}]" for each in scripts)
    return {WORKFLOW: workflow(*[JOB] * needs, *jobs)}


def gate_cases():
    valid = {"check": 0, "compile": 0, "simulate": 0}
    test = '[ "$R0" = success ] && [ "$R1" = success ] || exit 1\n'
    one_by_one = "".join(f'[ "$R{n}" = success ] || exit 1\n' for n in range(500))
    yield Case("a gate that tests 500 needs", gates(one_by_one, 500), valid)
    yield Case("a gate of 1,900 commands", gates("echo a\n" * 1900 + test), valid)
    yield Case("a gate of 900,000 characters", gates("echo a\n" * 128_000 + test), valid)
    yield Case("a gate 2,000 deep", gates("{ " * 2000 + test + "}\n" * 2000), valid)
    yield Case("a gate whose text doubles", gates("A=x\n" + "A=$A$A\n" * 60 + test), valid)
    loops = "for a in 1 2 3 4 5 6 7 8 9; do\n" * 12 + "B=$a\n" + "done\n" * 12
    yield Case("a gate of nested loops", gates(loops + test), valid)
    states = "".join(f'A="$A$R{n}"; [ "$R{n}" = success ] || B=x$B{n}.$B\n' for n in range(20))
    states += '[ -z "$B" ]'
    yield Case("a gate whose states multiply", gates(states, 20), valid)
    yield Case("400 gates whose states multiply", gates(states, 20, 400), valid)


def edited(title, files, status=0):
    """Tabulates a workflow, and compares it with a copy whose first job has a condition."""
    old = files[WORKFLOW].replace("j0: {", "j0: {if: github.ref_name == 'old', ", 1)
    commands = {"simulate --table": status, "diff .github/workflows/old.yml": 1}
    return Case(title, files | {".github/workflows/old.yml": old}, commands)


def behaviour_cases():
    def on_branches(size):
        jobs = (f"{JOB}, needs: j{n}, if: github.ref_name != 'b{n}'" for n in range(size))
        return {WORKFLOW: workflow(JOB, *jobs)}

    flags = ", ".join(f"f{n}: {{type: boolean}}" for n in range(25))
    flagged = (f"{JOB}, needs: j0, if: inputs.f{n}" for n in range(25))
    on = f"{{workflow_dispatch: {{inputs: {{{flags}}}}}}}"
    yield edited("behaviour in 2^25 cases", {WORKFLOW: workflow(JOB, *flagged, on=on)})
    yield edited("behaviour on 100 branches", on_branches(100))
    yield edited("behaviour on 2,000 branches", on_branches(2000))
    yield edited(
        "behaviour of 9,000 jobs", {WORKFLOW: workflow(JOB, *[f"{JOB}, needs: j0"] * 9000)}
    )
    yield edited("behaviour of 100 matrices", matrices(100, 4, 2))
    choices = " && ".join(f"(vars.a{n} == 'x' || vars.b{n} == 'y')" for n in range(450))
    unknown = workflow(JOB, f'{JOB}, needs: j0, if: "{choices}"')
    yield edited("behaviour with 900 unknown values", {WORKFLOW: unknown})


def project_cases():
    yield from gate_cases()
    yield from behaviour_cases()
    valid, refused = {"check": 0, "compile": 0, "simulate": 0}, {"check": 1}
    ref = "github.ref_name == 'a'"
    yield Case("an expression 45 deep", condition("(" * 45 + ref + ")" * 45), valid)
    yield Case("an expression 10,000 deep", condition("(" * 10_000 + ref + ")" * 10_000), refused)
    yield Case(
        "an expression of 20,000 negations", condition(f"always() && {'!' * 20_000}1"), refused
    )
    choices = " && ".join(f"(vars.a{n} == 'x' || vars.b{n} == 'y')" for n in range(450))
    yield Case("an expression of 450 choices", condition(choices), valid)
    doubled = "format('{0}{0}{0}{0}', " * 40 + "'x'" + ")" * 40
    yield Case("an expression whose text multiplies", condition(f"{doubled} == vars.a"), valid)
    yield Case("a matrix of 256 legs", matrices(1, 8, 2), valid)
    yield Case("a matrix of 10^30 legs", matrices(1, 30, 10), refused)
    yield Case("a chain of 1,000 matrices", matrices(1000, 8, 2), valid | {"simulate": 2})
    yield Case("calls that come to 4,096 jobs", calls(4, 8), valid)
    yield Case("calls that come to 10^9 jobs", calls(9, 10), refused)
    yield Case("includes that come to 1,296 steps", includes(4, 6), valid)
    yield Case("includes that come to 10^19 steps", includes(19, 10), refused)
    yield Case("includes that share one step 10^19 times", includes(19, 10, chained=False), valid)
    yield Case("`each` that comes to 490,000 needs", each(700), valid)
    yield Case("`each` that comes to 25,000,000 needs", each(5000), refused)
    for title, step in (
        ("a step that prints lines without end", "run: ['yes'], timeout: 2s"),
        ("a step that prints one line without end", "run: [cat, /dev/zero], timeout: 2s"),
        (
            "an `expand` of 100 MB",
            """run: 'yes | head -c 100000000 >"$WAVEPLAN_OUTPUT"', expand: true""",
        ),
    ):
        yield Case(title, {"w.yaml": manifest(f"id: a, {step}")}, {"check": 0, "run": 1})
