"""Syntax that people bring from other CI systems. docs/habits.md is made from this table.

The first row that applies wins. Each format has advice for the rows that are mistakes in it.
"""

import re
from collections.abc import Callable
from itertools import chain
from typing import Literal, NamedTuple, TypeAlias

from ...manifest.placeholders import NAME
from ...syntax.yaml.nodes import Mapping, Sequence, text_of
from . import rewrites
from .rewrites import Use

Level: TypeAlias = Literal["step", "spec", "top"]

GITHUB = "GitHub Actions"
GITLAB = "GitLab CI"
COMPOSE = "Compose"
AZURE = "Azure Pipelines"
TASK = "Task"
SHIPWRIGHT = "Shipwright"

_STEP_FIELDS = {"id", "capability", "uses", "needs", "input", "with", "when", "attempts"}


class Habit(NamedTuple):
    """A key from another CI system, or that system's syntax for the value of one of our keys."""

    example: str  # also identifies the row in tables of advice
    systems: tuple[str, ...]
    synonyms: str = ""  # other keys for the same thing, with spaces between them
    applies: Callable[[Use], bool] = lambda use: True
    is_form: bool = False  # true if the key is valid and only its value is foreign
    may_hold_password: bool = False

    @property
    def keys(self) -> list[str]:
        return [self.example.partition(":")[0], *self.synonyms.split()]


def _beside(key: str) -> Callable[[Use], bool]:
    return lambda use: key in use.parent.entries


def _without(key: str) -> Callable[[Use], bool]:
    return lambda use: key not in use.parent.entries


def _text_like(pattern: str) -> Callable[[Use], bool]:
    return lambda use: re.fullmatch(pattern, text_of(use.value) or "") is not None


def _is_list(use: Use) -> bool:
    return isinstance(use.value, Sequence)


def _is_mapping(use: Use) -> bool:
    return isinstance(use.value, Mapping)


def _lists_jobs(use: Use) -> bool:
    items = use.value.items if isinstance(use.value, Sequence) else []
    return any(isinstance(item, Mapping) and "job" in item.entries for item in items)


def _maps_ids_to_steps(use: Use) -> bool:
    """Whether the keys are steps' ids, and not the fields of a step that has lost its dash."""
    entries = use.value.entries if isinstance(use.value, Mapping) else {}
    are_mappings = all(isinstance(value, Mapping) for _, value in entries.values())
    return are_mappings and not entries.keys() <= _STEP_FIELDS


_IN_A_STEP = (
    Habit("only: [main]", (GITLAB,), "branches"),
    Habit("except: [main]", (GITLAB,), "branches-ignore"),
    Habit("if: github.ref == 'refs/heads/main'", (GITHUB, AZURE), "condition"),
    Habit('rules: [{if: $CI_COMMIT_BRANCH == "main"}]', (GITLAB,)),
    Habit("when: manual", (GITLAB,), applies=_text_like("manual|delayed"), is_form=True),
    Habit(
        "when: on_failure",
        (GITLAB,),
        applies=_text_like("on_failure|on_success|always"),
        is_form=True,
    ),
    Habit("when: never", (GITLAB,), applies=_text_like("never"), is_form=True),
    Habit(
        "depends_on: [build]",
        (COMPOSE, AZURE, TASK, GITLAB),
        "dependsOn depends-on deps dependencies requires after",
    ),
    Habit("needs: [{job: build}]", (GITLAB,), applies=_lists_jobs, is_form=True),
    Habit("stage: deploy", (GITLAB,)),
    Habit("retry: 2", (GITLAB, AZURE), "retries retryCountOnTaskFailure"),
    Habit("restart: on-failure", (COMPOSE,)),
    Habit("timeout-minutes: 10", (GITHUB, AZURE, GITLAB), "timeoutInMinutes timeout"),
    Habit(
        "continue-on-error: true",
        (GITHUB, GITLAB, AZURE, TASK),
        "allow_failure continueOnError ignore_error optional",
    ),
    Habit("name: image", (GITHUB,), applies=_without("id")),
    Habit("name: Push image", (GITHUB, AZURE, TASK), "displayName desc", applies=_beside("id")),
    Habit("uses: go@1", (GITHUB,), applies=_text_like(rewrites.PROVIDER_AT_VERSION), is_form=True),
    Habit(
        "uses: actions/setup-go@v5",
        (GITHUB,),
        applies=_text_like(r"[\w.-]+/[\w./-]+@\S+|\./\S+|docker://\S+"),
        is_form=True,
    ),
    Habit(
        "script: make",
        (GITLAB, GITHUB, COMPOSE, TASK),
        "run command cmd cmds commands",
        may_hold_password=True,
    ),
    Habit("before_script: [make tools]", (GITLAB,), "after_script", may_hold_password=True),
    Habit("args: {binaryName: api}", (), "params parameters", may_hold_password=True),
    Habit(
        "environment: production",
        (GITHUB, GITLAB),
        applies=_text_like(r"[^=]+"),
        may_hold_password=True,
    ),
    Habit(
        "variables: {MODE: fast}",
        (GITHUB, GITLAB, COMPOSE),
        "env environment",
        may_hold_password=True,
    ),
    Habit("env: [MODE=fast]", (COMPOSE,), applies=_is_list, is_form=True),
    Habit(
        "working-directory: web", (GITHUB, COMPOSE, AZURE), "working_dir workingDirectory cwd dir"
    ),
    Habit("strategy: {matrix: {app: [api, web]}}", (GITHUB, GITLAB), "matrix parallel each"),
    Habit("services: [postgres]", (GITHUB, GITLAB), may_hold_password=True),
    Habit(
        "runs-on: ubuntu-latest",
        (GITHUB, GITLAB, COMPOSE, AZURE),
        "image container pool tags",
        may_hold_password=True,
    ),
    Habit("shell: zsh", (GITHUB,), is_form=True),
    Habit("extends: .base", (GITLAB, COMPOSE)),
    Habit("steps: [{run: make}]", (GITHUB,)),
    Habit("inputs: [src]", (TASK,), "sources reads"),
    Habit("outputs: [dist]", (TASK, GITHUB, GITLAB), "generates artifacts writes"),
    Habit("cache: {paths: [dist]}", (GITLAB,), applies=_is_mapping, is_form=True),
    Habit("input: ${{ steps.build.output }}", (SHIPWRIGHT,)),
)

_IN_SPEC = (
    Habit(
        "steps: {build: STEP}", (GITHUB, GITLAB, COMPOSE), applies=_maps_ids_to_steps, is_form=True
    ),
    Habit("jobs: {build: STEP}", (GITHUB, TASK), "tasks"),
    Habit("vars: {app: api}", (TASK,), may_hold_password=True),
    Habit("env: {app: api}", (GITHUB, TASK), may_hold_password=True),
    Habit(
        "inputs: {stage: {default: staging}}",
        (GITHUB, GITLAB),
        "parameters",
        may_hold_password=True,
    ),
    Habit("source: {path: .}", (SHIPWRIGHT,)),
    Habit("environments: {production: {}}", (SHIPWRIGHT,), "policies"),
)

_AT_THE_TOP = (
    Habit("name: release", (GITHUB, COMPOSE), applies=_without("metadata")),
    Habit("on: {push: {branches: [main]}}", (GITHUB, AZURE, GITLAB), "trigger workflow"),
    Habit("jobs: {test: STEP}", (GITHUB, TASK, COMPOSE), "tasks services", may_hold_password=True),
    Habit("stages: [build, deploy]", (GITLAB,)),
    Habit("env: {region: eu}", (GITHUB, TASK), "vars", may_hold_password=True),
    Habit("permissions: {contents: read}", (GITHUB,)),
    Habit(
        "include: [ci/base.yml]",
        (GITLAB, COMPOSE, GITHUB),
        "default defaults",
        may_hold_password=True,
    ),
)

HABITS: dict[Level, tuple[Habit, ...]] = {"step": _IN_A_STEP, "spec": _IN_SPEC, "top": _AT_THE_TOP}

# GitHub Actions expressions: an example, and a pattern whose group is the name to read.
PLACEHOLDER_HABITS = {
    "needs.build.outputs.bin": rf"(?:needs|steps|jobs)\.({NAME})\.outputs\.[\w-]+",
    "needs.build.result": rf"(?:needs|steps)\.({NAME})\.(?:result|outcome|conclusion)",
    "env.app": rf"env\.({NAME})",
    "inputs.app": rf"(?:github\.event\.)?inputs\.({NAME})",
    "matrix.app": rf"matrix\.({NAME})",
    "github.sha": r"(?:github|runner)\.([\w.-]+)",
}

# Harmless keys that have no row, or whose row also has a key that may hold a password.
_OTHER_KEYS = """
    branch tag event paths changes refs max fail-fast max-parallel interruptible title namespace
    image runs-on tags jobs tasks shell
"""
# Other systems' keys whose values are never passwords, so reports may show them.
HARMLESS_KEYS = frozenset(_OTHER_KEYS.split()).union(
    *(each.keys for each in chain(*HABITS.values()) if not (each.is_form or each.may_hold_password))
)
