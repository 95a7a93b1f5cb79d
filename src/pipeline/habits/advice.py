"""The advice for habits that is the same in every format. Each format adds its own."""

from typing import NamedTuple

from ...syntax.yaml.nodes import Mapping, Scalar
from . import rewrites


class Advice(NamedTuple):
    """What to write in place of a habit."""

    text: str  # backticks mark literal YAML
    # The sibling fields that the habit replaces. For a placeholder, the namespace of its fix.
    fields: tuple[str, ...] = ()
    rewrite: rewrites.Rewrite | None = None  # to the first of `fields`


WHEN = "`when: {branch: [main]}`"
EVERYWHERE = "with no condition, the step runs on every branch"
_USES = '`uses: {provider: go, version: "1"}`'
_STEP_LIST = "steps are a list under `spec.steps`, and each has its name in `id`"
_IN_CI = "the CI job that starts the run"

# By the habit's example.
COMMON_ADVICE = {
    "only: [main]": Advice(
        f"write {WHEN}, which takes exact branch names and no tag, event or pattern; " + EVERYWHERE,
        ("when",),
        rewrites.to_when(rewrites.listed_branches),
    ),
    "except: [main]": Advice(
        "a branch cannot be left out: list those that the step does run on, as in "
        f"`when: {{branch: [develop]}}`; {EVERYWHERE}",
        ("when",),
    ),
    "when: never": Advice("no field turns a step off: make the whole step a comment"),
    "depends_on: [build]": Advice(
        "list the steps that go first in `needs`, as in `needs: [build]`",
        ("needs",),
        rewrites.to_needs,
    ),
    "needs: [{job: build}]": Advice(
        "`needs` lists ids of this workflow's steps, as in `needs: [build]`",
        ("needs",),
        rewrites.to_needs,
    ),
    "stage: deploy": Advice(
        "there are no stages: list the steps of the stage before in `needs`, "
        "or this one will not wait for them",
        ("needs",),
    ),
    "retry: 2": Advice(
        "write `attempts`, which counts the first try too: 2 retries are `attempts: 3`",
        ("attempts",),
        rewrites.to_attempts,
    ),
    "restart: on-failure": Advice(
        "say how many tries a step gets in all, as in `attempts: 3`", ("attempts",)
    ),
    "name: image": Advice("a step's name is its `id`", ("id",), rewrites.renamed(Scalar)),
    "uses: go@1": Advice(
        f"name the provider and its version, as in {_USES}", ("uses",), rewrites.to_uses
    ),
    "extends: .base": Advice(
        "put an anchor such as `&base` on one step, and `<<: *base` in the others",
        ("uses", "capability", "run", "needs", "with", "when"),
    ),
    "steps: [{run: make}]": Advice(
        "a step has no steps inside: list each under `spec.steps`, in order by `needs`",
        ("uses", "capability", "run"),
    ),
    "steps: {build: STEP}": Advice(_STEP_LIST, ("steps",), rewrites.to_steps),
    "jobs: {build: STEP}": Advice(_STEP_LIST, ("steps",), rewrites.to_steps),
    "vars: {app: api}": Advice(
        "write `variables`", ("variables",), rewrites.renamed(Mapping, safe=True)
    ),
    "name: release": Advice(
        "the workflow's name is `metadata.name`", ("metadata",), rewrites.to_metadata
    ),
    "on: {push: {branches: [main]}}": Advice(
        f"a workflow has no triggers, which belong to {_IN_CI}; "
        f"to keep a step to some branches, give it {WHEN}"
    ),
    "jobs: {test: STEP}": Advice(_STEP_LIST, ("spec",)),
    "stages: [build, deploy]": Advice(
        "there are no stages: each step lists those that go before it in `needs`"
    ),
    "env: {region: eu}": Advice(
        "shared text goes in `spec.variables`, and passwords in `spec.secrets`"
    ),
    "permissions: {contents: read}": Advice(
        f"a workflow cannot limit its own rights: set them on {_IN_CI}"
    ),
    "include: [ci/base.yml]": Advice(
        "write it out in each step; an anchor and `<<` can share fields among steps"
    ),
    "needs.build.outputs.bin": Advice(
        "a step has one output, with no name: `${{ steps.ID.output }}`", ("steps",)
    ),
    "env.app": Advice(
        "a placeholder cannot read the environment: write `${{ variables.NAME }}` for "
        "text in `spec.variables`, or `${{ secrets.NAME }}` for a secret with `fromEnv`",
        ("variables",),
    ),
}
