"""The fields of `waveplan/v1`. Stage 2 and the editor's schema both use them."""

from ...manifest.capabilities import ACCESSES
from ...manifest.fields import (
    ATTEMPTS,
    CALL,
    ENVIRONMENT_NAME,
    EXECUTION,
    ID,
    NEEDS,
    ON_OVERLAP,
    SECRETS,
    USES,
    VARIABLES,
    manifest_dialect,
    manifest_shape,
)
from ...manifest.placeholders import NAME, Syntax, placeholder_pattern
from ...syntax.shapes.declarations import (
    Anything,
    Boolean,
    Duration,
    Integer,
    ListOf,
    MapOf,
    Record,
    Shape,
    Text,
)
from . import API_VERSION

ACTIONS = ("run", "call", "uses", "ask", "workflow")  # a step has exactly one
COMMAND_FIELDS = ("run", "ready")  # each is a list or a script
SHELLS = ("sh", "bash")
ASK_KINDS = ("confirm", "select", "text", "json")
DEFAULT_MAX_GENERATIONS = 100

BODY = rf"(?:(variables|secrets|parameters)\.({NAME})|steps\.({NAME})\.output|each)"
SYNTAX = Syntax(
    placeholder_pattern(BODY),
    ("variables", "secrets", "parameters", "steps"),
    reserves_braces=False,
    advice='placeholders are read in a "run" list, "env", "dir", "with", "prompt", "workflow" and '
    "effects alone",
)
DIALECT = manifest_dialect(
    f'"apiVersion: {API_VERSION}"; "waveplan init --format waveplan" writes one'
)._replace(json_escapes=True, go_refusals=False)

_PATH = Text(
    "A path, a folder or a glob, from the workspace. A leading `!` takes files out.",
    allows_placeholders=True,
)

_ASK = Record(
    {
        "prompt": Text("The question.", "Ship it?", filled=True, allows_placeholders=True),
        "kind": Text(
            "What the answer is: yes or no (confirm, the default), one of `options` (select), "
            "any text, or JSON.",
            "confirm",
            choices=ASK_KINDS,
        ),
        "options": ListOf(Text("An answer.", filled=True), "What `select` offers.", filled=True),
        "schema": Anything("The JSON Schema that a `json` answer must fit.", "{type: object}"),
    },
    "A question for a person. The answer is the step's output.",
    '{prompt: "Ship it?"}',
    required=("prompt",),
    synonyms={"message": "prompt", "question": "prompt", "type": "kind", "choices": "options"},
)

STEP = Record(
    {
        "id": ID,
        "description": Text(
            "What it does, for `run --list`, `graph` and editors.", "Run the tests."
        ),
        "run": Anything(
            "A program and its arguments as a list, or a script for its `shell` as text.",
            "[make, test]",
        ),
        "shell": Text(
            "What runs its scripts, in place of the workflow's shell.", "bash", choices=SHELLS
        ),
        "call": CALL,
        "uses": USES._replace(description="A catalogue's provider that can be run."),
        "ask": _ASK,
        "workflow": Text(
            "Another manifest, by its path from this one. Its steps take this step's place.",
            "services/api/waveplan.yaml",
            filled=True,
            allows_placeholders=True,
        ),
        "with": MapOf(
            Anything(),
            "The function's keyword arguments, the provider's settings, or the workflow's "
            "parameters.",
        ),
        "needs": NEEDS,
        "when": MapOf(
            ListOf(Text("An exact value, not a pattern."), "Runs on any one of these.", "[main]"),
            "The step is skipped unless every key matches: `branch`, `parameters.NAME`, and "
            "`steps.ID.status` or `steps.ID.output` of a need.",
            "{branch: [main]}",
        ),
        "manual": Boolean("Whether it runs only when it is named, or needed by a step that runs."),
        "interactive": Boolean("Whether it gets the terminal and standard input to itself."),
        "service": Boolean("Whether it is a server, which runs for as long as its dependants do."),
        "ready": Anything(
            "A list or a script, like `run`, that succeeds once the service can be used.",
            "[pg_isready]",
        ),
        "each": ListOf(
            Text("An item, which `${{ each }}` stands for.", filled=True),
            "Makes one step, `id[item]`, for each item.",
            "[api, web]",
        ),
        "env": MapOf(
            Text("Text with placeholders, or one secret.", allows_placeholders=True),
            "The step's environment variables.",
            "{CI: 'true'}",
        ),
        "dir": Text(
            "Where it runs, inside the workspace.", "web", filled=True, allows_placeholders=True
        ),
        **{access: ListOf(_PATH, f"The files that it {access}.", "[src]") for access in ACCESSES},
        "onOverlap": ON_OVERLAP,
        "cache": Boolean("Whether to reuse its result while everything that it used is unchanged."),
        "observe": Boolean(
            "Whether the cache and --watch observe which files it uses. Default: true. Turn it "
            "off for a step that needs sudo, a debugger or LeakSanitizer."
        ),
        "passEnv": ListOf(
            Text("A variable's name.", "NODE_ENV", pattern=ENVIRONMENT_NAME),
            "Environment variables that a cached step inherits. Their values are in its key.",
            "[NODE_ENV]",
        ),
        "passThroughEnv": ListOf(
            Text("A variable's name.", "NPM_TOKEN", pattern=ENVIRONMENT_NAME),
            "Environment variables that a cached step inherits. Their values are not in its key.",
            "[NPM_TOKEN]",
        ),
        "attempts": ATTEMPTS,
        "retryDelay": Duration("The wait between attempts. Default: none.", "5s", signed=False),
        "timeout": Duration("The limit of each attempt, in place of the workflow's.", signed=False),
        "optional": Boolean("Whether its failure blocks nothing, and does not fail the run."),
        "expand": Boolean("Whether its output is a YAML or JSON list of further steps to run."),
        "priority": Integer("Among ready steps, the higher starts first. Default: 0."),
        "capability": Text("A label that scenarios can match.", "test", filled=True),
    },
    "One unit of work.",
    "{id: test, run: [make, test]}",
    required=("id",),
    named_by="id",
)

PASS_FIELDS = ("passEnv", "passThroughEnv")  # they list the variables that a cached step inherits

_OF_A_PROCESS = (
    *("env", "dir", "writes", "removes", "attempts", "retryDelay"),
    *("cache", "observe", *PASS_FIELDS, "shell", "interactive", "service", "ready"),
)
# For each action, the fields that cannot be combined with it.
INCOMPATIBLE_FIELDS = {
    "run": ("with",),
    "ask": (*_OF_A_PROCESS, "with"),
    "workflow": (
        *_OF_A_PROCESS,
        *("reads", "onOverlap", "timeout", "optional", "expand", "capability"),
    ),
}

_PARAMETER = Record(
    {
        "description": Text("What it is for.", allows_placeholders=True),
        "default": Text("Its value when a run gives none. Without this, it is required."),
        "options": ListOf(Text("A value."), "The only values that it takes.", filled=True),
    },
    "Text that each run is given, with `--set NAME=VALUE`.",
    "{default: staging}",
    synonyms=dict.fromkeys(["choices", "enum", "values"], "options"),
)

_EXECUTION_FIELDS: dict[str, Shape] = {
    "concurrency": Record(
        {"maxParallel": Integer("The most steps at once. Default: one a CPU.", "4", 1)},
        "How many steps run side by side.",
        "{maxParallel: 4}",
    ),
    "failFast": Boolean("Whether the first failure cancels the other steps. Default: false."),
    "shell": Text(
        "What runs scripts: sh (`sh -e`, the default) or bash (`bash -eo pipefail`).",
        "bash",
        choices=SHELLS,
    ),
    "maxGenerations": Integer(
        f"How deep steps may `expand` one another. Default: {DEFAULT_MAX_GENERATIONS}.", "10", 1
    ),
}

_SPEC = Record(
    {
        "variables": VARIABLES._replace(description="Fixed text, read as `${{ variables.NAME }}`."),
        "parameters": MapOf(
            _PARAMETER,
            "Text that is given for each run, read as `${{ parameters.NAME }}`.",
            "{stage: {default: staging}}",
        ),
        "secrets": SECRETS._replace(
            description="Secrets that `env` reads as `${{ secrets.NAME }}`."
        ),
        "steps": ListOf(STEP, "The work. `needs` and effects set its order.", f"[{STEP.example}]"),
        "execution": EXECUTION._replace(fields={**EXECUTION.fields, **_EXECUTION_FIELDS}),
    },
    "What the workflow does.",
)

WORKFLOW = manifest_shape(API_VERSION, _SPEC, "A workflow that `waveplan run` runs.")
