"""The cases of `make limits` for `waveplan/v1`, GitHub workflows and the runner."""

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


def includes(depth, width):
    """Each manifest includes the next `width` times."""
    return {
        f"w{level}.yaml": manifest(
            *(f"id: s{n}, workflow: w{level + 1}.yaml" for n in range(width))
        )
        for level in range(depth)
    } | {f"w{depth}.yaml": manifest("id: a, run: [x]")}


def each(size):
    """Each of `size` steps needs all of `size` others."""
    step = f"each: {items(size)}, run: [x, '${{{{ each }}}}']"
    return {"w.yaml": manifest(f"id: a, {step}", f"id: b, needs: [a], {step}")}


def cases():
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
    yield Case("includes that come to 4,096 steps", includes(4, 8), valid)
    yield Case("includes that come to 10^19 steps", includes(19, 10), refused)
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
