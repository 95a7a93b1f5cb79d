"""A password that is typed into a manifest reaches no output."""

import pytest

import waveplan
from support import HEAD, manifest, provider, step

PASSWORD = "hunter2hunter2"
CATALOGUE = "providers:\n" + provider(
    "team",
    "with: {properties: {token: {x-secret: true}, size: {type: string},"
    " auth: {properties: {key: {type: string, x-secret: true, pattern: ^x}}}}}",
)
BLOCK = f"""{HEAD}  steps:
    - id: image
      capability: artifact
      uses: {{provider: container, version: "1"}}
      with:
        registryUser: robot
"""


def image(fields, name="container", before=""):
    return manifest(step("a", name, f"with: {{ref: 1.20, {fields}}}", "artifact"), before=before)


CASES = {
    "secret field": image("registryUser: u, creds: PW"),
    "quoted": image("registryUser: u, creds: 'PW'"),
    "list": image("registryUser: u, creds: [PW]"),
    "mapping": image("registryUser: u, creds: {value: PW}"),
    "no space": image("registryUser: u, creds:PW"),
    "with a comma": image("registryUser: u, creds: abc,PW"),
    "beside a placeholder": image('registryUser: u, creds: "PW${{ secrets.x }}"'),
    "broken placeholder": image('registryUser: u, creds: "${{ PW! }}"'),
    "given twice": image("registryUser: u, creds: x, creds: PW"),
    "undeclared key": image("password: PW"),
    "unknown provider": image("password: PW", name="nope"),
    "through a variable": image(
        'creds: "${{ variables.v }}"', before="variables: {v: PW, spare: x}"
    ),
    "through an alias": image("creds: *p", before="variables: {v: &p PW}"),
    "declaration": image("", before="secrets: {a: PW}"),
    "declaration's value": image("", before="secrets: {a: {value: PW}}"),
    "declaration's list": image("", before="secrets: [PW]"),
    "misspelt secrets": image("", before="secerts: {a: PW}"),
    "misspelt with": image("creds: PW").replace("with", "wiht"),
    "beside with": manifest(step("a", more="creds: PW")),
    "repo": image("", before='source: {repo: "https://u:PW@example.com/a.git", path: .}'),
    "repo with an at": image("", before='source: {repo: "https://u:a@PW@example.com/a.git"}'),
    "repo with a token": image("", before='source: {repo: "https://ghp_PW@example.com/a.git"}'),
    "team's field": manifest(step("a", "team", "with: {token: PW, size: 1}")),
    "team's inner field": manifest(step("a", "team", "with: {auth: {key: PW}, size: 1}")),
    "block scalar": BLOCK + "        creds: |\n          PW\n        ref: 1.20\n",
    "overridden": BLOCK + "        <<: {creds: PW}\n        creds: x\n        ref: 1.20\n",
    "unparsable": BLOCK + "        creds: PW: [\n",
    "unparsable quote": BLOCK + '        creds: "PW\n',
    "unparsable alias": BLOCK + "        creds: *PW\n",
    "unparsable next line": BLOCK + "        creds:\n          PW: a: b\n",
    "unparsable team's": manifest(step("a", "team", "with: {token: PW, size: ${{ variables.v }}}")),
    "unparsable repo": HEAD + "  source: {repo: https://u:PW@example.com/a?b\n",
    "unparsable declaration": HEAD + "  secrets:\n    a:\n      fromEnv: A\n value: PW\n",
    "foreign": '{"apiVersion": "v9", "with": {"creds": "PW"}}',
    "second document": image("") + "--- {creds: PW}\n",
}


@pytest.mark.parametrize("text", CASES.values(), ids=CASES)
def test_password_is_in_no_output(text, cli, write):
    name = write("w.yaml", text.replace("PW", PASSWORD))
    own = write("providers.yaml", CATALOGUE)
    formats = ("text", "concise", "json", "sarif", "github", "gitlab")
    runs = [("check", "--format", form) for form in formats]
    for arguments in (*runs, ("check", "--diff"), ("compile",), ("graph",), ("diff", name)):
        result = cli(*arguments, name, "--providers", own)
        assert result.exit_code != 0
        assert "hunter2" not in result.output
    assert "hunter2" not in repr(waveplan.check_file(name, providers=own))


def test_password_under_an_undeclared_key_stays_out_of_the_plan(cli):
    result = cli("compile", "-", stdin=manifest(step("a", more=f"with: {{token: {PASSWORD}}}")))
    assert result.exit_code == 0
    assert PASSWORD not in result.output


def test_fix_keeps_what_the_report_masks(cli, write, tmp_path):
    text = image(f"password: {PASSWORD}")
    cli("check", "--fix", write("w.yaml", text))
    assert (tmp_path / "w.yaml").read_text() == text.replace("1.20", '"1.20"')
