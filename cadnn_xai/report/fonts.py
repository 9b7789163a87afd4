"""Figures whose names are legible in any script that the machine has a font for."""

import warnings
from functools import cache
from typing import Any

from matplotlib import font_manager
from matplotlib.figure import Figure
from matplotlib.text import Text

from ..errors import warn

# Matplotlib would warn of each letter, where `savefig` below warns once and gives the remedy.
warnings.filterwarnings("ignore", "Glyph .* missing from", module=__name__)


@cache
def _letters_in(path: str) -> frozenset[str]:
    try:
        return frozenset(map(chr, font_manager.get_font(path).get_charmap()))
    except (RuntimeError, OSError):  # such as a font of coloured bitmaps
        return frozenset()


@cache
def _families_for(letters: frozenset[str]) -> tuple[list[str], frozenset[str]]:
    """Installed fonts that have these letters, and the letters that none has."""
    families = []
    # Matplotlib's own list of fonts is cached on disk, and would miss one that was installed after a warning.
    for path in sorted(font_manager.findSystemFonts(), key=lambda path: ("Regular" not in path, path)):
        if letters and letters & _letters_in(path):
            font_manager.fontManager.addfont(path)
            families.append(font_manager.get_font(path).family_name)
            letters -= _letters_in(path)
    return families, letters


class LegibleFigure(Figure):
    def savefig(self, *arguments: Any, **options: Any) -> None:
        texts = self.findobj(Text)
        letters = {letter for text in texts for letter in text.get_text() if not letter.isspace()}
        if lacking := frozenset(letters - _letters_in(font_manager.findfont(font_manager.FontProperties()))):
            families, lacking = _families_for(lacking)
            for text in texts:
                text.set_fontfamily(list(dict.fromkeys([*text.get_fontfamily(), *families])))
        if lacking:
            warn(
                f"No installed font has {''.join(sorted(lacking)[:10])}, so figures show boxes in their place. "
                "Install one that does, such as Noto Sans CJK, and run this again."
            )
        super().savefig(*arguments, **options)
