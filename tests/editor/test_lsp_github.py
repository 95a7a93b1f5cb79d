"""A GitHub workflow in the language server."""

import pytest
import pytest_lsp
from lsprotocol import types
from pygls.exceptions import JsonRpcException
from pytest_lsp import ClientServerConfig, LanguageClient

from support import COMMAND
from support.editing import Document
from support.github import workflow

pytestmark = pytest.mark.asyncio(loop_scope="module")

TEXT = """\
on:
  workflow_call:
    outputs: {v: {value: "${{ jobs.build.outputs.v }}"}}
jobs:
  build:
    runs-on: x
    outputs: {v: "1"}
  test:
    runs-on: x
    needs: [BUILD]
    if: needs.build.outputs.v && needs['build'].result
"""


@pytest_lsp.fixture(
    config=ClientServerConfig(server_command=[*COMMAND, "lsp"]), scope="module", loop_scope="module"
)
async def client(lsp_client: LanguageClient):
    capabilities = pytest_lsp.client_capabilities("visual-studio-code")
    capabilities.workspace = None  # This client cannot register watchers.
    await lsp_client.initialize_session(types.InitializeParams(capabilities))
    yield
    await lsp_client.shutdown_session()


@pytest.fixture
def document(client, write, tmp_path):
    return Document(client, tmp_path / write(".github/workflows/ci.yml", ""))


async def renamed(document, name):
    params = types.RenameParams(document.id, document.at("  build:", 3), name)
    return document.edited(await document.client.text_document_rename_async(params))


async def test_diagnostics_are_those_of_check(document):
    [found] = await document.open(TEXT.replace("BUILD", "biuld"))
    assert found.message.startswith('job "test"')
    assert document.written(found.range) == "biuld"


async def test_a_called_workflow_is_read_as_the_editor_has_it(document, write, tmp_path):
    callee = Document(document.client, tmp_path / write(".github/workflows/b.yml", "on: push"))
    await callee.open(TEXT)
    assert await document.open("on: push\njobs: {a: {uses: ./.github/workflows/b.yml}}") == []
    callee.change("on: push\njobs: {a: {runs-on: x}}")
    [found] = await document.diagnostics()
    assert found.code == "unknown-provider"


async def test_a_replay_names_the_file(document):
    [found] = await document.open(
        workflow("a: {}, ok: {needs: a, steps: [run: exit 0]}", "pull_request")
    )
    assert "ci.yml --event pull_request" in found.message


async def test_definition_and_references_ignore_case(document):
    await document.open(TEXT)
    client, at = document.client, document.at("BUILD")
    [target] = await client.text_document_definition_async(types.DefinitionParams(document.id, at))
    assert target.range.start == document.at("  build:", 2)
    params = types.ReferenceParams(types.ReferenceContext(False), document.id, at)
    uses = await client.text_document_references_async(params)
    assert [document.written(each.range) for each in uses] == ["build", "BUILD", "build", "build"]


async def test_rename_changes_every_mention(document):
    await document.open(TEXT)
    assert await renamed(document, "make") == TEXT.replace("BUILD", "make").replace("build", "make")


@pytest.mark.parametrize(
    ("more", "name", "problem"),
    [
        ("", "TEST", "already"),
        ("", "a b", "letters"),
        ("    name: ${{ needs.build. }}\n", "make", "broken expression"),
        ("    steps: [{with: {jobs: '${{ toJSON(needs) }}', skips: build}}]\n", "make", "by hand"),
    ],
)
async def test_a_rename_that_would_change_what_runs_is_refused(document, more, name, problem):
    await document.open(TEXT + more)
    with pytest.raises(JsonRpcException, match=problem):
        await renamed(document, name)


async def test_outline_and_hover(document):
    await document.open(TEXT)
    client = document.client
    symbols = await client.text_document_document_symbol_async(
        types.DocumentSymbolParams(document.id)
    )
    assert [each.name for each in symbols] == ["build", "test"]
    hover = await client.text_document_hover_async(
        types.HoverParams(document.id, document.at("BUILD"))
    )
    assert hover.contents.value == "job `build`: wave 0, outputs `v`"


async def test_no_field_of_a_manifest_is_offered(document):
    await document.open("name: CI\n")
    assert await document.complete("name: CI\n") == {}
