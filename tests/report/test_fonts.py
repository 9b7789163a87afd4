import warnings

import pytest
from matplotlib import font_manager

import cadnn_xai as cx
from cadnn_xai.report import fonts
from cadnn_xai.report.figures import panels


def drawn(title, path):
    figure, (axis,) = panels(1)
    axis.set_yticks([0], [title])
    figure.savefig(path)
    figure.savefig(path.with_suffix(".pdf"))
    return path.read_bytes()


def test_chinese_and_japanese_names_are_drawn_with_a_font_that_has_them(tmp_path):
    if fonts._families_for(frozenset("细胞さく"))[1]:
        pytest.skip("No font for Chinese and Japanese is installed")
    with warnings.catch_warnings(action="error"):
        assert drawn("细さ", tmp_path / "one.png") != drawn("胞く", tmp_path / "other.png")


def test_without_such_a_font_there_is_a_warning_with_the_remedy(tmp_path, monkeypatch):
    monkeypatch.setattr(font_manager, "findSystemFonts", list)
    with pytest.warns(cx.InputWarning, match="No installed font has 核.*Noto Sans CJK"):
        drawn("核", tmp_path / "figure.png")
