"""Backgrounds by the data's masks, which serve wherever in the picture the objects are."""

import numpy as np
from scipy import ndimage

from ...data.dataset import ConceptDataset
from ...data.edits.pictures import hidden
from ...data.regions import Regions

Masks = dict[int, np.ndarray]  # by row
FEWEST_MASKS = 15
_MARGIN = 1 / 50  # of the image's side: an object's edge belongs to it


class Objects:
    """The images' masks, grown by a margin."""

    def __init__(self, data: ConceptDataset) -> None:
        self._data, self._regions = data, Regions(data)
        self._margin = max(1, round(_MARGIN * np.mean(data.images.shape[1:3])))

    def masked(self, rows: np.ndarray, most: int) -> Masks:
        """The first of these rows that have a mask, each with it."""
        masks: Masks = {}
        for row in rows.tolist() if self._data.masks else ():
            if len(masks) < most and (mask := self._regions.of_object(row)) is not None:
                masks[row] = ndimage.binary_dilation(mask, iterations=self._margin)
        return masks

    def swapped(self, hosts: Masks, donors: Masks) -> np.ndarray:
        """Each host's object on the next donor's background, from which the donor's own has been painted out."""
        images, others, swaps = self._data.images, list(donors.items()), []
        for turn, (row, mask) in enumerate(hosts.items(), 1):
            donor, its_mask = others[turn % len(others)]
            kept = np.maximum(ndimage.gaussian_filter(mask.astype(np.float32), self._margin / 2), mask)[..., None]
            swaps.append(kept * images[row] + (1 - kept) * hidden(np.asarray(images[donor]), its_mask))
        return np.asarray(np.rint(swaps), np.uint8)
