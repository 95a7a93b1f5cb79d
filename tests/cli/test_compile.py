"""`waveplan compile`"""

import pytest

from support import RELEASE


@pytest.mark.parametrize(("text", "status"), [(RELEASE, 0), (RELEASE.replace("1.26", "1.27"), 1)])
def test_check_passes_only_a_current_plan(text, status, cli, write):
    cli("compile", write("w.yaml", RELEASE), "-o", "plan.json")
    assert cli("compile", write("w.yaml", text), "-o", "plan.json", "--check").exit_code == status
