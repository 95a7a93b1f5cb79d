"""Measures an installed waveplan beside its peers, and prints Markdown tables: `make bench`."""

import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import inputs
from measure import in_turns

from editor import change_to_diagnostics

BIN = Path(sys.executable).parent
WAVEPLAN = str(BIN / "waveplan")
ACTIONLINT = shutil.which("actionlint")
LARGE = 6_200  # steps, which come to just under 1 MiB


def write(folder, name, text):
    (folder / name).write_text(text)
    return name


def against_peers(folder):
    schema = write(folder, "schema.json", subprocess.check_output([WAVEPLAN, "schema"], text=True))
    # Style is not what is compared, and a finding would end yamllint with another status.
    yamllint = [str(BIN / "yamllint"), "-d", "relaxed"]
    print("| input | command | CPU ms | MiB | `check` takes |\n|---|---|--:|--:|--:|")
    for title, steps, files, rounds in [
        ("10 steps", 10, 1, 31),
        (f"1 MiB, {LARGE:,} steps", LARGE, 1, 15),
        ("200 files of 10 steps", 10, 200, 15),
    ]:
        graph = inputs.layered(steps)
        ours = [write(folder, f"m{n}.yaml", inputs.manifest(graph)) for n in range(files)]
        theirs = [write(folder, f"g{n}.yaml", inputs.github_workflow(graph)) for n in range(files)]
        commands = {"waveplan check": [WAVEPLAN, "check", *ours]}
        if files == 1:
            commands["waveplan compile"] = [WAVEPLAN, "compile", *ours]
        if steps == 10 and files == 1:
            commands["import click, yaml"] = [
                sys.executable,
                "-c",
                "import click, yaml",
            ]
        commands["check-jsonschema"] = [
            str(BIN / "check-jsonschema"),
            "--schemafile",
            schema,
            *ours,
        ]
        commands["yamllint"] = [*yamllint, *ours]
        if ACTIONLINT:
            commands["actionlint"] = [ACTIONLINT, "-shellcheck=", "-pyflakes=", *theirs]
        costs = in_turns(commands, folder, rounds)
        for name, (seconds, mebibytes) in costs.items():
            ratio = costs["waveplan check"].seconds / seconds
            print(f"| {title} | {name} | {seconds * 1000:,.0f} | {mebibytes:.0f} | {ratio:.2f} × |")
            title = ""


def growth(folder):
    print("\n| graph | 350 steps, CPU ms | 3,500 steps | growth |\n|---|--:|--:|--:|")
    for title, graph, prefix in [
        ("a chain", inputs.chain, "step"),
        ("one wide wave", inputs.wide, "step"),
        ("dense: 20 needs each", inputs.dense, "s"),
        ("every need misspelt", inputs.chain, "stpe"),
    ]:
        commands = {}
        for size in (350, 3500):
            text = inputs.manifest(graph(size), prefix)
            text = text.replace("id: step", "id: s") if prefix == "s" else text
            commands[size] = [WAVEPLAN, "check", write(folder, f"{size}.yaml", text)]
        costs = in_turns(commands, folder, 7, status=int(prefix == "stpe"))
        small, large = (each.seconds * 1000 for each in costs.values())
        print(f"| {title} | {small:.0f} | {large:.0f} | {large / small:.1f} × |")


def other_jobs(folder):
    import waveplan

    print("\n| job | ms |\n|---|--:|")
    manifest = write(folder, "writers.yaml", inputs.writers(2000))
    commands = {
        f"compile 2,000 steps of a team's provider, {title}": [
            *(WAVEPLAN, "compile", manifest, "--providers"),
            write(folder, f"{title}.yaml", inputs.CATALOGUE + effects),
        ]
        for title, effects in (("without effects", ""), ("each writing a file", inputs.EFFECTS))
    }
    small = write(folder, "small.yaml", inputs.manifest(inputs.layered(10)))
    commands["simulate 10 steps"] = [WAVEPLAN, "simulate", small, "--fail", "step0"]
    large = write(folder, "large.yaml", inputs.manifest(inputs.layered(LARGE)))
    subprocess.run([WAVEPLAN, "compile", large, "-o", "plan.json"], cwd=folder, check=True)
    commands[f"verify {LARGE:,} steps"] = [WAVEPLAN, "verify", "plan.json"]
    rows = {name: cost.seconds for name, cost in in_turns(commands, folder, 7).items()}
    times = []
    for _ in range(5):
        text, start = inputs.short_chain(10_000), time.process_time()
        plan, middle = waveplan.compile_text(text), time.process_time()
        waveplan.simulate_plan(plan)
        times.append((middle - start, time.process_time() - middle))
    medians = [sorted(each)[2] for each in zip(*times, strict=True)]
    rows["`compile_text`, a chain of 10,000 steps"], rows["`simulate_plan` of that plan"] = medians
    path = folder / write(folder, "edited.yaml", inputs.manifest(inputs.layered(100)))
    rows["lsp: from a change to its diagnostics, 100 steps"] = change_to_diagnostics(
        WAVEPLAN, path, 31
    )
    for name, seconds in rows.items():
        print(f"| {name} | {seconds * 1000:,.0f} |")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        for part in (against_peers, growth, other_jobs):
            part(Path(scratch))
