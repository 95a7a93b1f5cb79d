import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest

from support import EXAMPLES
from waveplan.diagnostics import ManifestError
from waveplan.execution.run_conditions import _included_parameter, _invalid_parameter
from waveplan.formats import format_of_engine, read_plan
from waveplan.formats.waveplan.includes import splicing
from waveplan.pipeline.planning.assembly import assemble
from waveplan.plan.selection import skipped_on
from waveplan.project.workspace import TreeLoader, Workspace
from waveplan.providers.catalogue import builtin_catalogue

TOP, API = "waveplan.yaml", "api/waveplan.yaml"
INCLUDE = f"{{id: api, workflow: {API}}}"
STAGE = "parameters: {stage: {options: [test, live]}}"
SHOW = "{id: show, run: [echo, '${{ parameters.stage }}']}"


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def manifest(path, *steps, head=""):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    lines = "".join(f"\n    - {step}" for step in steps) or " []"
    Path(path).write_text(
        f"apiVersion: waveplan/v1\nkind: Workflow\nmetadata: {{name: w}}\nspec:\n  {head}\n"
        f"  steps:{lines}\n"
    )


def planned(**options):
    plan = assemble(Workspace().compile(TOP, Path(TOP).read_bytes(), **options))
    assert read_plan(plan.to_json(), "plan") == plan
    return plan


def mistake():
    with pytest.raises(ManifestError) as caught:
        planned()
    [diagnostic] = caught.value.diagnostics
    return diagnostic


def reported(cli, *arguments):
    lines = cli("check", "--format", "concise", *arguments).stdout.splitlines()
    return [(line.partition(":")[0], line.partition("[")[2].partition("]")[0]) for line in lines]


def test_steps_take_the_place_of_the_step():
    manifest(
        TOP,
        "{id: first, run: x}",
        f"{{id: api, workflow: {API}, needs: [first], priority: 5, when: {{branch: [a, b]}}}}",
        "{id: last, run: x, needs: [api]}",
    )
    manifest(
        API,
        "{id: build, run: x, dir: src, when: {branch: [b, c]}, env: {T: '${{ secrets.t }}'}}",
        "{id: ship, call: 'a:b', needs: [build], with: {x: '${{ steps.build.output }}'}}",
        head="secrets: {t: {fromEnv: TOKEN}}\n  execution: {timeout: 1m}",
    )
    plan = planned()
    build, ship = plan.step("api/build"), plan.step("api/ship")
    assert plan.order == ("first", "api/build", "api/ship", "last")
    assert plan.groups == {"api": None}
    assert plan.secrets == {"api/t": {"fromEnv": "TOKEN"}}
    assert (build.parent, build.priority, build.timeout_seconds) == ("api", 5, 60)
    assert (build.dir, build.when) == ({"value": "api/src"}, {"branch": ("b",)})
    assert (ship.dir, ship.folder) == ({"value": "api"}, "api")
    assert (ship.needs, ship.reads) == (("first", "api/build"), ("api/build",))
    assert plan.step("last").needs == ("api/build", "api/ship")
    assert planned(steps=["api/build"]).order == ("first", "api/build")
    assert planned(steps=["api"]).order == ("first", "api/build", "api/ship")


def test_each_nests_with_workflows():
    manifest(TOP, "{id: s, each: [a, b], workflow: '${{ each }}/waveplan.yaml'}")
    manifest("a/waveplan.yaml", "{id: lib, workflow: ../lib/w.yaml}")
    manifest("b/waveplan.yaml", "{id: t, each: [x], run: x}")
    manifest("lib/w.yaml", "{id: make, run: x}")
    plan = planned()
    assert plan.order == ("s[a]/lib/make", "s[b]/t[x]")
    assert plan.groups == {
        "s": None,
        "s[a]": "s",
        "s[a]/lib": "s[a]",
        "s[b]": "s",
        "s[b]/t": "s[b]",
    }
    assert plan.steps[0].folder == "lib"


@pytest.mark.parametrize("folder", ["api", "a[1]", "!a"])
def test_effects_order_steps_across_files(folder):
    manifest(
        TOP,
        "{id: use, run: x, reads: ['*/out/a.txt']}",
        f"{{id: api, workflow: '{folder}/w.yaml'}}",
    )
    manifest(
        f"{folder}/w.yaml",
        "{id: make, run: x, writes: ['out/*.txt']}",
        "{id: other, run: x, writes: ['doc/*.md']}",
    )
    assert planned().step("use").reads_from == ("api/make",)


def test_an_exclusion_moves_with_its_folder():
    manifest(TOP, "{id: use, run: x, reads: [api/out/a.txt]}", INCLUDE)
    manifest(API, "{id: make, run: x, writes: ['.', '!out']}")
    assert planned().step("use").after == ()


@pytest.mark.parametrize("field", ["passEnv", "passThroughEnv"])
def test_a_cached_step_cannot_pass_the_secret_of_another_file(field):
    manifest(TOP, INCLUDE, head="secrets: {t: {fromEnv: TOKEN}}")
    manifest(API, f"{{id: a, run: x, cache: true, {field}: [TOKEN]}}")
    assert mistake().code == "invalid-cache"
    assert field in mistake().message


def test_an_included_step_keeps_its_cache_fields():
    manifest(TOP, INCLUDE)
    manifest(API, "{id: a, run: x, cache: true, observe: false, passThroughEnv: [A]}")
    step = planned().step("api/a")
    assert (step.observe, step.pass_through_env, step.declares_files) == (False, ("A",), False)


def test_an_overlap_across_files_is_reported_in_the_first():
    manifest(TOP, "{id: a, run: x, writes: [api/out], onOverlap: fail}", INCLUDE)
    manifest(API, "{id: b, run: x, writes: [out]}")
    assert (mistake().code, mistake().file) == ("overlap-forbidden", TOP)


@pytest.mark.parametrize(
    ("value", "key", "text"),
    [
        ("live", "parameters.api/stage", "live"),
        ("${{ parameters.p }}", "parameters.p", "li"),
        ("${{ parameters.p }}${{ steps.a.output }}", "parameters.api/stage", "live"),
    ],
)
def test_a_value_may_wait_for_the_run(value, key, text):
    step = f"{{id: api, workflow: {API}, needs: [a], with: {{stage: '{value}'}}}}"
    manifest(TOP, "{id: a, run: x}", step, head="parameters: {p: {}}")
    manifest(API, "{id: ship, run: x, when: {parameters.stage: [live]}}", head=STAGE)
    ship, known = planned().step("api/ship"), ({"p": "li"}, {"a": "ve"})
    assert ship.when == {key: ("live",)}
    assert _included_parameter(ship.given["api/stage"], *known) == text
    assert bool(_invalid_parameter(ship, *known)) == (text != "live")


@pytest.mark.parametrize(
    ("fields", "code"),
    [
        ("with: {}", "with-missing"),
        ("with: {stag: live}", "undefined-parameter"),
        ("with: {stage: prod}", "invalid-value"),
        ("with: {stage: [live]}", "wrong-type"),
        ("with: {stage: '${{ secrets.t }}'}", "invalid-value"),
        ("with: {stage: live}, attempts: 2", "invalid-value"),
        ("with: {stage: live}}\n    - {id: api/show, run: x", "duplicate-step-id"),
        (
            "with: {stage: live}}\n    - {id: b, needs: [api], run: [x, '${{ steps.api.output }}']",
            "group-output",
        ),
    ],
)
def test_a_mistake_in_the_step(fields, code):
    manifest(TOP, f"{{id: api, workflow: {API}, {fields}}}", head="secrets: {t: {fromEnv: T}}")
    manifest(API, SHOW, head=STAGE)
    assert (mistake().code, mistake().file) == (code, TOP)


@pytest.mark.parametrize(
    ("path", "reason"),
    [
        ("gone.yaml", "missing"),
        ("../a.yaml", "outside"),
        ("/a.yaml", "outside"),
        ("link/release.yaml", "outside"),
        (".", "unreadable"),
        ("release.yaml", "format"),
        ("empty.yaml", "empty"),
        ("${{ parameters.p }}", "pending"),
    ],
)
def test_a_file_that_cannot_be_included(path, reason):
    manifest(TOP, f"{{id: a, workflow: '{path}'}}", head="parameters: {p: {}}")
    manifest("empty.yaml")
    shutil.copy(EXAMPLES / "release.yaml", ".")
    os.symlink(EXAMPLES, "link")
    assert mistake().data["reason"] == reason


@pytest.mark.parametrize("order", [(TOP, API), (API, TOP)])
def test_a_cycle_of_files_is_reported_once(cli, order):
    manifest(TOP, INCLUDE)
    manifest(API, "{id: top, workflow: ../waveplan.yaml}")
    assert reported(cli, *order) == [(API, "cycle")]


def test_a_header_that_cannot_be_read_is_that_files_mistake(cli):
    manifest(TOP, "{id: a, workflow: w.yaml}")
    manifest("w.yaml", "{id: a, run: x}")
    Path("w.yaml").write_text(Path("w.yaml").read_text().replace(": ", ":\xa0", 1), "utf-8")
    assert [file for file, _ in reported(cli, TOP)] == ["w.yaml"]


def test_includes_that_multiply_are_refused():
    for level, name in enumerate([TOP, *(f"{n}.yaml" for n in range(1, 10))], 1):
        given = "with: {p: '${{ parameters.p }}${{ each }}'}"
        step = f"{{id: a, each: {list('abcdefghij')}, workflow: {level}.yaml, {given}}}"
        manifest(name, step, head="parameters: {p: {default: x}}")
    manifest("10.yaml", "{id: a, run: x}", head="parameters: {p: {}}")
    assert mistake().data["limit"] == "steps"


def test_values_that_multiply_are_refused():
    for level, name in enumerate([TOP, *(f"{n}.yaml" for n in range(1, 10))], 1):
        step = f"{{id: a, workflow: {level}.yaml, with: {{p: '{'${{parameters.p}}' * 40}'}}}}"
        manifest(name, step, head="parameters: {p: {default: x}}" if level > 1 else "")
    manifest(TOP, "{id: a, workflow: 1.yaml}")
    manifest("10.yaml", "{id: a, run: x}", head="parameters: {p: {}}")
    assert mistake().code == "limit-exceeded"


@pytest.mark.parametrize("paths", [(), (TOP,), (API, TOP)])
def test_a_mistake_is_reported_once_in_its_own_file(cli, paths):
    manifest(TOP, INCLUDE, f"{{id: again, workflow: {API}}}")
    manifest(API, "{id: a, run: x, needs: [gone], env: {PASSWORD: hunter2}}")
    assert reported(cli, *paths) == [(API, "unknown-need")]
    assert "hunter2" not in cli("check", *paths).stdout


def test_fixes_and_ignore_comments_cross_files(cli):
    manifest(TOP, INCLUDE)
    head = "variables: {spare: x}  # waveplan: ignore[unused-variable]"
    manifest(API, "{id: a, run: x}", "{id: b, run: x, needs: [a, a]}", head=head)
    assert reported(cli, TOP, "--fix") == []
    assert "needs: [a]" in Path(API).read_text()


def test_an_included_file_has_its_own_catalogue():
    manifest(TOP, INCLUDE)
    manifest(API, "{id: a, uses: {provider: p, version: '1'}}")
    Path("api/waveplan.toml").write_text('providers = ["p.yaml"]')
    Path("api/p.yaml").write_text("providers: [{name: p, version: '1', run: [own]}]")
    assert planned().step("api/a").command == {"run": ({"value": "own"},)}


def commit():
    subprocess.run(
        "git init -q && git add . && git -c user.name=a -c user.email=a@b commit -qm a",
        shell=True,
        check=True,
    )


def test_staging_an_included_file_checks_those_that_include_it(cli):
    manifest(TOP, INCLUDE)
    manifest(API, "{id: a, run: x}")
    commit()
    manifest(API, SHOW, head=STAGE)
    assert reported(cli, "--pre-commit", API) == [(TOP, "with-missing")]
    subprocess.run(["git", "rm", "-qf", API], check=True)
    assert reported(cli, "--pre-commit") == [(TOP, "invalid-workflow")]


def test_a_revision_has_its_own_includes(cli):
    manifest(TOP, INCLUDE)
    manifest(API, "{id: a, run: x}")
    commit()
    manifest(API, "{id: a, run: y}")
    changes = json.loads(cli("diff", "--base", "HEAD", "--format", "json").stdout)
    changed = {each["file"]: each["diff"]["changed"][0]["id"] for each in changes["workflows"]}
    assert changed == {TOP: "api/a", API: "a"}


def test_a_skipped_step_inside_does_not_skip_what_follows():
    manifest(TOP, INCLUDE, "{id: last, run: x, needs: [api]}")
    manifest(API, "{id: a, run: x, when: {branch: [main]}}", "{id: b, run: x}")
    assert skipped_on(planned(), "next", spreads=True) == {"api/a"}


def test_added_steps_have_the_folder_and_names_of_the_included_file():
    manifest(TOP, f"{{id: api, workflow: {API}, with: {{stage: live}}}}")
    manifest(API, "{id: find, run: x, expand: true}", head=STAGE)
    plan, grow = planned(), format_of_engine("waveplan").grow
    plan = grow(plan, plan.step("api/find"), f"[{SHOW}]", builtin_catalogue())
    assert plan.step("api/find/show").command["run"][1] == {"value": "live"}
    assert plan.step("api/find/show").dir == {"value": "api"}
    assert read_plan(plan.to_json(), "plan") == plan


def test_a_value_outside_the_options_gets_advice():
    manifest(TOP, f"{{id: api, workflow: {API}, with: {{stage: nowhere}}}}")
    manifest(API, SHOW, head=STAGE)
    assert mistake().help == "write one of these"


def test_the_monorepo_example_runs(cli):
    shutil.copytree(EXAMPLES / "monorepo", ".", dirs_exist_ok=True)
    cli("run", "--set", "version=2.0")
    assert cli("logs", "list").stdout == "api 2.0\n<h1>Shop 2.0</h1>\n"


def fetching(url, default="{}"):
    step = f"{{id: get, run: [curl, '{url}']}}"
    manifest(API, step, head=f"parameters: {{p: {default}}}")


@pytest.mark.parametrize(
    ("url", "value"),
    [
        ("https://bob:${{ parameters.p }}@host/x", "hunter2"),
        ("https://${{ parameters.p }}@host/x", "bob:hunter2"),
        ("https://host/x?token=${{ parameters.p }}", "${{ variables.v }}"),
        ("https://bob:my${{ parameters.p }}@host/x", "hunter2"),
    ],
)
def test_a_password_that_a_parameter_completes_is_refused_and_masked(cli, url, value):
    fetching(url)
    step = f"{{id: api, workflow: {API}, with: {{p: '{value}'}}}}"
    manifest(TOP, step, head="variables: {v: hunter2}" if "$" in value else "")
    assert (mistake().code, set(mistake().at.written)) == ("password-in-text", {"*"})
    assert "hunter2" not in cli("check", TOP).stdout


def test_a_password_that_a_default_completes_is_refused():
    fetching("https://bob:${{ parameters.p }}@host/x", "{default: hunter2}")
    manifest(TOP, INCLUDE)
    assert mistake().code == "password-in-text"


@pytest.mark.parametrize(
    ("value", "comment"),
    [("test", " # waveplan: ignore[password-in-text]"), ("${{ parameters.stage }}", "")],
)
def test_a_lifted_or_pending_password_passes(value, comment):
    fetching("https://bob:${{ parameters.p }}@host/x")
    manifest(TOP, f"{{id: api, workflow: {API}, with: {{p: '{value}'}}}}{comment}", head=STAGE)
    assert [step.id for step in planned().steps] == ["api/get"]


@pytest.mark.parametrize("holder", [INCLUDE, "{id: api, run: x, expand: true}"])
def test_a_need_of_an_inner_step_is_told_what_to_write(holder):
    manifest(API, "{id: build, run: x}")
    manifest(TOP, holder, "{id: ship, run: x, needs: [api/build]}")
    assert mistake().help == 'write "api", which waits for all its steps'


def test_an_included_file_is_checked_by_its_own_settings(cli):
    manifest(TOP, INCLUDE)
    manifest(API, "{id: build, run: make}", head="variables: {spare: x}")
    assert "unused-variable" in cli("compile", TOP).stderr
    Path("api/waveplan.toml").write_text('ignore = ["unused-variable"]')
    assert "unused-variable" not in cli("compile", TOP).stderr


LIB = "{id: lib, workflow: ../lib/waveplan.yaml, with: {stage: %s}}"
BUILD = "{id: build, run: x, needs: [lib]}"
WEB = "{id: web, workflow: web/waveplan.yaml%s}"


def diamond(*more, web="", stage="test"):
    manifest("lib/waveplan.yaml", SHOW, head=STAGE)
    manifest(API, LIB % "test", BUILD)
    manifest("web/waveplan.yaml", BUILD, LIB % stage)
    manifest(TOP, INCLUDE, WEB % web, *more)


def test_a_diamond_of_includes_runs_once():
    diamond("{id: z, run: x, needs: [web]}")
    plan = planned()
    assert plan.order == ("api/lib/show", "api/build", "web/build", "z")
    assert plan.step("web/build").needs == ("api/lib/show",)
    assert plan.step("z").needs == ("api/lib/show", "web/build")
    assert planned(steps=["web"]).order == ("api/lib/show", "web/build")


@pytest.mark.parametrize(
    ("other", "options"),
    [
        ("", {"stage": "live"}),
        ("", {"web": ", needs: [z]"}),
        ("", {"web": ", needs: [api]"}),
        ("", {"web": ", when: {branch: [main]}"}),
        ("", {"web": ", manual: true"}),
        (", needs: [web], when: {steps.web.status: [failed]}", {}),
    ],
)
def test_includes_that_differ_share_nothing(other, options):
    diamond(f"{{id: z, run: x{other}}}", **options)
    assert {"api/lib/show", "web/lib/show"} <= set(planned().order)


def test_layers_of_diamonds_stay_small():
    for level in range(18):
        below = f"workflow: {level + 1}.yaml"
        path = f"{level}.yaml" if level else TOP
        manifest(path, f"{{id: a, {below}}}", f"{{id: b, {below}}}", "{id: c, run: x, needs: [b]}")
    manifest("18.yaml", "{id: c, run: x}")
    assert len(planned().steps) == 19


def test_an_include_does_not_stand_for_its_manual_steps():
    manifest(API, "{id: a, run: x}", "{id: clean, run: x, manual: true}")
    manifest(TOP, f"{{id: api, workflow: {API}, manual: true}}", "{id: z, run: x, needs: [api]}")
    assert planned().step("z").needs == ("api/a",)
    assert planned().step("api/a").manual
    assert [(step.id, step.manual) for step in planned(steps=["api"]).steps] == [("api/a", False)]
    assert planned(steps=["api/clean"]).order == ("api/clean",)


def test_an_included_service_keeps_its_own_shell_and_parameters():
    service = "{id: db, run: x, service: true, ready: [up, '${{ parameters.stage }}']}"
    manifest(API, service, head=STAGE)
    include = f"{{id: api, workflow: {API}, with: {{stage: live}}}}"
    manifest(TOP, include, head="execution: {shell: bash}")
    [step] = planned(steps=["api"]).steps
    assert (step.shell, step.named, step.ready["run"][1]) == ("sh", False, {"value": "live"})
    assert planned(steps=["api/db"]).step("api/db").named


def test_a_limit_starts_no_search_for_a_typo(cli, monkeypatch):
    manifest(TOP, "{id: a, run: x}", f"{{id: api, needs: [a], workflow: {API}}}")
    manifest(API, "{id: b, run: x}")
    loads, load = [], TreeLoader.load
    monkeypatch.setattr(TreeLoader, "load", lambda *given: loads.append(given[1]) or load(*given))
    monkeypatch.setattr(splicing, "NEED_LIMIT", splicing.NEED_LIMIT._replace(maximum=0))
    assert reported(cli, TOP) == [(TOP, "limit-exceeded")]
    assert loads == [API]


def test_a_repeated_key_keeps_a_broken_value_out_of_the_included_file(cli):
    parameters = "parameters: {v: {}}"
    manifest("in.yaml", "{id: a, run: [echo, '${{ parameters.v }}']}", head=parameters)
    step = "{id: b, workflow: in.yaml, with: {v: '${{ parameters.v }}'}}"
    manifest(TOP, step, head=f"parameters: {{}}\n  {parameters}")
    assert reported(cli, TOP) == [(TOP, "duplicate-key")]
