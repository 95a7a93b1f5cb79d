import pytest
from hypothesis import given
from hypothesis import strategies as st

from support.caching import Checkout, parameter, step
from waveplan.diagnostics.errors import InputError
from waveplan.plan import places
from waveplan.runner.cache.area import Area, places_in
from waveplan.runner.cache.scanner import Scanner

FILES = [
    ".env",
    "a.py",
    "app/[id]/page.ts",
    "cafe\u0301/menu",
    "src/.hidden/b.py",
    "src/a.md",
    "src/a.py",
    "src/lib/c.ts",
]
SRC = [name for name in FILES if name.startswith("src/")]


def area(*entries):
    return Area(places_in(step(reads=entries).effects["reads"], str))


@pytest.fixture(scope="module")
def scanner(tmp_path_factory):
    checkout = Checkout(tmp_path_factory.mktemp("area"))
    for name in [*FILES, ".waveplan/a.py", "src/.waveplan/a.py"]:
        checkout.write(name)
    return Scanner(str(checkout.root), {})


@pytest.mark.parametrize(
    ("entries", "selected"),
    [
        (["."], FILES),
        (["**"], FILES),
        (["src"], SRC),
        (["s*"], SRC),
        (["src/**"], SRC),
        (["sr"], []),
        (["a.py/**"], []),
        ([".waveplan", ".waveplan/**"], []),
        (["*.py"], ["a.py"]),
        (["*.PY"], []),
        (["*env"], [".env"]),
        (["**/*.py"], ["a.py", "src/.hidden/b.py", "src/a.py"]),
        (["src/**.py"], ["src/.hidden/b.py", "src/a.py"]),
        (["src/{a.md,lib/*.ts}"], ["src/a.md", "src/lib/c.ts"]),
        (["src/*.@(md|ts)"], ["src/a.md"]),
        (["app/[id]/page.ts"], ["app/[id]/page.ts"]),
        (["caf\u00e9"], ["cafe\u0301/menu"]),
        (["src", "!**/*.{py,md}"], ["src/lib/c.ts"]),
        (["src", "!src/lib", "!src/.hidden/**"], ["src/a.md", "src/a.py"]),
        (["src", "!src/*/**"], ["src/a.md", "src/a.py"]),
        (["src", "!src/**", "src/a.py"], ["src/a.py"]),
        (["!**/*.py", "src"], ["src/a.md", "src/lib/c.ts"]),
        (["!src", "src/a.py"], ["src/a.py"]),
        (["!src"], []),
    ],
)
def test_what_places_select(scanner, entries, selected):
    assert sorted(scanner.read(area(*entries)).files) == selected
    assert [name for name in FILES if area(*entries).covers(name)] == selected


NAMES = st.sampled_from(["src", "lib", "*", "**", "*.py", "a.*", "{src,app}", "a.py", "?rc"])
ENTRIES = st.builds(
    lambda sign, names: sign + "/".join(names),
    st.sampled_from(["", "", "!"]),
    st.lists(NAMES, min_size=1, max_size=3),
)


@given(st.lists(ENTRIES, min_size=1, max_size=4))
def test_the_plan_allows_for_each_selected_file(scanner, entries):
    ours = area(*entries)
    selected = sorted(scanner.read(ours).files)
    assert selected == [name for name in FILES if ours.covers(name)]
    for name in selected:
        [file] = places.regions([places.Place("path", name)])
        assert any(region.overlaps(file) for region in places.regions(ours.places))


@pytest.mark.parametrize("text", ["../out", "/etc", "a/../..", "{a,..}/b", "a\0"])
def test_a_pending_place_stays_inside_the_workspace(here, text):
    here.parameters["to"] = text
    with pytest.raises(InputError, match="not a place inside the workspace"):
        here.run(step(writes=[{"glob": "**", "pending": parameter("to")}]))


def test_a_pending_place_is_what_the_run_says(here):
    pending = step(reads=[{"glob": "**", "pending": parameter("from")}])
    here.parameters["from"] = "src/i*"
    here.run(pending)
    here.write("src/other")
    assert here.run(pending) == "hit"
    here.parameters["from"] = "src/*"
    assert here.run(pending) == '"reads" changed, "src/other" is new'
