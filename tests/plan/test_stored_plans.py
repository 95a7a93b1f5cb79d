"""`compile -o`, `compile --check` and `verify`."""

import json
import os
import subprocess

import pytest

import waveplan
from support import COMMAND, RELEASE, manifest, plan_of, process, provider, runs, step
from waveplan.plan.keys import digest_of

PLAN = plan_of(RELEASE).to_json()
DIGEST = "the digest does not match"
posix = pytest.mark.skipif(os.name != "posix", reason="needs /dev/fd, or a named pipe")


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
        (PLAN.replace('"formatVersion": 1', '"formatVersion": 3'), "upgrade waveplan"),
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


@pytest.mark.parametrize(
    "content",
    [
        *("", "\r\n", PLAN[:1], PLAN[:30], PLAN[:900], PLAN.encode("utf-16")[:41]),
        PLAN.replace('"formatVersion": 1', '"note": "mine"'),
        "// generated\n" + PLAN.replace('"name"', '"metadata"'),
        json.dumps(json.loads(PLAN), sort_keys=True),
        f"<<<<<<< HEAD\n{PLAN}||||||| base\n=======\n{PLAN}>>>>>>> next\n",
        f"<<<<<<< HEAD\n=======\n{PLAN}>>>>>>> next\n",
    ],
    ids=range(11),
)
def test_output_replaces_what_is_or_was_a_plan(content, cli, write, tmp_path):
    assert cli("compile", "-", "-o", write("plan.json", content), stdin=RELEASE).exit_code == 0
    assert (tmp_path / "plan.json").read_text() == PLAN


@pytest.mark.parametrize("link", [os.rename, os.link, os.symlink])
@pytest.mark.parametrize(
    "content",
    [
        RELEASE + '# "digest": "sha256:", "formatVersion": 1\n',
        '{"metadata": {"labels": {"digest": "a", "formatVersion": "1"}}, "kind": "Workflow"}',
        '{"formatVersion": 1, "name": "a pass"}',
        '{"mediaType": "image", "digest": "sha256:00"}',
        "providers:\n" + provider("own", ""),
        f"# Notes\n{PLAN}",
        'fail-on = "error"',
        "{}",
        b"\xff\xd8\xff",
    ],
    ids=range(9),
)
def test_output_refuses_any_other_file(content, link, cli, write, tmp_path):
    link(write("mine", content), "plan.json")
    before = (tmp_path / "plan.json").read_bytes()
    result = cli("compile", "-", "-o", "plan.json", stdin=RELEASE)
    assert result.exit_code == 2
    assert "plan.json: this is not a plan" in result.stderr
    assert (tmp_path / "plan.json").read_bytes() == before


@pytest.mark.parametrize(
    "output", ["gone/", "gone/.", "gone/../mine", "mine/", "link", ".", "", "waveplan.toml"]
)
def test_output_that_names_no_plan_changes_nothing(output, cli, write, tmp_path):
    files = {write("mine", "mine"): "mine", write("waveplan.toml", ""): ""}
    os.symlink("gone/../mine", "link")
    assert cli("compile", "-", "-o", output, stdin=RELEASE).exit_code == 2
    assert {path.name: path.read_text() for path in tmp_path.iterdir() if path.is_file()} == files


@posix
@pytest.mark.parametrize("output", ["/dev/stdout", "/dev/stderr", "/dev/fd/{}", "link"])
def test_output_to_an_open_file_appends(output, write, tmp_path):
    os.symlink("/dev/stdout", "link")
    with open(write("log", "before\n"), "ab") as log:
        command = [*COMMAND, "compile", write("w.yaml", RELEASE), "-o", output.format(log.fileno())]
        subprocess.run(command, stdout=log, stderr=log, pass_fds=[log.fileno()], check=True)
    assert (tmp_path / "log").read_text() == "before\n" + PLAN


@posix
@pytest.mark.parametrize("output", ["w.yaml", "/dev/stdin"])
def test_output_does_not_replace_standard_input(output, write, tmp_path):
    with open(write("w.yaml", RELEASE), "r+b") as stdin:
        assert process("compile", "-", "-o", output, stdin=stdin).returncode == 2
    assert (tmp_path / "w.yaml").read_text() == RELEASE


@posix
def test_output_to_a_named_pipe(cli, write):
    os.mkfifo("pipe")
    with open(os.open("pipe", os.O_RDONLY | os.O_NONBLOCK)) as pipe:
        assert cli("compile", "-", "-o", "pipe", stdin=RELEASE).exit_code == 0
        assert pipe.read() == PLAN


def test_step_and_branch(cli):
    def compile_with(*arguments):
        return cli("compile", "-", *arguments, stdin=RELEASE)

    assert json.loads(compile_with("--step", "unit").stdout)["waves"] == [["build"], ["unit"]]
    plan = json.loads(compile_with("--branch", "next").stdout)
    assert (plan["branch"], [each["skipped"] for each in plan["steps"]]) == ("next", [0, 0, 0, 1])
    unknown = compile_with("--step", "unti")
    assert unknown.exit_code == 2
    assert 'did you mean "unit"?' in unknown.stderr


def test_parameter_that_is_given_no_text_is_a_mismatch():
    data = runs.plan(runs.task("a")).to_dict()
    data["steps"][0]["given"] = {"p": {"value": {"items": []}, "options": ["x"]}}
    with pytest.raises(waveplan.PlanMismatchError, match='no text for the parameter "p"'):
        waveplan.parse_plan(json.dumps(data | {"digest": digest_of(data)}))
