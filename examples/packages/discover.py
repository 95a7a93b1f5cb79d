"""Lists a step for each package."""

from pathlib import Path


def steps() -> list[dict[str, object]]:
    return [
        {"id": f"test-{script.parent.name}", "run": ["sh", "test.sh"], "dir": str(script.parent)}
        for script in sorted(Path("packages").glob("*/test.sh"))
    ]
