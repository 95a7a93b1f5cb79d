import pytest

from waveplan.diagnostics.source import Source


@pytest.mark.parametrize(
    ("text", "starts"),
    [("", (0,)), ("a\n", (0, 2)), ("a\r\nb\rc\n\r\r\nd", (0, 3, 5, 7, 8, 10)), ("a\x85\fb", (0,))],
)
def test_lines_end_where_editors_end_them(text, starts):
    assert Source(text, "w.yaml").line_starts == starts
