"""A card leads with its causes for review, and its question can be answered on the page."""

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect

pytestmark = [pytest.mark.slow, pytest.mark.filterwarnings("ignore::cadnn_xai.errors.InputWarning")]


def test_either_answer_shows_what_intervening_would(cli, visit, explainer, data, tmp_path):
    noise = np.random.default_rng(0).integers(256, size=explainer.image_shape, dtype=np.uint8)
    clear = next(row for row, answer in enumerate(explainer.explain(data.images[:20])) if not answer.review)
    files = tmp_path / "noise.png", tmp_path / "clear.png"
    for file, image in zip(files, (noise, data.images[clear]), strict=True):
        Image.fromarray(image).save(file)
    explainer.save(tmp_path / "mapped")
    assert cli("explain", tmp_path / "mapped", *files, "--html", tmp_path / "cards.html")[0] == 0
    page, (answer,) = visit(tmp_path / "cards.html"), explainer.explain(noise[None])
    assert page.locator(".card").last.inner_text().startswith("No cause for review")
    page.select_option("[name=show]", "review")
    assert page.locator(".card").inner_text().startswith(f"Review: {', '.join(answer.review)}")
    for button, value in (("Yes", True), ("No", False)):
        page.get_by_role("button", name=button, exact=True).click()
        (after,) = explainer.explain(noise[None], intervene={answer.ask: value})
        expect(page.locator(".outcome strong")).to_have_text(f"{str(after).splitlines()[0]}.")
