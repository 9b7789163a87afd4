import pytest

from cadnn_xai.data.readers.cells import values_in


@pytest.mark.parametrize(
    ("cell", "values"),
    [
        ("", []),
        ("red, or nearly", ["red, or nearly"]),
        ("a&b", ["a", "b"]),
        ("a ; b|c & a;", ["a", "b", "c"]),
        ("rough - torn&split", ["rough - torn", "rough - split"]),
        ("rough - torn&smooth - waxy|dry", ["rough - torn", "smooth - waxy", "dry"]),
        ('["black & white", 3]', ["black & white", "3"]),
        ("['a', \"b's\"]", ["a", "b's"]),
        ("[]", []),
        ("[unsure]", ["[unsure]"]),
    ],
)
def test_the_values_in_a_cell(cell, values):
    assert values_in(cell) == values
