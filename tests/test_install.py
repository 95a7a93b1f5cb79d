"""The package works away from the checkout: from a wheel, from git, and as pre-commit hooks."""

import json
import os
import shutil
import subprocess
import sys

import pytest

from support import EXAMPLES, RELEASE, ROOT, manifest, provider, step


def run(*command, check=True, **options):
    result = subprocess.run(list(map(str, command)), capture_output=True, text=True, **options)
    assert result.returncode == 0 or not check, result.stdout + result.stderr
    return result


def git(folder, *arguments, **options):
    identity = ("-c", "user.name=test", "-c", "user.email=test@example.invalid")
    return run("git", *identity, "-c", "commit.gpgsign=false", *arguments, cwd=folder, **options)


@pytest.fixture(autouse=True)
def bytecode_on_demand(monkeypatch):
    """Compiles only the installed modules that are imported, which saves much time."""
    monkeypatch.setenv("PIP_COMPILE", "false")
    monkeypatch.delenv("PYTHONDONTWRITEBYTECODE", raising=False)


@pytest.fixture(scope="module")
def clone(tmp_path_factory):
    """A repository of the working tree as it is now, committed or not."""
    folder = tmp_path_factory.mktemp("clone")
    for name in ("src", "schemas"):
        shutil.copytree(ROOT / name, folder / name, ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "README.md", "LICENSE", ".pre-commit-hooks.yaml"):
        shutil.copy(ROOT / name, folder)
    for arguments in (["init"], ["add", "."], ["commit", "-m", "all"]):
        git(folder, *arguments)
    return folder


@pytest.mark.parametrize("origin", ["wheel", "git"])
def test_installed_package(origin, clone, tmp_path):
    package = f"git+{clone.as_uri()}"
    if origin == "wheel":
        run(sys.executable, "-m", "build", "--outdir", tmp_path, clone)
        [package] = tmp_path.glob("*.whl")
    run(sys.executable, "-m", "venv", "--without-pip", tmp_path / "env")
    scripts = tmp_path / "env" / ("Scripts" if os.name == "nt" else "bin")
    run(sys.executable, "-m", "pip", "--python", tmp_path / "env", "install", package)
    run(scripts / "waveplan", "compile", EXAMPLES / "release.yaml", "-o", "plan.json", cwd=tmp_path)
    run(scripts / "waveplan", "verify", "plan.json", cwd=tmp_path)
    assert json.loads((tmp_path / "plan.json").read_text())["waves"][1] == ["unit", "vuln"]
    [installed] = tmp_path.glob("env/**/site-packages/waveplan")
    wanted = {p.relative_to(clone / "src") for p in (clone / "src").rglob("*") if p.is_file()}
    assert [name for name in wanted if not (installed / name).exists()] == []
    assert len(list(installed.glob("schemas/*.schema.json"))) == len(
        list((clone / "schemas").glob("*.json"))
    )
    assert "[lsp]" in run(scripts / "waveplan", "lsp", check=False).stderr


MANIFEST, PLAN = ".shipwright/workflow.yaml", ".shipwright/plan.json"
CATALOGUE = "providers:\n" + provider("own", "")
TEAM = {
    MANIFEST: manifest(step("a", "own")),
    "waveplan.toml": 'providers = ["own.yaml"]',
    "own.yaml": CATALOGUE,
}


@pytest.fixture(scope="module")
def hook_cache(tmp_path_factory):
    return tmp_path_factory.mktemp("cache")


@pytest.fixture
def commit(clone, hook_cache, tmp_path, monkeypatch):
    """Writes files, or deletes those that are None, and commits them through the real hooks."""
    monkeypatch.setenv("PRE_COMMIT_HOME", str(hook_cache))
    (tmp_path / ".shipwright").mkdir()
    git(tmp_path, "init")
    run(sys.executable, "-m", "pre_commit", "install", cwd=tmp_path)
    revision = git(clone, "rev-parse", "HEAD").stdout.strip()

    def commit(files, *hooks, stage=True, **options):
        hooks = [{"id": each, **options} for each in hooks]
        config = {"repos": [{"repo": str(clone), "rev": revision, "hooks": hooks}]}
        for name, text in (files | {".pre-commit-config.yaml": json.dumps(config)}).items():
            (tmp_path / name).unlink() if text is None else (tmp_path / name).write_text(text)
        if stage:
            git(tmp_path, "add", ".")
        return git(tmp_path, "commit", "--all", "--allow-empty", "-m", "change", check=False)

    return commit


def test_hooks_check_and_fix(commit, tmp_path):
    unrelated = {
        "compose.yaml": "services: {api: {image: api}}\n",
        "template.yaml": "{{- if .Values.on }}\nkind: {{ .Kind }}: [\n",
        "providers.yaml": (EXAMPLES / "web" / "providers.yaml").read_text(),
    }
    assert commit(unrelated, "waveplan", "waveplan-fix").returncode == 0
    assert {name: (tmp_path / name).read_text() for name in unrelated} == unrelated
    assert commit({MANIFEST: RELEASE}, "waveplan").returncode == 0
    broken = commit({MANIFEST: RELEASE.replace('"1.26"', "1.27")}, "waveplan")
    assert broken.returncode == 1
    assert "with-kind-mismatch" in broken.stderr
    assert commit({}, "waveplan-fix").returncode == 1
    assert (tmp_path / MANIFEST).read_text() == RELEASE.replace("1.26", "1.27")


def test_plan_hook_fails_until_the_plan_is_added(commit, tmp_path):
    assert "git add" in commit({MANIFEST: RELEASE}, "waveplan-plan").stderr
    assert commit({}, "waveplan-plan", stage=False).returncode == 1
    assert commit({}, "waveplan-plan").returncode == 0
    assert commit({MANIFEST: RELEASE.replace("1.26", "1.28")}, "waveplan-plan").returncode == 1
    assert '"1.28"' in (tmp_path / PLAN).read_text()
    assert commit({}, "waveplan-plan").returncode == 0
    assert commit({PLAN: None}, "waveplan-plan").returncode == 1


@pytest.mark.parametrize(
    ("change", "stage", "words"),
    [
        ({"own.yaml": CATALOGUE.replace("own", "other")}, True, '"own"'),
        ({"own.yaml": None}, True, "own.yaml: no such file"),
        ({"own.yaml": None}, False, "own.yaml: no such file"),
        ({"waveplan.toml": ""}, True, '"own"'),
        ({"waveplan.toml": None}, True, '"own"'),
    ],
)
def test_hook_fails_for_a_change_that_breaks_another_file(change, stage, words, commit):
    assert commit(TEAM, "waveplan").returncode == 0
    result = commit(change, "waveplan", stage=stage)
    assert result.returncode == 1
    assert words in result.stderr


@pytest.mark.parametrize("args", [[], ["--format", "concise"]])
def test_hook_takes_a_file_whose_name_is_like_an_option(args, commit):
    broken = manifest(step("a", more="needs: [x]"))
    assert "unknown-need" in commit({"-x.yaml": broken}, "waveplan", args=args).stderr
    assert commit({"-x.yaml": RELEASE}, "waveplan", args=args).returncode == 0
