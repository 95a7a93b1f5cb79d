"""`waveplan lsp`, through a real client process."""

import asyncio
from pathlib import Path

import pytest
import pytest_lsp
from lsprotocol import types
from pygls.exceptions import JsonRpcException
from pygls.uris import to_fs_path
from pytest_lsp import ClientServerConfig, LanguageClient

import waveplan
from support import COMMAND, RELEASE, manifest, plan_of, provider, step
from support.editing import Document

pytestmark = pytest.mark.asyncio(loop_scope="module")


@pytest_lsp.fixture(
    config=ClientServerConfig(server_command=[*COMMAND, "lsp"]), scope="module", loop_scope="module"
)
async def client(lsp_client: LanguageClient):
    capabilities = pytest_lsp.client_capabilities("visual-studio-code")
    capabilities.workspace = None  # This client cannot register watchers.
    capabilities.text_document.publish_diagnostics.version_support = True
    await lsp_client.initialize_session(types.InitializeParams(capabilities))
    yield
    await lsp_client.shutdown_session()


@pytest.fixture
def document(client, write, tmp_path):
    return Document(client, tmp_path / "my workflow.yaml")


async def test_diagnostics_are_those_of_check_in_utf16(document, write):
    write("waveplan.toml", 'ignore = ["unused-variable"]')
    text = manifest(step("build"), step("🚀é", more="needs: [biuld]"), before="variables: {v: x}")
    [found], [expected] = await document.open(text), waveplan.check_file(write("w.yaml", text))
    assert found.code == expected.code
    assert document.written(found.range) == "biuld"
    assert found.message == f"{expected.message}\nhelp: {expected.help}"
    assert document.written(found.related_information[0].location.range) == "build"
    document.change(text.replace("biuld", "build"))
    assert await document.diagnostics() == []


async def test_fix_is_a_code_action(document):
    [found] = await document.open(RELEASE.replace("[build, unit, vuln]", "[unit, vuln]"))
    params = types.CodeActionParams(document.id, found.range, types.CodeActionContext([found]))
    [action] = await document.client.text_document_code_action_async(params)
    assert action.is_preferred
    assert plan_of(document.edited(action.edit)) == plan_of(RELEASE)


async def test_no_fix_is_offered_when_another_kind_of_action_is_asked_for(document):
    [found] = await document.open(RELEASE.replace("[build, unit, vuln]", "[unit, vuln]"))
    context = types.CodeActionContext([found], only=[types.CodeActionKind.SourceFixAll])
    params = types.CodeActionParams(document.id, found.range, context)
    assert not await document.client.text_document_code_action_async(params)


async def test_unused_name_is_tagged(document):
    [found] = await document.open(manifest(step("a"), before="variables: {v: x}"))
    assert list(found.tags) == [types.DiagnosticTag.Unnecessary]


async def test_other_yaml_is_left_alone(document):
    assert await document.open("services: [\n") == []
    params = types.CompletionParams(document.id, types.Position(1, 0))
    assert await document.client.text_document_completion_async(params) is None


async def test_completion_in_a_broken_document(document):
    await document.open(RELEASE.replace("{coverage: 80}", "{🚀: 1, cov"))
    edit = (await document.complete("1, cov"))["coverage"].text_edit
    assert document.written(edit.range) == "cov"
    assert edit.new_text == "coverage: "


@pytest.mark.parametrize(
    ("words", "shown"),
    [
        ("failFast", "first failure stops the run"),
        ("govulncheck", "known vulnerabilities"),
        ("coverage", "in percent"),
        ("variables.image", "`ghcr.io/acme/api`"),
        ("secrets.registry", "REGISTRY_PASSWORD"),
        ("vuln]", "wave 1, uses `govulncheck`, outputs a file"),
    ],
)
async def test_hover(words, shown, document):
    await document.open(RELEASE)
    params = types.HoverParams(document.id, document.at(words, 1))
    assert shown in (await document.client.text_document_hover_async(params)).contents.value


@pytest.mark.parametrize("words", ["key: hunter2", "variables.key"])
async def test_hover_masks_a_variable_that_a_secret_field_reads(words, document):
    fields = 'with: {ref: a, registryUser: b, creds: "${{ variables.key }}"}'
    await document.open(
        manifest(step("a", "container", fields), before="variables: {key: hunter2}")
    )
    params = types.HoverParams(document.id, document.at(words, 1))
    hover = await document.client.text_document_hover_async(params)
    assert hover.contents.value == "variable `key` = `***`"


async def test_hover_masks_a_name_that_has_run_into_its_value(document):
    await document.open(manifest(step("a"), before="variables: {password:hunter2}"))
    params = types.HoverParams(document.id, document.at("password", 1))
    hover = await document.client.text_document_hover_async(params)
    assert "hunter2" not in hover.contents.value


async def test_definition_and_references(document):
    await document.open(RELEASE)
    at = document.at("steps.build")
    [place] = await document.client.text_document_definition_async(
        types.DefinitionParams(document.id, at)
    )
    assert place.range.start == document.at("id: build", 4)
    params = types.ReferenceParams(types.ReferenceContext(False), document.id, at)
    places = await document.client.text_document_references_async(params)
    assert [document.written(each.range) for each in places] == ["build"] * 4


@pytest.mark.parametrize(
    ("words", "count"), [("build, unit", 5), ("image:", 2), ("registry }}", 2)]
)
async def test_rename_keeps_every_key(words, count, document):
    await document.open(RELEASE)
    params = types.RenameParams(document.id, document.at(words), "renamed")
    text = document.edited(await document.client.text_document_rename_async(params))
    assert text.count("renamed") == count
    assert waveplan.check_text(text) == ()
    assert [each.key for each in plan_of(text).steps] == [
        each.key for each in plan_of(RELEASE).steps
    ]


@pytest.mark.parametrize(("name", "words"), [("unit", "already"), ("a b", "cannot hold")])
async def test_rename_that_would_break_the_manifest_is_refused(name, words, document):
    await document.open(RELEASE)
    params = types.RenameParams(document.id, document.at("build, unit"), name)
    with pytest.raises(JsonRpcException, match=words):
        await document.client.text_document_rename_async(params)


async def test_outline(document):
    await document.open(RELEASE)
    symbols = await document.client.text_document_document_symbol_async(
        types.DocumentSymbolParams(document.id)
    )
    assert [each.name for each in symbols] == [
        "image",
        "registry",
        "build",
        "unit",
        "vuln",
        "publish",
    ]
    assert symbols[1].kind == types.SymbolKind.Key
    assert symbols[1].detail == "secret"


async def test_changed_catalogue_is_picked_up_and_a_broken_one_reported(document, write, tmp_path):
    async def after(name, content):
        change = types.FileEvent(
            (tmp_path / write(name, content)).as_uri(), types.FileChangeType.Changed
        )
        document.client.workspace_did_change_watched_files(
            types.DidChangeWatchedFilesParams([change])
        )
        return [each.message for each in await document.diagnostics()]

    assert [each.code for each in await document.open(manifest(step("a", "own")))] == [
        "unknown-provider"
    ]
    write("own.yaml", "providers: [\n")
    [problem] = await after("waveplan.toml", 'providers = ["own.yaml"]')
    assert 'own.yaml" has errors' in problem
    uri = (tmp_path / "own.yaml").as_uri()
    assert len(document.client.diagnostics[uri]) == 1
    assert await after("own.yaml", "providers:\n" + provider("own", "")) == []
    assert not document.client.diagnostics[uri]
    [problem] = await after("waveplan.toml", 'providers = ["gone.yaml"]')
    assert "gone.yaml" in problem
    assert "gone.yaml" in document.client.messages[-1].message


async def test_unsaved_catalogue_counts_until_it_is_closed(document, write, tmp_path):
    saved = "providers:\n" + provider("own", "")
    write("waveplan.toml", 'providers = ["own.yaml"]')
    catalogue = Document(document.client, tmp_path / write("own.yaml", saved))
    assert await document.open(manifest(step("a", "own"))) == []
    assert await catalogue.open(saved) == []
    catalogue.change(saved.replace("own", "other"))
    assert [each.code for each in await document.diagnostics()] == ["unknown-provider"]
    catalogue.change(saved.replace("capability", "capabilty"))
    await document.diagnostics()
    [error] = document.client.diagnostics[catalogue.id.uri]
    assert catalogue.written(error.range) == "capabilty"
    document.client.text_document_did_close(types.DidCloseTextDocumentParams(catalogue.id))
    assert await document.diagnostics() == []


@pytest.mark.parametrize(
    ("name", "file"), [("own", "own.yaml"), ("go", "own.yaml"), ("rust", "builtin.yaml")]
)
async def test_definition_of_a_provider(name, file, document, write):
    write("waveplan.toml", 'providers = ["own.yaml"]')
    write("own.yaml", "providers:\n" + provider("own", "") + provider("go", ""))
    await document.open(manifest(step("a", name)))
    params = types.DefinitionParams(document.id, document.at(f"provider: {name}", 11))
    [location] = await document.client.text_document_definition_async(params)
    path, start = Path(to_fs_path(location.uri)), location.range.start
    assert path.name == file
    line = path.read_text().splitlines()[start.line]
    assert line[start.character : location.range.end.character] == name


@pytest.mark.parametrize(("words", "line"), [("api.yaml", 0), ("stage", 4)])
async def test_definition_in_an_included_workflow(words, line, document, write):
    head = "apiVersion: waveplan/v1\nkind: Workflow\nmetadata: {name: w}\nspec:\n"
    write("api.yaml", head + "  parameters: {stage: {}}\n  steps: [{id: a, run: x}]\n")
    step = "{id: a, workflow: api.yaml, with: {stage: live}}"
    assert not await document.open(f"{head}  steps: [{step}]\n")
    params = types.DefinitionParams(document.id, document.at(words, 1))
    [location] = await document.client.text_document_definition_async(params)
    assert (Path(to_fs_path(location.uri)).name, location.range.start.line) == ("api.yaml", line)


async def test_undeclared_parameter_of_an_included_workflow_has_no_definition(document, write):
    head = "apiVersion: waveplan/v1\nkind: Workflow\nmetadata: {name: w}\nspec:\n"
    write("api.yaml", head + "  steps: [{id: a, run: x}]\n")
    assert await document.open(head + "  steps: [{id: a, workflow: api.yaml, with: {stage: x}}]\n")
    params = types.DefinitionParams(document.id, document.at("stage", 1))
    assert await document.client.text_document_definition_async(params) is None


async def test_scenario_is_checked_and_stays_one_while_it_is_typed(document):
    [error] = await document.open("expect: {run: faild}\n")
    assert document.written(error.range) == "faild"
    params = types.HoverParams(document.id, document.at("run", 1))
    assert "run ends" in (await document.client.text_document_hover_async(params)).contents.value
    document.change("fa")
    assert "failEach" in await document.complete("fa")


async def test_long_completion_is_filtered_and_incomplete(document):
    steps = [step(f"s{number}") for number in range(150)]
    await document.open(manifest(*steps, step("z", more="needs: [s, s14]")))
    for words, first, size in [("[s", "s0", 100), (", s14", "s14", 15)]:
        params = types.CompletionParams(document.id, document.at(words, len(words)))
        answer = await document.client.text_document_completion_async(params)
        assert answer.is_incomplete
        assert answer.items[0].label == first
        assert len(answer.items) == size


async def test_burst_of_changes_is_checked_once(document):
    text = manifest(step("a")) + "# padding\n" * 80_000
    await document.open(text)
    for number in range(5):
        document.change(text.replace("id: a", f"id: a{number}"))
    assert (await document.published()).version == 5


async def test_without_the_extra(cli, monkeypatch):
    monkeypatch.setattr("importlib.util.find_spec", lambda _: None)
    result = cli("lsp")
    assert result.exit_code == 2
    assert result.stderr.count("\n") == 1
    assert "[lsp]" in result.stderr


SITE = """\
apiVersion: waveplan/v1
kind: Workflow
metadata: {name: site}
spec:
  parameters:
    stage: {default: staging, options: [staging, production], description: Where to ship.}
  steps:
    - {id: types, run: [make]}
    - {id: unit, each: [api, web], run: [check, "${{ each }}"], retryDelay: 1s, attempts: 2}
    - id: ship
      needs: [types, "unit[api]"]
      when:
        parameters.stage: [production]
        steps.types.output: [changed]
        "steps.unit[api].status": [succeeded]
      run: [ship, "${{ parameters.stage }}", "${{ steps.types.output }}"]
"""


@pytest.mark.parametrize(
    ("words", "count"), [("stage: [", 3), ("types.output:", 4), ("unit, each", 3), ("unit[", 3)]
)
async def test_rename_reaches_conditions_and_items(words, count, document):
    assert await document.open(SITE) == []
    params = types.RenameParams(document.id, document.at(words, 1), "renamed")
    text = document.edited(await document.client.text_document_rename_async(params))
    assert text.count("renamed") == count
    assert waveplan.check_text(text) == ()


@pytest.mark.parametrize(
    ("words", "shown"),
    [
        ("stage }}", "by default `staging`, takes `staging` or `production`\n\nWhere to ship"),
        ("unit, each", "wave 0, stands for 2 steps"),
        ("retryDelay", "wait between attempts"),
    ],
)
async def test_hover_in_the_runners_format(words, shown, document):
    await document.open(SITE)
    params = types.HoverParams(document.id, document.at(words, 1))
    assert shown in (await document.client.text_document_hover_async(params)).contents.value


async def test_outline_has_parameters_and_each_group_once(document):
    await document.open(SITE)
    params = types.DocumentSymbolParams(document.id)
    symbols = await document.client.text_document_document_symbol_async(params)
    assert [each.name for each in symbols] == ["stage", "types", "unit", "ship"]


async def test_open_file_is_a_catalogue_once_a_manifest_uses_it(document, write, tmp_path):
    write("app/waveplan.toml", 'providers = ["../own.yaml"]')
    catalogue = Document(document.client, tmp_path / write("own.yaml", "x: 1\n"))
    assert await catalogue.open("x: 1\n") == []
    workflow = Document(document.client, tmp_path / "app" / "w.yaml")
    opening = asyncio.create_task(workflow.open(manifest(step("a"))))
    assert "unknown-field" in [each.code for each in await catalogue.diagnostics()]
    await opening
