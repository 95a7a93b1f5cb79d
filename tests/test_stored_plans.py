"""`compile -o`, `compile --check` and `verify`."""

import json

import pytest

import waveplan
from support import RELEASE, manifest, plan_of, step

PLAN = plan_of(RELEASE).to_json()
DIGEST = "the digest does not match"


@pytest.mark.parametrize(
    "content",
    [
        PLAN,
        PLAN.replace("\n", "\r\n"),
        PLAN.encode("utf-8-sig"),
        PLAN.encode("utf-16"),
        json.dumps(json.loads(PLAN), sort_keys=True, indent=4),
    ],
    ids=["as written", "crlf", "mark", "utf-16", "reformatted"],
)
def test_round_trip(content, cli, write):
    assert cli("verify", write("plan.json", content)).exit_code == 0
    assert waveplan.load_plan("plan.json") == plan_of(RELEASE)
    assert waveplan.load_plan("plan.json").steps == plan_of(RELEASE).steps


def test_any_text_survives_a_round_trip():
    name = 'a\nNaN\n\x00\x1b\x9b\u2028\u202e, "🚀'
    plan = plan_of(
        manifest(
            step(
                json.dumps(name, ensure_ascii=False)
                .replace("\x9b", "\\x9b")
                .replace("\u2028", "\\L")
            )
        )
    )
    assert json.loads(plan.to_json())["waves"] == [[name]]
    assert plan.to_json().replace("\n", "").isprintable()
    assert waveplan.parse_plan(plan.to_json()) == plan


@pytest.mark.parametrize(
    ("old", "new", "lines"),
    [
        ('{"value": 80}', '{"value": 0}', ['step "unit" has a key', DIGEST]),
        (
            plan_of(RELEASE).step("unit").key,
            "sha256:" + "0" * 64,
            ['step "unit" has a key', DIGEST],
        ),
        ('"wave": 2', '"wave": 1', ['step "publish" is in the wrong wave', DIGEST]),
        ('"attempts": 2', '"attempts": 9', [DIGEST]),
        ('"name": "release"', '"name": "other"', [DIGEST]),
        ('"attempts": 2', '"attempts": "2"', ["/steps/1/attempts", DIGEST]),
    ],
)
def test_edit_is_a_mismatch(old, new, lines, cli):
    result = cli("verify", "-", stdin=PLAN.replace(old, new))
    assert result.exit_code == 1
    assert all(words in line for words, line in zip(lines, result.stdout.splitlines(), strict=True))


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (PLAN[:900], "cut off"),
        (PLAN.replace('"formatVersion": 1', '"formatVersion": 2'), "upgrade waveplan"),
        (PLAN.replace('"name"', '"name": "x", "name"'), "a key twice"),
        (PLAN.replace("1800", "NaN"), "out of range"),
        (RELEASE, "not a plan"),
        ("", "not a plan"),
        ('{"a":' * 100_000, "nested too deeply"),
    ],
    ids=lambda value: value[:20],
)
def test_what_is_no_plan_is_refused(content, words, cli):
    result = cli("verify", "-", stdin=content)
    assert (result.exit_code, result.stdout) == (2, "")
    assert words in result.stderr


def test_check_says_whether_the_plan_is_current(cli, write, tmp_path):
    arguments = ("compile", write("w.yaml", RELEASE), "-o", "plan.json")
    assert cli(*arguments, "--check").exit_code == 1
    assert not (tmp_path / "plan.json").exists()
    assert (cli(*arguments).stdout, cli(*arguments, "--check").exit_code) == ("", 0)
    write("w.yaml", RELEASE.replace("80", "90"))
    stale = cli(*arguments, "--check")
    assert stale.exit_code == 1
    assert "with.coverage: 80 -> 90" in stale.stdout
    assert (tmp_path / "plan.json").read_text() == PLAN


def test_failed_compile_leaves_the_old_plan(cli, write, tmp_path):
    result = cli("compile", write("w.yaml", "a: ["), "-o", write("plan.json", PLAN))
    assert (result.exit_code, (tmp_path / "plan.json").read_text()) == (1, PLAN)


def test_plan_does_not_replace_its_manifest(cli, write, tmp_path):
    assert cli("compile", write("w.yaml", RELEASE), "-o", "./w.yaml").exit_code == 2
    assert (tmp_path / "w.yaml").read_text() == RELEASE


def test_step_and_branch(cli):
    def compile_with(*arguments):
        return cli("compile", "-", *arguments, stdin=RELEASE)

    assert json.loads(compile_with("--step", "unit").stdout)["waves"] == [["build"], ["unit"]]
    plan = json.loads(compile_with("--branch", "next").stdout)
    assert (plan["branch"], [each["skipped"] for each in plan["steps"]]) == ("next", [0, 0, 0, 1])
    unknown = compile_with("--step", "unti")
    assert unknown.exit_code == 2
    assert 'did you mean "unit"?' in unknown.stderr
