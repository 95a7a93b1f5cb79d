"""Prints a manifest that builds and tests forty packages, and then publishes them."""

import waveplan

# Each package but the first depends on an earlier one.
DEPENDENCIES = {f"pkg{n:02}": [f"pkg{n // 2:02}"] if n > 1 else [] for n in range(1, 41)}

flow = waveplan.Workflow("packages", max_parallel=8)
version = flow.step("version", run='echo 1.20 > "$WAVEPLAN_OUTPUT"')
tests = []
for package, dependencies in DEPENDENCIES.items():
    build = flow.step(
        f"build-{package}",
        run=["echo", "building", waveplan.text(package, "-", version.output)],
        needs=[f"build-{dependency}" for dependency in dependencies],
    )
    tests.append(flow.step(f"test-{package}", run=["echo", "testing", package], needs=[build]))
flow.step("publish", run=["echo", "publishing", version.output], needs=tests)

if __name__ == "__main__":
    flow.compile()  # A mistake stops the script here, and names its line.
    print(flow.to_yaml(), end="")
