import pytest

from waveplan.formats.github.expressions.values import unknown
from waveplan.formats.github.matrix import Matrix

X = unknown("x")
HUGE = {f"a{n}": list(range(10)) for n in range(30)}


@pytest.mark.parametrize(
    ("matrix", "names"),
    [
        ({"py": [3.1, "3.12"], "os": ["a", "b"]}, ["3.1, a", "3.1, b", "3.12, a", "3.12, b"]),
        ({"n": [1, 2], "os": ["a", "b"], "exclude": [{"N": "1"}, {"os": "B"}]}, ["2, a"]),
        ({"v": [{"a": 1, "b": 2}, {"a": 3, "b": 4}], "exclude": [{"v": {"a": 1}}]}, ["3, 4"]),
        ({"n": [1, 2], "exclude": [{"n": 1}], "include": [{"x": "y", "n": 1}]}, ["2", "1, y"]),
        ({"include": [{"a": 1}, {"a": 1, "b": None, "c": True}]}, ["1", "1, true"]),
        ({"n": [1], "exclude": [{"n": 1}]}, []),
        ({"n": [X, 2]}, ["?", "2"]),
        ({"first": [1], **HUGE, "exclude": [{"first": 1}]}, []),
    ],
)
def test_legs(matrix, names):
    assert [leg.name for leg in Matrix(matrix).legs] == names


def test_include_extends_the_product_but_not_the_rows_that_it_adds():
    include = [{"x": 1}, {"os": "b", "x": 2}, {"os": "c"}, {"os": "c", "y": 3}]
    assert [leg.values for leg in Matrix({"os": ["a", "b"], "include": include}).legs] == [
        {"os": "a", "x": 1},
        {"os": "b", "x": 2},
        {"os": "c"},
        {"os": "c", "y": 3},
    ]


@pytest.mark.parametrize(
    "matrix",
    [X, {"a": X}, {"a": [1], "include": X}, {"include": [X]}, {"a": [X], "exclude": [{"a": 1}]}],
)
def test_an_expression_leaves_the_legs_unknown(matrix):
    expanded = Matrix(matrix)
    assert (expanded.legs, expanded.mistakes) == (None, [])


@pytest.mark.parametrize(
    ("matrix", "kind", "path"),
    [
        ([], "wrong-type", ()),
        ({"os": "a"}, "wrong-type", ("os",)),
        ({"include": [1]}, "wrong-type", ("include", 0)),
        ({"os": []}, "empty-axis", ("os",)),
        ({"os": X, "exclude": [{}]}, "empty-entry", ("exclude", 0)),
        ({"os": [1], "exclude": [{"os": 1, "py": 2}]}, "not-an-axis", ("exclude", 0, "py")),
        ({"n": list(range(256)), "include": [{"n": -1}]}, "too-many-legs", ()),
        (HUGE, "too-many-legs", ()),
    ],
)
def test_mistakes(matrix, kind, path):
    (mistake,) = Matrix(matrix).mistakes
    assert mistake.kind == kind
    assert mistake.path == path


def test_the_search_for_rows_is_bounded():
    expanded = Matrix({**HUGE, "last": [1], "exclude": [{"last": 1}]})
    assert (expanded.legs, expanded.mistakes) == (None, [])


def test_the_limit_counts_legs_after_exclusion():
    assert len(Matrix({"n": list(range(257)), "exclude": [{"n": 0}]}).legs) == 256
