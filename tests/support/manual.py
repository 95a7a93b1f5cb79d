"""The `console` examples of the README and the manual."""

import os
import re
import shutil
import subprocess
import sys

from support import EXAMPLES, ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def with_real_output(page, folder):
    """The page's text, with what each command really prints. They run in order, in one folder."""
    left_by_demo = shutil.ignore_patterns(".waveplan", "dist")
    shutil.copytree(EXAMPLES, folder / "examples", ignore=left_by_demo)
    (folder / ".git").mkdir()
    path = os.pathsep.join([os.path.dirname(sys.executable), os.environ["PATH"]])
    streams = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "encoding": "utf-8"}

    def run(line):
        result = subprocess.run(
            line[2:], shell=True, cwd=folder, env=os.environ | {"PATH": path}, **streams
        )
        return f"{line}\n{result.stdout}"

    def replay(block):
        return "".join(run(line) for line in block[0].splitlines() if line.startswith("$ "))

    return re.sub(r"(?ms)(?<=^```console\n).*?(?=^```$)", replay, page.read_text(encoding="utf-8"))
