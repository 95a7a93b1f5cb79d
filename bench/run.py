"""Measures an installed waveplan beside its peers, and prints Markdown tables: `make bench`."""

import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import growth
import inputs
from measure import in_turns

from editor import waits

BIN = Path(sys.executable).parent
WAVEPLAN = str(BIN / "waveplan")
ACTIONLINT = shutil.which("actionlint")
LARGE = 6_200  # steps, which come to just under 1 MiB
PREVIOUS_RELEASE = "0b0b210"  # the commit of 0.2
VERBS = ("check", "compile", "graph", "simulate")
CHECK_FILE = "import sys, waveplan; waveplan.check_file(sys.argv[1])"


def write(folder, name, text):
    (folder / name).write_text(text)
    return name


def install_previous_release(folder):
    """Returns the command of release 0.2, in an environment of its own."""
    source, environment = folder / "0.2.tar", folder / "0.2"
    archive = ["git", "archive", "--prefix=waveplan/", "-o", source, PREVIOUS_RELEASE]
    subprocess.run(archive, cwd=Path(__file__).parents[1], check=True)
    subprocess.run([sys.executable, "-m", "venv", environment], check=True)
    subprocess.run([environment / "bin/pip", "install", "--quiet", source], check=True)
    return str(environment / "bin/waveplan")


def against_peers(folder):
    previous_release = install_previous_release(folder)
    printed = subprocess.check_output([WAVEPLAN, "schema", "workflow"], cwd=folder, text=True)
    schema = write(folder, "schema.json", printed)
    # Style is not what is compared, and a finding would end yamllint with another status.
    yamllint = [str(BIN / "yamllint"), "-d", "relaxed"]
    print("| input | command | CPU ms | MiB | `check` takes |\n|---|---|--:|--:|--:|")
    for title, steps, files, rounds in [
        ("10 steps", 10, 1, 21),
        (f"1 MiB, {LARGE:,} steps", LARGE, 1, 9),
        ("200 files of 10 steps", 10, 200, 11),
    ]:
        graph = inputs.layered(steps)
        ours = [write(folder, f"m{n}.yaml", inputs.manifest(graph)) for n in range(files)]
        theirs = [write(folder, f"g{n}.yaml", inputs.github_workflow(graph)) for n in range(files)]
        commands = {"waveplan check": [WAVEPLAN, "check", *ours]}
        commands["waveplan 0.2"] = [previous_release, "check", *ours]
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


def commands_beside_check(folder, steps, rounds):
    print(f"\n| {steps:,} steps | {' | '.join(growth.FORMATS)} |\n|---|--:|--:|--:|")
    columns = []
    for text_of in growth.FORMATS.values():
        for name, graph in (("old", inputs.layered(steps - 1)), ("new", inputs.layered(steps))):
            manifest = write(folder, "new.yaml", text_of(graph))
            compile_it = [WAVEPLAN, "compile", manifest, "-o", f"{name}.json"]
            subprocess.run(compile_it, cwd=folder, check=True, capture_output=True)
        commands = {f"`{name}`": [WAVEPLAN, name, manifest] for name in VERBS}
        commands["`verify`"] = [WAVEPLAN, "verify", "new.json"]
        commands["`diff` of two plans"] = [WAVEPLAN, "diff", "old.json", "new.json"]
        commands["`check_file`"] = [sys.executable, "-c", CHECK_FILE, manifest]
        columns.append(in_turns(commands, folder, rounds, findings={"`diff` of two plans"}))
    for name in commands:
        times = ((each[name].seconds, each["`check`"].seconds) for each in columns)
        cells = (f"{own * 1000:,.0f} ms, {own / check:.1f} ×" for own, check in times)
        print(f"| {name} | {' | '.join(cells)} |")


def in_an_editor(folder):
    print("\n| steps | diagnostics, ms | completion, ms |\n|--:|--:|--:|")
    for steps in (100, 1000):
        path = folder / write(folder, "edited.yaml", inputs.manifest(inputs.layered(steps)))
        diagnostics, completion = waits(WAVEPLAN, path, 11)
        print(f"| {steps:,} | {diagnostics * 1000:.0f} | {completion * 1000:.0f} |")


def main(folder):
    against_peers(folder)
    commands_beside_check(folder, 10, 9)
    commands_beside_check(folder, 6000, 5)
    in_an_editor(folder)
    growth.main()  # Last: a child's peak of memory cannot read below this process's.


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
