"""Recognises gates: jobs that only check the results of their needs. No script is ever run."""

import re
from collections.abc import Iterator, Sequence
from itertools import takewhile
from typing import Literal, TypeAlias

from ....syntax.yaml.nodes import Mapping, Node, descend, scalars_in, text_of, to_data
from ..expressions.parser import ExpressionError
from ..expressions.templates import parse_condition
from ..expressions.values import Scalar, to_text
from ..job_rules import Gate, GateStep
from ..model import Job, JobStep, entries_of

_EXPRESSION = r"\$\{\{(?:[^'}]++|'[^']*+'|\}(?!\}))*+\}\}"
_ALL_NEEDS = r"(?i)\$\{\{\s*tojson\(\s*needs\s*\)\s*\}\}"
_ALL_RESULTS = r"(?i)\$\{\{\s*tojson\(\s*needs\.\*\.result\s*\)\s*\}\}"
# A script that fails if jq finds any result other than `success`.
_ANY_UNSUCCESSFUL = (
    r"""if \[\[ -n "?\$\(echo "\$(\w+)" \| jq '\.\[\] ?\| ?select ?\(\. != "success"\)'\)"? \]\]"""
    r"; then exit 1;? fi"
    r"""|jq (?:-e|--exit-status) 'all\(\. == "success"\)' <<< ?"\$(\w+)\""""
)
# These two match a script line in which each expression has been replaced by `\0`.
_ECHO = (
    r"""echo(?:\s(?:[^'"`;&|<>(\\]|'[^']*'|"(?:[^"`$\\]|\\.|\$(?!\())*+")*+)?"""
    r"""(?:>&2|>>\s*"?\$\{?GITHUB_STEP_SUMMARY\}?"?)?|#.*|"""
)
_COMMAND = r"exit(?: +(?:[0-9]{1,3}|\0))?|true|false|\0"
_RESULTS = (  # in lower case
    r"needs(?:\.[\w*-]+|\[[^\[\]]*\])\W{1,2}result"
    r"|tojson\(\s*needs(?:\.[\w*-]+)?\s*\)|failure\(\)"
)
# A line that fails the script. An indented line does not match, as it may be inside an `if`.
_FAILS = r"(?m)^(?:(?:\S.*[;&] *)?exit [1-9]\d*$|false$|(?:core\.)?setFailed\(|throw )"
_MAY_FAIL = r"exit\W{1,2}[1-9]|--exit-status|jq -\w*e|setFailed"
_PREPARATION = r"(?i)actions/checkout@|step-security/harden-runner@"
_GATE_NAME = (
    r"(?i)pass|succe|green|status|gate|required|complete|done|result|conclusion|finish"
    r"|(?<![a-z])(?:ok|all|ci|checks?)(?![a-z])"
)

# What a step does if it checks no result. `exit` fails for another reason. A `reaction` runs only
# for some results, such as a notification. A `doubt` is a reaction that may reject a skipped need.
_Role: TypeAlias = Literal["harmless", "work", "exit", "reaction", "doubt"]


def read_gate(job: Job, workflow: Mapping, needs: Sequence[str]) -> Gate | None:
    """Reads the steps that may fail because of a need's result. Returns None for an ordinary job.

    Any other step, such as a checkout, is taken to succeed.
    """
    if not needs or not job.steps:
        return None
    is_sound = not job.unknown and not any(step.unknown for step in job.steps)
    has_product = bool(job.outputs) or "environment" in job.node.entries
    plain = [_plain_step(job, workflow, step) for step in job.steps]
    if is_sound and not has_product and all(plain):
        steps = tuple(step for step in plain if step and step.arguments)
        texts = [step.condition + "".join(step.arguments) for step in steps]
        reads = any(s.form != "commands" for s in steps) or "needs" in "".join(texts)
        return Gate(steps, True, reads, True, True)
    roles = list(_roles(job, workflow, needs, plain))
    checks = [role for role in roles if isinstance(role, GateStep)]
    if not checks:
        return None
    last = max(index for index, role in enumerate(roles) if isinstance(role, GateStep))
    is_named = has_gate_name(job)
    does_work = has_product or "work" in roles[last:] or (not is_named and "work" in roles)
    only_checks = (is_sound and "doubt" not in roles) and (
        any(check.form == "alls-green" for check in checks)
        or not (does_work or (not is_named and "reaction" in roles))
    )
    if only_checks:  # Such a job may also fail for other reasons, such as a draft pull request.
        checks += [s for s, role in zip(plain, roles, strict=True) if s and role == "exit"]
    is_read = all(
        check.form != "unread" and all("unknown" not in each.targets for each in check.decisions)
        for check in checks
    )
    can_fail = is_read or any(re.search(_MAY_FAIL, _script(step)) for step in job.steps)
    runs_anyway = parse_condition(text_of(job.condition) or "").has_status_function
    affects_result = runs_anyway or (only_checks and is_read)
    return Gate(tuple(checks), only_checks, True, can_fail, affects_result)


def _roles(
    job: Job, workflow: Mapping, needs: Sequence[str], plain: Sequence[GateStep | None]
) -> Iterator[GateStep | _Role]:
    """Yields each step as a check of the results, or else what it does instead."""
    carriers = _RESULTS  # matches whatever may carry a result into a step
    job_reacts = re.search(_RESULTS, _texts(job.condition).lower())
    for step, form in zip(job.steps, plain, strict=True):
        condition, given = _condition(job, step), _given(job, step)
        is_given = re.search(carriers, given.lower())
        reacts = re.search(carriers, condition.lower())
        is_guarded = reacts or job_reacts
        if _continues(step) == "true" or (form and not form.arguments):
            yield "harmless"
        elif form:
            yield form if is_given or is_guarded else "exit"
        elif is_given or (is_guarded and re.search(_FAILS, _script(step))):
            yield _script_step(job, workflow, step, needs) or "harmless"
        elif reacts:
            yield "doubt" if re.search(r"skipped|!= *'success'", condition) else "reaction"
        else:
            yield "harmless" if re.match(_PREPARATION, text_of(step.uses) or "") else "work"
        if is_given or reacts:
            carriers = "" if "GITHUB_ENV" in given else carriers and rf"{_RESULTS}|\bsteps\."


def has_gate_name(job: Job) -> bool:
    return bool(re.search(_GATE_NAME, f"{job.id} {text_of(job.node.get('name')) or ''}"))


def names_cancelled(job: Job) -> bool:
    """Whether a job's conditions or scripts test for the result `cancelled`."""
    texts = _texts(job.condition, *(step.condition for step in job.steps))
    lines = (texts + "".join(map(_script, job.steps))).splitlines()
    return any("cancelled" in re.split(r"\becho |#", line)[0] for line in lines)


def _script_step(
    job: Job, workflow: Mapping, step: JobStep, needs: Sequence[str]
) -> GateStep | None:
    """Evaluates a step's shell script. Returns None if it cannot fail."""
    condition = _condition(job, step)
    unread = GateStep("unread", condition, ())
    is_readable = not step.unknown and _continues(step) == "false"
    if step.run is None or not is_readable or not _runs_bash(job, workflow, step):
        return unread
    from .shell_decisions import decide_script  # Imported here because few checks need a parser.

    owners = [step.node] if _writes_env(job, step) else [workflow, job.node, step.node]
    env = tuple(tuple(_env(owner).items()) for owner in owners)
    match decide_script(step.run.text, env, tuple(needs), workflow.source):
        case "succeeded":
            return None
        case "failed":
            return GateStep("commands", condition, ("exit 1",))
        case tuple(decisions):
            return GateStep("script", condition, (), decisions)
    return unread


def _shell(job: Job, workflow: Mapping, step: JobStep) -> str | None:
    defaults = (descend(owner, ["defaults", "run"]) for owner in (job.node, workflow))
    shells = (each.get("shell") for each in (step.node, *defaults) if isinstance(each, Mapping))
    return text_of(next(filter(None, shells), None))


def _runs_bash(job: Job, workflow: Mapping, step: JobStep) -> bool:
    """Whether the script runs under `bash -e`. macOS has bash 3, in which `-e` differs."""
    runner = _texts(job.node.get("runs-on"))
    runner += _texts(job.node.get("strategy")) if "matrix" in runner else ""
    default = "sh" if "container" in job.node.entries else "bash"
    is_bash = (_shell(job, workflow, step) or default) == "bash"
    return is_bash and not re.search(r"(?i)windows|\bwin|macos", runner)


def _env(owner: Mapping) -> dict[str, str]:
    values = {name: to_data(node) for name, (_, node) in entries_of(owner, "env").items()}
    return {name: to_text(v) if isinstance(v, Scalar) else "" for name, v in values.items()}


def _writes_env(job: Job, step: JobStep) -> bool:
    """Whether a step before this one may change the job's variables."""
    earlier = takewhile(lambda other: other is not step, job.steps)
    return any("GITHUB_ENV" in _script(other) for other in earlier)


def _condition(job: Job, step: JobStep) -> str:
    """Returns a step's `if`, with the expression in place of each variable that holds results."""
    condition = text_of(step.condition) or ""
    if "env." not in condition or _writes_env(job, step):
        return condition
    env = _env(job.node) | _env(step.node)

    def expression(match: re.Match[str]) -> str:
        value = env.get(match[1], "")
        is_result = re.fullmatch(_EXPRESSION, value) and re.search(_RESULTS, value.lower())
        return f"format('{{0}}', {value[3:-2].strip()})" if is_result else match[0]

    inlined = re.sub(r"'[^']*'|(?<![\w.-])env\.([\w-]+)", expression, condition)
    try:
        parse_condition(inlined)
    except ExpressionError:  # It has grown past one of GitHub's limits.
        return condition
    return inlined


def _given(job: Job, step: JobStep) -> str:
    """Returns the text that a step receives. An action is taken to ignore the job's variables."""
    given = _texts(step.run, step.node.get("with"), step.node.get("env"))
    return given + _texts(job.node.get("env")) if step.run or "env." in given else given


def _script(step: JobStep) -> str:
    """Returns a step's `run`, or the `script` that it gives an action such as github-script."""
    given = step.node.get("with")
    return _texts(step.run, given.get("script") if isinstance(given, Mapping) else None)


def _texts(*fields: Node | None) -> str:
    return "".join(f"{scalar.text}\n" for each in fields if each for scalar in scalars_in(each))


def _continues(step: JobStep) -> str:
    return (text_of(step.node.get("continue-on-error")) or "false").lower()


def _plain_step(job: Job, workflow: Mapping, step: JobStep) -> GateStep | None:
    """Reads a step that needs no shell parser. It has no arguments if it only prints text."""
    condition = _condition(job, step)
    if _continues(step) != "false":
        return None
    is_alls_green = _texts(step.uses).lower().startswith("re-actors/alls-green@")
    if is_alls_green and isinstance(given := step.node.get("with"), Mapping):
        jobs, skips, failures = (
            text_of(given.get(name)) or "" for name in ("jobs", "allowed-skips", "allowed-failures")
        )
        is_whole = re.fullmatch(_ALL_NEEDS, jobs.strip())
        return GateStep("alls-green", condition, (skips, failures)) if is_whole else None
    if step.run is None:
        return None
    if (commands := _commands(step.run.text)) is not None:
        is_shell = not commands or _shell(job, workflow, step) in (None, "bash", "sh")
        return GateStep("commands", condition, commands) if is_shell else None
    accepted = _accepted_results(job, step, step.run.text)
    return GateStep("results", condition, accepted) if accepted else None


def _commands(script: str) -> tuple[str, ...] | None:
    """Returns a script's commands other than `echo`.

    Returns None unless each of them is `exit`, `true`, `false` or an expression over `needs`.
    """
    expressions = iter(re.findall(_EXPRESSION, script))
    commands = []
    for line in map(str.strip, re.sub(_EXPRESSION, "\0", script).splitlines()):
        inside = [next(expressions, "") for _ in range(line.count("\0"))]
        if re.fullmatch(_COMMAND, line) and all("needs" in each.lower() for each in inside):
            if line == "\0" and "outputs" in inside[0]:  # An output could hold any command.
                return None
            commands.append(line.replace("\0", "".join(inside)))
        elif not re.fullmatch(_ECHO, line):
            return None
    return tuple(commands)


def _accepted_results(job: Job, step: JobStep, script: str) -> tuple[str, ...] | None:
    """Returns the results that a script over `toJSON(needs)` accepts, or None if unclear."""
    if "success" not in script:
        return None
    script = "\n".join(
        line for line in script.splitlines() if not re.fullmatch(_ECHO, line.strip())
    )
    if "jq" in script and (match := re.fullmatch(_ANY_UNSUCCESSFUL, " ".join(script.split()))):
        value = (_env(job.node) | _env(step.node)).get(match[1] or match[2], "")
        return ("success",) if re.fullmatch(_ALL_RESULTS, value) else None
    given = script + _texts(step.node.get("env"), job.node.get("env"))
    if "result" not in script or not re.search(_ALL_NEEDS, given):
        return None
    named = re.findall(
        r"""(?:([!=]=)\s*)?\\?["'](success|skipped|failure|cancelled)\\?["']""", script
    )
    results = {result for _, result in named}
    operators = {operator for operator, _ in named}
    demands_all = re.search(r"\b(?:all|every)\(", script) if "!=" not in operators else True
    can_fail = re.search(rf'(?m){_MAY_FAIL}|^\s*"?\$\(jq', script)
    # A script that makes an exception for one need is too complex to summarise.
    ids = "|".join(re.escape(need.text) for need in job.needs)
    has_exception = re.search(
        rf"""["'](?:{ids})["']|\.(?:{ids})\.|\bdel\(|\.key\s*[!=|]|\.outputs""", script
    )
    if len(operators) > 1 or not demands_all or not can_fail or has_exception:
        return None
    if results == {"success", "skipped"}:
        return "success", "skipped"
    return ("success",) if results == {"success"} else None
