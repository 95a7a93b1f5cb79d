"""The fields of `shipwright.dev/v1`. Stage 2 and the editor's schema both use them."""

from ...manifest.fields import (
    ATTEMPTS,
    CAPABILITY,
    EXECUTION,
    ID,
    NEEDS,
    SECRETS,
    USES,
    VARIABLES,
    manifest_dialect,
    manifest_shape,
)
from ...syntax.shapes.declarations import Anything, Boolean, ListOf, MapOf, Record, Text
from . import API_VERSION

STEP = Record(
    {
        "id": ID,
        "capability": CAPABILITY,
        "uses": USES,
        "needs": NEEDS,
        "input": Text(
            "The directory or container to work on, as one step's output. Default: the source.",
            "${{ steps.build.output }}",
            allows_placeholders=True,
        ),
        "with": MapOf(Anything(), "The provider's settings. Text here may hold placeholders."),
        "when": MapOf(
            ListOf(Text("An exact name, not a pattern."), "Runs on any one of these.", "[main]"),
            "The step is skipped unless every key matches. The engine knows `branch` alone.",
            "{branch: [main]}",
        ),
        "attempts": ATTEMPTS,
    },
    "One unit of work.",
    '{id: unit, capability: test, uses: {provider: go-test, version: "1"}}',
    required=("id", "capability", "uses"),
    named_by="id",
)

_SOURCE = Record(
    {
        "path": Text("A folder. Ignored beside `repo`. Default: `.`", "."),
        "repo": Text("A git repository's URL, without a password. It requires `ref`."),
        "ref": Text("The branch or tag of `repo`.", "main"),
        "authSecretRef": Text("Refused beside `repo`, and ignored without it."),
    },
    "Where the code comes from: a folder, or a git repository.",
    "{path: .}",
    synonyms={"url": "repo", "branch": "ref"},
)

_ENVIRONMENT = Record(
    {
        "approvals": Record(
            {"required": ListOf(Text("A person or team."), "Who must approve.", "[platform-team]")},
            "Not enforced: newer engines refuse to run when it is given, older ones ignore it.",
        )
    },
    "A place to deploy to.",
)

_POLICIES = Record(
    {
        group: Record({flag: Boolean(description)}, f"Policies on {group}.")
        for group, flag, description in [
            ("secrets", "forbidPlaintext", "Secrets in text are refused whatever this says."),
            ("providers", "requireVersion", "Missing versions are refused whatever this says."),
            ("dependencies", "forbidCycles", "Cycles are refused whatever this says."),
            ("artifacts", "immutable", "Asks that published artifacts never change."),
        ]
    },
    "Not enforced: newer engines refuse to run when a flag is given, older ones ignore it.",
)

_SPEC = Record(
    {
        "source": _SOURCE,
        "variables": VARIABLES,
        "secrets": SECRETS,
        "steps": ListOf(STEP, "The work. `needs` sets its order.", f"[{STEP.example}]"),
        "execution": EXECUTION,
        "environments": MapOf(_ENVIRONMENT, "Environments, by name.", "{production: {}}"),
        "policies": _POLICIES,
    },
    "What the workflow does.",
)

WORKFLOW = manifest_shape(API_VERSION, _SPEC, "A workflow of the Shipwright CI engine.")

DIALECT = manifest_dialect(f'"apiVersion: {API_VERSION}"; "waveplan init" writes one')
