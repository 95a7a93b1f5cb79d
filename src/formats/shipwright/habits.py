"""What to write in Shipwright in place of other CI systems' syntax."""

from ...pipeline.habits import rewrites
from ...pipeline.habits.advice import COMMON_ADVICE, EVERYWHERE, WHEN, Advice
from ...syntax.yaml.nodes import Mapping

_BRANCHES_ALONE = f"the only condition is a list of exact branch names, as in {WHEN}; {EVERYWHERE}"

# By the habit's example. A habit with no entry is valid in this format.
ADVICE = COMMON_ADVICE | {
    "if: github.ref == 'refs/heads/main'": Advice(
        _BRANCHES_ALONE, ("when",), rewrites.to_when(rewrites.compared_branches)
    ),
    'rules: [{if: $CI_COMMIT_BRANCH == "main"}]': Advice(
        _BRANCHES_ALONE, ("when",), rewrites.to_when(rewrites.ruled_branches)
    ),
    "when: manual": Advice(
        "the engine cannot hold a step for a person or a time: move the step to a workflow "
        "of its own, and start that when it is due"
    ),
    "when: on_failure": Advice(
        "the engine cannot choose a step by another's result: after a failure all later "
        "steps run, or with `spec.execution.failFast` none"
    ),
    "timeout-minutes: 10": Advice(
        "the engine cannot limit one step alone: `spec.execution.timeout`, such as `10m`, "
        "limits every step, so it must suit the slowest"
    ),
    "continue-on-error: true": Advice(
        "the engine cannot excuse a step: any failure fails the run, and "
        "`spec.execution.failFast` only says whether later steps start"
    ),
    "name: Push image": Advice(
        "a step has no title beside its `id`: make this a comment, or remove it",
        rewrite=rewrites.removed,
    ),
    "uses: actions/setup-go@v5": Advice(
        "the engine cannot run GitHub's actions; `waveplan providers` lists what it can, "
        "and `spec.source` does the checkout",
        ("capability",),
    ),
    "script: make": Advice(
        "the engine runs no commands, only the providers of `waveplan providers`; "
        "with `apiVersion: waveplan/v1`, a step has `run`, and `waveplan run` runs it",
        ("uses", "capability"),
    ),
    "before_script: [make tools]": Advice(
        "the engine runs no commands, only providers; a `waveplan/v1` workflow does"
    ),
    "args: {binaryName: api}": Advice(
        "a provider's settings go in `with`", ("with",), rewrites.renamed(Mapping)
    ),
    "environment: production": Advice(
        "the engine ties no step to an environment; a `deploy` step names one in `with`"
    ),
    "variables: {MODE: fast}": Advice(
        "the engine cannot set a step's environment: a provider takes its settings in "
        "`with`, which may read `spec.variables` and `spec.secrets`"
    ),
    "working-directory: web": Advice(
        "the engine has no folder for one step: `spec.source.path` is that of all steps, "
        "and some providers take a path in `with`"
    ),
    "strategy: {matrix: {app: [api, web]}}": Advice(
        "the engine has no matrix: write a step for each case; an anchor can share the rest"
    ),
    "services: [postgres]": Advice(
        "a step cannot choose a machine, an image or services: its provider does that"
    ),
    "runs-on: ubuntu-latest": Advice(
        "a step cannot choose a machine, an image or services: its provider does that"
    ),
    "shell: zsh": Advice("the engine runs no commands, so it has no shell to choose"),
    "inputs: [src]": Advice(
        "a step works on the source, or on one step's output, as in "
        "`input: ${{ steps.build.output }}`; its settings go in `with`",
        ("input", "with"),
    ),
    "outputs: [dist]": Advice(
        "a step has one output, set by its provider and read as `${{ steps.ID.output }}`"
    ),
    "cache: {paths: [dist]}": Advice("a workflow cannot set what the engine caches"),
    "env: {app: api}": Advice(
        "the engine sets no environment; `variables` holds text that `with` reads as "
        "`${{ variables.NAME }}`, and passwords go in `secrets`",
        ("variables",),
        rewrites.renamed(Mapping),
    ),
    "inputs: {stage: {default: staging}}": Advice(
        "a run takes no values: write them in `variables`", ("variables",)
    ),
    "needs.build.result": Advice("the engine cannot read a step's result"),
    "inputs.app": Advice("a run takes no values: write `${{ variables.NAME }}`", ("variables",)),
    "matrix.app": Advice("the engine has no matrix: write a step for each case"),
    "github.sha": Advice("the engine tells a step nothing of the commit, the event or the machine"),
}
