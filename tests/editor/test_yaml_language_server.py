"""The schema in the real yaml-language-server: `make test-editor`."""

import os

import pytest
import pytest_lsp
from lsprotocol import types
from pytest_lsp import ClientServerConfig, LanguageClient

from support import FIXTURES, RELEASE, ROOT
from support.editing import Document

pytestmark = [pytest.mark.node, pytest.mark.asyncio(loop_scope="module")]
SERVER = [os.environ.get("YAML_LANGUAGE_SERVER", "yaml-language-server"), "--stdio"]
MODELINE = (
    f"# yaml-language-server: $schema={(ROOT / 'schemas' / 'workflow.schema.json').as_uri()}\n"
)
TEXT = MODELINE + RELEASE.partition("\n")[2]
# A client sends text, so how a file was saved plays no part.
VALID = [p for p in FIXTURES if p.parent.name == "valid" and not p.stem.startswith("saved")]


@pytest_lsp.fixture(
    config=ClientServerConfig(server_command=SERVER), scope="module", loop_scope="module"
)
async def client(lsp_client: LanguageClient):
    offline = {"schemaStore": {"enable": False}, "kubernetesCRDStore": {"enable": False}}
    lsp_client.set_configuration(offline | {"validate": True, "completion": True}, section="yaml")
    snippets = types.ClientCompletionItemOptions(
        snippet_support=True, documentation_format=[types.MarkupKind.Markdown]
    )
    capabilities = types.ClientCapabilities(
        workspace=types.WorkspaceClientCapabilities(configuration=True),
        text_document=types.TextDocumentClientCapabilities(
            completion=types.CompletionClientCapabilities(completion_item=snippets)
        ),
    )
    await lsp_client.initialize_session(types.InitializeParams(capabilities))
    yield
    await lsp_client.shutdown_session()


@pytest.fixture
def document(client, tmp_path):
    return Document(client, tmp_path / "workflow.yaml")


@pytest.mark.parametrize(
    ("old", "new", "at"),
    [
        ("needs: [build]", "neds: [build]", "neds"),
        ("coverage: 80", "coverge: 80", "coverge"),
        ("provider: go-test", "provider: container", "container"),
        ('"1.26"', "1.26", "1.26"),
        ("30m", "30", "30"),
    ],
)
async def test_mistake_is_flagged_where_it_is(old, new, at, document):
    found = await document.open(TEXT.replace(old, new, 1))
    assert {document.written(each.range) for each in found} == {at}


@pytest.mark.parametrize("path", VALID, ids=lambda path: path.stem)
async def test_valid_manifest_is_not(path, document):
    found = await document.open(MODELINE + path.read_bytes().decode())
    assert [each.message for each in found] == []


async def test_with_completes_for_the_chosen_provider(document):
    await document.open(TEXT.replace('with: {goVersion: "1.26"}', "with:\n        "))
    assert set(await document.complete("with:\n        ")) == {"goVersion", "binaryName"}


async def test_providers_follow_the_capability(document):
    await document.open(
        TEXT.replace('uses: {provider: go, version: "1"}', "uses:\n        provider: ")
    )
    assert set(await document.complete("  provider: ")) == {"go", "rust"}


async def test_snippet_inserts_a_step(document):
    await document.open(TEXT + "    - ")
    snippet = (await document.complete("[main]}\n    - "))["New step"].insert_text
    assert all(field in snippet for field in ("id: ", "capability: ", "provider: ", 'version: "1"'))
