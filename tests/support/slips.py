"""The benchmark's generator of slips."""

from runpy import run_path

from . import ROOT

_BENCHMARK = run_path(str(ROOT / "bench" / "slips.py"))
slips, verdict = _BENCHMARK["slips"], _BENCHMARK["verdict"]
