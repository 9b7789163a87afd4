"""For experiments/method_comparison.py, until it passes `Bench` a plain dict."""

from typing import Any


def Recipe(backbone: str | None = None, **options: Any) -> dict[str, Any]:
    return {"backbone": backbone, **options}
