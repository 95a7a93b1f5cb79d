"""The commands that take a manifest or a plan."""

import pytest

from support import manifest, step

UNUSED = manifest(step("a"), before="variables: {v: x}")


@pytest.mark.parametrize("command", [["simulate"], ["diff", "w.yaml"], ["diff", "-"]])
def test_simulate_and_diff_show_warnings_once_unless_silenced(command, cli, write):
    def run(text):
        return cli(*command, write("w.yaml", text), stdin=text)

    assert run(UNUSED).stderr.count("unused-variable]") == 1
    assert "unused-variable" not in run(UNUSED).stdout
    assert run(UNUSED).exit_code == 0
    assert run("# waveplan: ignore-file[unused-variable]\n" + UNUSED).stderr == ""
    write("waveplan.toml", 'ignore = ["unused-variable"]')
    assert run(UNUSED).stderr == ""


def test_old_side_of_a_diff_borrows_the_settings_of_the_new(cli, write):
    arguments = ("diff", "-", write("svc/w.yaml", manifest(step("a"))))
    assert "<stdin>" in cli(*arguments, stdin=UNUSED).stderr
    write("svc/waveplan.toml", 'ignore = ["unused-variable"]')
    assert cli(*arguments, stdin=UNUSED).stderr == ""
