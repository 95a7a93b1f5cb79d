"""Compares the CPU time of `waveplan run --jobs 2` with that of its peers, and of plain Python.

Usage: python bench/runner.py [ROUNDS [CASE...]], with `task` and `npm` on PATH, and doit beside
this Python.
"""

import json
import os
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

from measure import in_turns

BIN = Path(sys.executable).parent
WIDTH = 50  # steps in a layer
RUN = [str(BIN / "waveplan"), "run", "--jobs", "2"]
HEAD = "apiVersion: waveplan/v1\nkind: Workflow\nmetadata: {name: bench}\nspec:\n  steps:"
SCAN = """
import os
def scan(directory):
    for entry in os.scandir(directory):
        scan(entry.path) if entry.is_dir() else entry.stat()
scan("data")
"""
NODE_TOOLS = {"turbo": "~2.11", "typescript": "~5.9", "esbuild": "~0.25"}
NODE_SCRIPTS = {
    "build": "tsc",
    "check": "tsc --noEmit --strict",
    "bundle": "esbuild src/index.ts --bundle --outdir=bundle",
}
OFFLINE = {
    "TURBO_TELEMETRY_DISABLED": "1",
    "TURBO_NO_UPDATE_NOTIFIER": "1",
    "TURBO_DAEMON": "false",
    "npm_config_update_notifier": "false",
}
# By its path, since Task's own shell has a `true` that starts no process.
PROGRAM = "/usr/bin/true"


def needs(index):
    """Two steps of the layer before."""
    layer = index // WIDTH * WIDTH - WIDTH
    return [f"s{layer + (index + each) % WIDTH}" for each in (0, 1)] if layer >= 0 else []


def write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(content if isinstance(content, str) else json.dumps(content))


def write_manifest(folder, steps):
    write(folder / "waveplan.yaml", HEAD + "".join(f"\n    - {json.dumps(s)}" for s in steps))


def few_steps(folder):
    write(folder / "0", "text")
    steps = [
        {"id": f"s{n}", "needs": [f"s{n - 1}"] * (n > 1), "run": f"cat {n - 1} > {n}"}
        for n in (1, 2, 3)
    ]
    write_manifest(folder, [step | {"cache": True} for step in steps])
    return {"Python's imports": [sys.executable, "-c", "import click, sqlite3, hashlib, json"]}


def npm_workspace(folder):
    """Four packages with three scripts each. Every package but the first imports the one before."""
    npm = subprocess.check_output(["npm", "--version"], text=True).strip()
    root = {"name": "bench", "packageManager": f"npm@{npm}", "workspaces": ["packages/*"]}
    write(folder / "package.json", root | {"devDependencies": NODE_TOOLS})
    write(folder / ".gitignore", "node_modules\ndist\nbundle\n.turbo\n")
    outputs = {"build": ["dist/**"], "check": [], "bundle": ["bundle/**"]}
    tasks = {name: {"dependsOn": ["^build"], "outputs": each} for name, each in outputs.items()}
    write(folder / "turbo.json", {"tasks": tasks})
    options = {"outDir": "dist", "declaration": True, "module": "nodenext", "types": []}
    steps = []
    for index in range(4):
        name, before = f"p{index}", [f"p{index - 1}"] * (index > 0)
        package = folder / "packages" / name
        fields = {"name": name, "version": "1.0.0", "main": "dist/index.js"}
        fields |= {"scripts": NODE_SCRIPTS, "dependencies": dict.fromkeys(before, "*")}
        write(package / "package.json", fields)
        write(package / "tsconfig.json", {"compilerOptions": options, "include": ["src"]})
        for number in range(20):
            write(package / f"src/m{number}.ts", f"export const {name}_{number} = {number};")
        modules = [*before, *(f"./m{number}" for number in range(20))]
        write(package / "src/index.ts", "".join(f'export * from "{m}";\n' for m in modules))
        common = {"needs": [f"build-{each}" for each in before], "dir": f"packages/{name}"}
        steps += (
            {"id": f"{script}-{name}", "run": ["npm", "run", script], "cache": True, **common}
            for script in NODE_SCRIPTS
        )
    write_manifest(folder, steps)
    for command in ("npm install --silent --no-audit --no-fund", "git init -q", "git add ."):
        subprocess.run(command.split(), cwd=folder, check=True)
    return {"Turborepo": ["node_modules/.bin/turbo", "run", *NODE_SCRIPTS, "--concurrency=2"]}


def many_files(folder, declared):
    for index in range(100_000):
        write(folder / f"data/d{index // 100}/f{index % 100}.txt", f"{index}\n")
    step = {"id": "sum", "run": "find data -type f -exec cat {} + | cksum > sum", "cache": True}
    write_manifest(folder, [step | ({"reads": ["data"], "writes": ["sum"]} if declared else {})])
    return {"`scandir` and `stat`": [sys.executable, "-c", SCAN]}


def write_workflows(folder, size, cached, observed=True):
    """Writes the same graph for each tool.

    A cached step reads its own source and the outputs of the two steps that it needs.
    """
    ours = [HEAD]
    names = ", ".join(f"s{index}" for index in range(size))
    task = [f"version: '3'\nrun: once\ntasks:\n  all: {{deps: [{names}]}}"]
    doit = ["def task_all():"]
    (folder / "in").mkdir()
    (folder / "out").mkdir()
    for index in range(size):
        name, source, before = f"s{index}", f"in/{index}.txt", ", ".join(needs(index))
        (folder / source).write_text(f"{index}\n")
        sources, target = [source, *(f"out/{each}" for each in needs(index))], f"out/{name}"
        entry = {"basename": name, "actions": [[PROGRAM]], "task_dep": needs(index)}
        if cached:
            script = f"cksum {' '.join(sources)} > {target}"
            step = f"id: {name}, needs: [{before}], run: {script}, cache: true"
            declared = f", observe: false, reads: {sources}, writes: [{target}]"
            ours.append(f"    - {{{step}{'' if observed else declared}}}")
            files = f"sources: {sources}, generates: [{target}]"
            task.append(f"  {name}: {{deps: [{before}], cmds: [{script}], {files}}}")
            entry |= {"actions": [script], "file_dep": sources, "targets": [target]}
        else:
            ours.append(f"    - {{id: {name}, needs: [{before}], run: [{PROGRAM}]}}")
            task.append(f"  {name}: {{deps: [{before}], cmds: [{PROGRAM}]}}")
        doit.append(f"    yield {entry}")
    for file, lines in {"waveplan.yaml": ours, "Taskfile.yml": task, "dodo.py": doit}.items():
        (folder / file).write_text("\n".join(lines) + "\n")
    return {
        "Task": ["task", "--concurrency", "2", "--silent", "all"],
        "doit": [sys.executable, "-m", "doit", "-n", "2"],
    }


# Each function writes a project, and returns the commands to compare with.
CASES = {
    "few": ("3 cached steps", few_steps),
    "npm": ("12 cached npm scripts", npm_workspace),
    "cached": ("1,000 cached steps", partial(write_workflows, size=1000, cached=True)),
    "unobserved": (
        "the same, with `observe: false`",
        partial(write_workflows, size=1000, cached=True, observed=False),
    ),
    "true": ("1,000 steps that run `true`", partial(write_workflows, size=1000, cached=False)),
    "observed": ("100,000 files, observed", partial(many_files, declared=False)),
    "declared": ("100,000 files, also in `reads`", partial(many_files, declared=True)),
}


def main(rounds=5, *cases):
    os.environ |= OFFLINE
    print("| case | waveplan, ms | MiB | against | ms | MiB | waveplan takes |")
    print("|---|--:|--:|---|--:|--:|--:|")
    for case in cases or CASES:
        title, write_project = CASES[case]
        with tempfile.TemporaryDirectory() as folder:
            peers = write_project(Path(folder))
            costs = in_turns({"waveplan": RUN, **peers}, folder, int(rounds))
            last_run = subprocess.check_output(RUN, cwd=folder, text=True)
        if "cache miss" in last_run:
            raise SystemExit(f"{title}: a step was not cached\n{last_run}")
        ours = costs.pop("waveplan")
        for name, cost in costs.items():
            both = (f"{c.seconds * 1000:,.0f} | {c.mebibytes:.0f}" for c in (ours, cost))
            ratio = ours.seconds / cost.seconds
            print(f"| {title} | {f' | {name} | '.join(both)} | {ratio:.2f} × |", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
