"""Workspaces for tests of the cache: one with real processes, and one with functions for them."""

import json
import os
import stat
import subprocess
from contextlib import chdir

from click.testing import CliRunner

from waveplan.cli.group import waveplan
from waveplan.plan.effects.path_patterns import looks_like_glob
from waveplan.plan.keys import key_of
from waveplan.plan.model import Plan, PlanStep
from waveplan.runner.binding import Bindings
from waveplan.runner.cache import Cache, CacheOptions, Hit, Work
from waveplan.runner.masking import Secrets

from .runs import flow, task

FIRST = "it has not run here before"
NOT_OWN = "is not the step's own work, so a hit leaves it"


def step(name="build", reads=("src",), writes=("dist",), removes=(), **fields):
    def places(entries):
        return tuple(
            {"glob" if looks_like_glob(each) else "path": each} if isinstance(each, str) else each
            for each in entries
        )

    effects = {"reads": places(reads), "writes": places(writes), "removes": places(removes)}
    blank = PlanStep(name, 0, "", None, {}, (), (), None, "text", {}, effects, (), {}, False, 1)
    made = blank._replace(
        **{"command": {"script": name}, "cache": True, "declares_files": True, **fields}
    )
    return made._replace(key=key_of(made, {}, {}, {need: need for need in made.needs}))


class Workspace:
    def __init__(self, root):
        self.root = root
        root.mkdir(parents=True, exist_ok=True)

    def write(self, name, content="", mode=None):
        path = self.root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(content)
        if mode is not None:
            path.chmod(mode)

    def read(self, name):
        return (self.root / name).read_text()

    def shell(self, script):
        subprocess.run(["sh", "-ec", script], cwd=self.root, check=True)

    def ignore(self, *patterns):
        """Makes it a git repository that ignores these files."""
        self.shell("git init -q")
        self.write(".gitignore", "\n".join(patterns))

    def link(self, name, target):
        (self.root / name).parent.mkdir(parents=True, exist_ok=True)
        (self.root / name).symlink_to(target)


def cached(name, script, **fields):
    return task(name, script, cache=True, **fields)


class Project(Workspace):
    """Runs real steps through the command. `finished` and `stderr` are those of the last run."""

    def define(self, *steps, **spec):
        self.write("waveplan.yaml", flow(*steps, **spec))

    def script(self, script, **fields):
        self.define(cached("build", script, **fields))

    def command(self, *arguments):
        with chdir(self.root):
            return CliRunner().invoke(waveplan, list(map(str, arguments)), catch_exceptions=False)

    def run_all(self, *options):
        """Returns for each step `hit`, `failed` or the reason of the miss."""
        result = self.command("run", "--format=jsonl", *options)
        assert result.stdout, result.output
        events = map(json.loads, result.stdout.splitlines())
        self.finished = {each["step"]: each for each in events if each["type"] == "step-finished"}
        self.stderr = result.stderr
        return {
            name: "hit"
            if each.get("cached")
            else each.get("cacheMiss")
            if each["status"] == "succeeded"
            else each["status"]
            for name, each in self.finished.items()
        }

    def run(self, *options):
        return self.run_all(*options)["build"]

    @property
    def unstored(self):
        return self.finished["build"].get("notStored")


class Checkout(Workspace):
    """Drives the cache as a run does for steps that it does not observe."""

    def __init__(self, root, **options):
        super().__init__(root)
        self.options = options
        self.environ = {"PATH": os.environ["PATH"]}
        self.parameters = {}
        self.warnings = []
        self.unstored = None
        self.log = root / ".waveplan/log"
        self.log.parent.mkdir()

    def build(self):
        self.write("dist/out", self.read("src/in").upper())

    def cache(self, *steps, dry_run=False, **options):
        plan = Plan("site", "", None, {}, {}, (), steps)
        bindings, settings = (
            Bindings({}, self.parameters, {}),
            CacheOptions(**self.options | options),
        )
        return Cache(
            str(self.root),
            plan,
            bindings,
            self.environ,
            settings,
            warn=self.warnings.append,
            secrets=Secrets({}),
            dry_run=dry_run,
        )

    def run(self, one=None, action=None, output="", **options):
        """Returns `hit`, or the reason of the miss."""
        return self.run_all([(one or step(), action or self.build)], output, **options)[0]

    def run_all(self, jobs, output="", **options):
        verdicts = []
        with self.cache(*(each for each, _ in jobs), **options) as cache:
            for each, action in jobs:
                self.log.unlink(missing_ok=True)
                verdict = cache.begin(each)
                if isinstance(verdict, Hit):
                    self.output = verdict.output
                    if verdict.log:
                        with verdict.log as file:
                            self.log.write_bytes(file.read())
                else:
                    if verdict:
                        cache.will_not_observe(each, None)
                    action()
                    self.unstored = cache.end(each, Work(output, str(self.log)))
                verdicts.append(words(verdict))
        return verdicts

    def explain(self, *steps):
        with self.cache(*steps, dry_run=True) as cache:
            return [words(cache.begin(each)) for each in steps]


def words(verdict):
    return "hit" if isinstance(verdict, Hit) else verdict and verdict.reason


def parameter(name):
    return {"parts": ({"parameter": name},)}


def tree(root, skip=".waveplan"):
    """Returns the mode and content of everything in a folder."""
    files = {}
    for path in root.rglob("*"):
        name, mode = path.relative_to(root), path.lstat().st_mode
        if name.parts[0] != skip:
            content = path.readlink() if path.is_symlink() else None
            files[str(name)] = mode, path.read_bytes() if stat.S_ISREG(mode) else content
    return files
