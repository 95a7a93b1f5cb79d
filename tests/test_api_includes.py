"""The library checks an included file as the command does."""

import waveplan

HEAD = "apiVersion: waveplan/v1\nkind: Workflow\nmetadata: {name: x}\nspec:\n"


def test_check_file_takes_an_included_files_own_settings(tmp_path):
    (inner := tmp_path / "api").mkdir()
    (top := tmp_path / "w.yaml").write_text(HEAD + "  steps: [{id: api, workflow: api/w.yaml}]\n")
    (inner / "w.yaml").write_text(HEAD + "  variables: {spare: x}\n  steps: [{id: a, run: make}]\n")
    assert [each.code for each in waveplan.check_file(top)] == ["unused-variable"]
    (inner / "waveplan.toml").write_text('ignore = ["unused-variable"]')
    assert waveplan.check_file(top) == ()
