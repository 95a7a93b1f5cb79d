"""The package works away from the checkout: from a wheel, from git, and as pre-commit hooks."""

import json
import os
import shutil
import subprocess
import sys

import pytest

from support import EXAMPLES, RELEASE, ROOT


def run(*command, check=True, **options):
    result = subprocess.run(list(map(str, command)), capture_output=True, text=True, **options)
    assert result.returncode == 0 or not check, result.stdout + result.stderr
    return result


def git(folder, *arguments, **options):
    identity = ("-c", "user.name=test", "-c", "user.email=test@example.invalid")
    return run("git", *identity, "-c", "commit.gpgsign=false", *arguments, cwd=folder, **options)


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
    run(sys.executable, "-m", "venv", tmp_path / "env")
    scripts = tmp_path / "env" / ("Scripts" if os.name == "nt" else "bin")
    run(scripts / "pip", "install", package)
    run(scripts / "waveplan", "compile", EXAMPLES / "release.yaml", "-o", "plan.json", cwd=tmp_path)
    run(scripts / "waveplan", "verify", "plan.json", cwd=tmp_path)
    assert json.loads((tmp_path / "plan.json").read_text())["waves"][1] == ["unit", "vuln"]
    [installed] = tmp_path.glob("env/**/site-packages/waveplan")
    wanted = {p.relative_to(clone / "src") for p in (clone / "src").rglob("*") if p.is_file()}
    assert [name for name in wanted if not (installed / name).exists()] == []
    assert len(list(installed.glob("schemas/*.schema.json"))) == 5
    assert "[lsp]" in run(scripts / "waveplan", "lsp", check=False).stderr


def test_hooks(clone, tmp_path, monkeypatch):
    monkeypatch.setenv("PRE_COMMIT_HOME", str(tmp_path / "cache"))
    project, manifest = tmp_path / "project", ".shipwright/workflow.yaml"
    (project / ".shipwright").mkdir(parents=True)
    git(project, "init")
    run(sys.executable, "-m", "pre_commit", "install", cwd=project)

    def commit(files, *hooks):
        revision = git(clone, "rev-parse", "HEAD").stdout.strip()
        repository = {
            "repo": str(clone),
            "rev": revision,
            "hooks": [{"id": each} for each in hooks],
        }
        for name, text in (
            files | {".pre-commit-config.yaml": json.dumps({"repos": [repository]})}
        ).items():
            (project / name).write_text(text)
        git(project, "add", ".")
        return git(project, "commit", "-m", "change", check=False)

    unrelated = {
        "compose.yaml": "services: {api: {image: api}}\n",
        "template.yaml": "{{- if .Values.on }}\nkind: {{ .Kind }}: [\n",
        "providers.yaml": (EXAMPLES / "web" / "providers.yaml").read_text(),
    }
    assert commit(unrelated, "waveplan", "waveplan-fix").returncode == 0
    assert {name: (project / name).read_text() for name in unrelated} == unrelated
    assert commit({manifest: RELEASE}, "waveplan").returncode == 0
    broken = commit({manifest: RELEASE.replace('"1.26"', "1.27")}, "waveplan")
    assert (broken.returncode, "with-kind-mismatch" in broken.stderr) == (1, True)
    assert commit({}, "waveplan-fix").returncode == 1
    assert (project / manifest).read_text() == RELEASE.replace("1.26", "1.27")
    commit({}, "waveplan-plan")
    assert commit({manifest: RELEASE.replace("1.26", "1.28")}, "waveplan-plan").returncode == 1
    assert '"1.28"' in (project / ".shipwright" / "plan.json").read_text()
    assert commit({}, "waveplan-plan").returncode == 0
