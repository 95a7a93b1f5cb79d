"""The one helper process of a run, which kills the steps if the runner dies."""

import os
import subprocess
import tempfile
from collections.abc import Iterable

# It sleeps until the runner's end of its pipe closes. Its standard output is the list of sessions,
# a file with no name that a step could remove. A step that was being started has no id in the list
# yet, but its output file, by which Linux can find it. In a `stat` file, the third and fourth
# fields after the name are the process group and the session.
_SCRIPT = r"""
read -r _
folder=$1
{ read -r sessions; read -r starting; } <&1
for group in $sessions; do kill -s KILL -- "-$group"; done
if [ -n "$starting" ]; then
  sleep 0.1
  for file in $(grep -lsxzF "WAVEPLAN_OUTPUT=$starting" /proc/[0-9]*/environ); do
    file=${file#/proc/}; sessions="$sessions ${file%/*}"; kill -s KILL -- "-${file%/*}"
  done
fi
killed=
while [ -n "$sessions" ]; do
  before=$killed
  for file in /proc/[0-9]*/stat; do
    read -r line < "$file" || continue
    set -- ${line##*") "}
    case " $sessions " in *" $4 "*) ;; *) continue ;; esac
    case "$killed " in *" $3 "*) ;; *) killed="$killed $3"; kill -s KILL -- "-$3" ;; esac
  done
  [ "$killed" = "$before" ] && break
done
rm -rf -- "$folder"
"""


class Watcher:
    """The process that kills the steps if the runner dies.

    `folder` is private, holds what must not outlast the run, and goes with the watcher.
    """

    def __init__(self) -> None:
        self.folder = tempfile.mkdtemp(prefix="waveplan-")
        self._list, path = tempfile.mkstemp(dir=self.folder)
        os.remove(path)
        self._process = subprocess.Popen(
            ["/bin/sh", "-c", _SCRIPT, "waveplan-watcher", self.folder],
            stdin=subprocess.PIPE,
            stdout=self._list,
            stderr=subprocess.DEVNULL,
            cwd="/",
            env={"PATH": os.defpath},
            start_new_session=True,
        )

    def watch(self, sessions: Iterable[int], starting: str = "") -> None:
        """Replaces the list of sessions. `starting` is the output file of one to come."""
        os.pwrite(self._list, os.fsencode(f"{' '.join(map(str, sessions))}\n{starting}\n"), 0)

    def close(self) -> None:
        self._process.communicate()
        os.close(self._list)
