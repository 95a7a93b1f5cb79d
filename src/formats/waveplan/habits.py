"""What to write in `waveplan/v1` in place of other CI systems' syntax."""

from ...pipeline.habits import rewrites
from ...pipeline.habits.advice import COMMON_ADVICE, EVERYWHERE, WHEN, Advice
from ...syntax.yaml.nodes import Mapping, Scalar, Sequence

_EXACT_VALUES = (
    "`when` tests exact values of the branch, a parameter, or a need's status or output, "
    f"as in {WHEN}; {EVERYWHERE}"
)

# By the habit's example. A habit with no entry is valid in this format.
ADVICE = COMMON_ADVICE | {
    "if: github.ref == 'refs/heads/main'": Advice(
        _EXACT_VALUES, ("when",), rewrites.to_when(rewrites.compared_branches)
    ),
    'rules: [{if: $CI_COMMIT_BRANCH == "main"}]': Advice(
        _EXACT_VALUES, ("when",), rewrites.to_when(rewrites.ruled_branches)
    ),
    "when: manual": Advice(
        "write `manual: true` for a step that runs only when it is named or needed; "
        "to wait for a person's approval, let it need a step with `ask`"
    ),
    "when: on_failure": Advice(
        "a step runs if its needs succeeded; for other results, name them, as in "
        "`when: {steps.build.status: [failed]}`"
    ),
    "timeout-minutes: 10": Advice(
        "write the step's `timeout` with a unit, as in `timeout: 10m`",
        ("timeout",),
        rewrites.to_timeout,
    ),
    "continue-on-error: true": Advice(
        "write `optional: true` for a step whose failure blocks nothing",
        ("optional",),
        rewrites.to_optional,
    ),
    "name: Push image": Advice(
        "write `description`", ("description",), rewrites.renamed(Scalar, safe=True)
    ),
    "uses: actions/setup-go@v5": Advice(
        "GitHub's actions cannot run here: write the command in `run`; no checkout is needed"
    ),
    "script: make": Advice(
        "write `run`: text is a script, with a command on each line after `run: |`, "
        "and a list is one program with its arguments",
        ("run", "call", "uses"),
        rewrites.to_run,
    ),
    "before_script: [make tools]": Advice(
        "put these commands in `run`, or in a step of their own that `needs` puts in order"
    ),
    "args: {binaryName: api}": Advice(
        "a program's arguments go in `run`, and those of `call` or `uses` in `with`", ("with",)
    ),
    "environment: production": Advice(
        "there are no environments: declare one of `spec.parameters`, and pass it in `env`"
    ),
    "variables: {MODE: fast}": Advice(
        "write the step's environment in `env`, as in `env: {MODE: fast}`",
        ("env",),
        rewrites.renamed(Mapping),
    ),
    "env: [MODE=fast]": Advice("`env` is a mapping, as in `env: {MODE: fast}`"),
    "working-directory: web": Advice(
        "write `dir`, a folder inside the workspace", ("dir",), rewrites.renamed(Scalar, safe=True)
    ),
    "strategy: {matrix: {app: [api, web]}}": Advice(
        "write one list, as in `each: [api, web]`, and read its item as `${{ each }}`",
        ("each",),
        rewrites.to_each,
    ),
    "services: [postgres]": Advice(
        "start the server in a step of its own with `service: true`, and name that in `needs`"
    ),
    "runs-on: ubuntu-latest": Advice(
        "a step runs on the machine of `waveplan run`; for a container, start it in `run`"
    ),
    "shell: zsh": Advice(
        "`shell` is `sh` or `bash`, and only for a script; start any other shell as in "
        "`run: [zsh, -ec, SCRIPT]`"
    ),
    "inputs: [src]": Advice(
        "list the files that the step reads in `reads`", ("reads",), rewrites.renamed(Sequence)
    ),
    "outputs: [dist]": Advice(
        "list the files that the step writes in `writes`; its one text output is what it "
        "writes to the file `$WAVEPLAN_OUTPUT`",
        ("writes",),
        rewrites.renamed(Sequence),
    ),
    "cache: {paths: [dist]}": Advice(
        "write `cache: true`; the files that the step writes are kept"
    ),
    "input: ${{ steps.build.output }}": Advice(
        "all steps share the workspace: name the step in `needs`, and its files in `reads`",
        ("reads",),
    ),
    "env: {app: api}": Advice(
        "each step has its own `env`, which may read `spec.variables`", ("variables",)
    ),
    "inputs: {stage: {default: staging}}": Advice(
        "declare what is given for each run in `parameters`", ("parameters",)
    ),
    "source: {path: .}": Advice(
        "the workspace is the manifest's folder, and nothing is cloned; a step may have `dir`"
    ),
    "environments: {production: {}}": Advice(
        "there are no environments or policies; to gate a step, test a parameter in `when`"
    ),
    "needs.build.result": Advice(
        "test a need's result in `when`, as in `when: {steps.build.status: [failed]}`"
    ),
    "inputs.app": Advice(
        "write `${{ parameters.NAME }}`, for one of `spec.parameters`", ("parameters",)
    ),
    "matrix.app": Advice("write `${{ each }}`, in a step that lists its items in `each`"),
    "github.sha": Advice(
        "declare it in `spec.parameters`, read `${{ parameters.NAME }}`, and run with `--set`"
    ),
}
