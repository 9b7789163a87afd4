"""Edits by which one source of pictures differs from another. None changes what a picture shows."""

import io
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from PIL import Image
from scipy import fft, ndimage

from ..results import EditStep
from .background import TO_YCC, Background, as_ycc, to_frequencies, visible

_FROM_YCC = np.linalg.inv(TO_YCC)
_KNOTS = 0, 0.2, 0.4, 0.65, 1  # frequencies, where 1 is the highest along an axis
_HUES = {"red": (1, 0, 0), "green": (0, 1, 0), "blue": (0, 0, 1)}
_HUES |= {"blue-green": (0, 1, 1), "purple": (1, 0, 1), "yellow": (1, 1, 0)}
_GAINS_A_SIDE = 9
_SWAP = "background"
_BLOCK = 8
_LOWEST_RIPPLE, _RIPPLE_HEIGHT = 3, 1.4  # in cycles across the picture, and in the logarithm of power


class Adjustment(NamedTuple):
    """`apply` takes float pictures, an amount, and as many pictures from the other source.

    `words` says what an amount makes the pictures and, if its second argument is true, what they were before.
    An amount is tried at each of `starts`, or else at zero. It is then refined by `steps`, between the `limits`.
    """

    apply: Callable[[np.ndarray, np.ndarray, np.ndarray], np.ndarray]
    words: Callable[[np.ndarray, bool], str]
    steps: Sequence[float] = ()
    limits: tuple[float, float] = (-1, 1)
    starts: Sequence[Sequence[float]] = ()
    needs_colour: bool = False


def _either(more: str, less: str) -> Callable[[np.ndarray, bool], str]:
    return lambda amount, before: more if (amount.sum() > 0) != before else less


def _tint_words(amount: np.ndarray, before: bool) -> str:
    shift = -amount if before else amount
    if np.ptp(shift) < abs(shift.mean()):
        return "brighter" if shift.mean() > 0 else "darker"
    hue = max(_HUES, key=lambda name: np.subtract(_HUES[name], np.mean(_HUES[name])) @ shift)
    return f"tinted {hue}"


def _from_ycc(images: np.ndarray) -> np.ndarray:
    return images @ _FROM_YCC.T if images.shape[-1] == 3 else images


def _contrast(images: np.ndarray, amount: np.ndarray, _: np.ndarray) -> np.ndarray:
    middle = images.mean(axis=(1, 2, 3), keepdims=True)
    return np.asarray(middle + np.exp(amount) * (images - middle))


def _colours_turned(images: np.ndarray, factor: complex) -> np.ndarray:
    """Blueness and redness, as a complex number, are multiplied by the factor."""
    turn = np.array([[1, 0, 0], [0, factor.real, -factor.imag], [0, factor.imag, factor.real]], np.float32)
    return np.asarray(images @ (_FROM_YCC @ turn @ TO_YCC).T)


def _lit(images: np.ndarray, down: float, across: float, outwards: float) -> np.ndarray:
    rows, columns = np.meshgrid(*(np.linspace(-1, 1, n, dtype=np.float32) for n in images.shape[1:3]), indexing="ij")
    return np.asarray(images * np.exp(down * rows + across * columns + outwards * (rows**2 + columns**2))[..., None])


def _filtered(images: np.ndarray, log_gain: Callable[[np.ndarray, np.ndarray], np.ndarray]) -> np.ndarray:
    """Each frequency, down and across, is scaled. A cosine transform mirrors the edges, and so adds none."""
    height, width = images.shape[1:3]
    gain = np.exp(log_gain(np.arange(height)[:, None] / height, np.arange(width) / width)).astype(np.float32)
    return np.asarray(fft.idctn(fft.dctn(images, axes=(1, 2)) * gain[..., None], axes=(1, 2)))


def _curve(frequencies: np.ndarray, amount: np.ndarray) -> np.ndarray:
    return np.asarray(np.interp(frequencies, _KNOTS, [0, *amount]))


def _radial(images: np.ndarray, amount: np.ndarray) -> np.ndarray:
    return _filtered(images, lambda down, across: _curve(np.hypot(down, across), amount))


def _in_brightness(change: Callable[[np.ndarray, np.ndarray], np.ndarray]) -> Callable[..., np.ndarray]:
    """Most pictures have little fine detail in their colours, where sharpening would bring out only noise."""

    def apply(images: np.ndarray, amount: np.ndarray, _: np.ndarray) -> np.ndarray:
        brightness = as_ycc(images)[..., :1]
        return np.asarray(images - brightness + change(brightness, amount))

    return apply


def _colour_focus(images: np.ndarray, amount: np.ndarray, _: np.ndarray) -> np.ndarray:
    brightness = as_ycc(images)[..., :1]
    return np.asarray(brightness + _radial(images - brightness, amount))


def _gaussian(variance: float) -> Callable[[np.ndarray, np.ndarray], np.ndarray]:
    return lambda down, across: -(np.pi**2) / 2 * variance * (down**2 + across**2)


def _unsharp_mask(images: np.ndarray, amount: np.ndarray, _: np.ndarray) -> np.ndarray:
    """The amount is a strength, and the variance of the blur that is taken away."""
    return _filtered(images, lambda down, across: np.log1p(-amount[0] * np.expm1(_gaussian(amount[1])(down, across))))


def _generator(donors: np.ndarray) -> np.random.Generator:
    """The same while an amount is fitted, and another for each batch."""
    return np.random.default_rng(int(donors[0].sum()))


def _noise(images: np.ndarray, amount: np.ndarray, donors: np.ndarray) -> np.ndarray:
    """The variances of grey and of coloured noise."""
    rng = _generator(donors)
    grey, coloured = (rng.standard_normal((*images.shape[:3], n), np.float32) for n in (1, images.shape[3]))
    return np.asarray(images + np.sqrt(amount[0]) * grey + np.sqrt(amount[1]) * coloured)


def _denoise(images: np.ndarray, amount: np.ndarray, _: np.ndarray) -> np.ndarray:
    """Faint frequencies are dropped from overlapping blocks, which keeps edges (Yu and Sapiro, 2011)."""
    planes, (height, width) = np.moveaxis(as_ycc(images), -1, 1), images.shape[1:3]
    basis, total, shifts = to_frequencies(_BLOCK), np.zeros_like(planes), ((1, 3), (3, 7), (5, 1), (7, 5))
    for top, left in shifts:
        margins = (top, -(top + height) % _BLOCK), (left, -(left + width) % _BLOCK)
        padded = np.pad(planes, [(0, 0), (0, 0), *margins], "symmetric")
        blocks = padded.reshape(-1, _BLOCK, padded.shape[3] // _BLOCK, _BLOCK).swapaxes(1, 2)
        spectra = blocks.reshape(-1, _BLOCK**2) @ basis
        spectra[:, 1:] *= np.abs(spectra[:, 1:]) > amount[0]
        cleaned = (spectra @ basis.T).reshape(blocks.shape).swapaxes(1, 2).reshape(padded.shape)
        total += cleaned[..., top : top + height, left : left + width]
    return _from_ycc(np.moveaxis(total / len(shifts), 1, -1))


def _specks(images: np.ndarray, amount: np.ndarray, donors: np.ndarray) -> np.ndarray:
    """The shares of black and of white pixels."""
    draws = _generator(donors).random((*images.shape[:3], 1), np.float32)
    return np.where(draws < amount[0], np.float32(0), np.where(draws > 1 - amount[1], np.float32(255), images))


def _despeckle(images: np.ndarray, amount: np.ndarray, _: np.ndarray) -> np.ndarray:
    median = images
    for axis in (1, 2):
        before, after = (np.take(median, np.arange(median.shape[axis]) + n, axis, mode="clip") for n in (-1, 1))
        median = np.clip(median, np.minimum(before, after), np.maximum(before, after))
    return np.where(np.abs(images - median) > amount[0], median, images)


def _by_pillow(images: np.ndarray, change: Callable[[Image.Image], Image.Image]) -> np.ndarray:
    pixels = as_pixels(images if images.shape[-1] == 3 else images[..., 0])
    return np.array([change(Image.fromarray(image)) for image in pixels], np.float32).reshape(images.shape)


def _jpeg(images: np.ndarray, amount: np.ndarray, _: np.ndarray) -> np.ndarray:
    def compressed(picture: Image.Image) -> Image.Image:
        picture.save(file := io.BytesIO(), "JPEG", quality=int(amount[0]))
        return Image.open(file)

    return _by_pillow(images, compressed)


def _enlarged(images: np.ndarray, amount: np.ndarray, _: np.ndarray) -> np.ndarray:
    small = max(1, round(images.shape[2] * float(amount[0]))), max(1, round(images.shape[1] * float(amount[0])))
    return _by_pillow(images, lambda picture: picture.resize(small).resize(picture.size, Image.Resampling.NEAREST))


def ripples_between(images: np.ndarray, others: np.ndarray) -> np.ndarray:
    """The positions in a spectrum where one set has a narrow peak and the other has none."""
    one, other = (np.log(np.abs(fft.rfft2(visible(part).mean(axis=-1))) ** 2 + 1).mean(0) for part in (images, others))
    heights = one - other - ndimage.median_filter(one - other, 5, mode="wrap")
    cycles = np.hypot(fft.fftfreq(len(one), 1 / len(one))[:, None], np.arange(one.shape[1]))
    heights = np.abs(heights) * (cycles >= _LOWEST_RIPPLE)
    if (heights > _RIPPLE_HEIGHT).sum() > len(one) // 2:  # a frame, say, whose frequencies also hold the object
        return np.empty(0, int)
    return np.flatnonzero(ndimage.binary_propagation(heights > _RIPPLE_HEIGHT, mask=heights > _RIPPLE_HEIGHT / 3))


def _ripples(images: np.ndarray, amount: np.ndarray, donors: np.ndarray) -> np.ndarray:
    """Those frequencies are taken from the donors, which adds stripes or removes them, wherever they fall."""
    difference = fft.rfft2(donors - images, axes=(1, 2))
    taken = np.isin(np.arange(difference[0, ..., 0].size), amount).reshape(*difference.shape[1:3], 1)
    return np.asarray(images + fft.irfft2(difference * taken, images.shape[1:3], axes=(1, 2)))


def restoring(spoilt: np.ndarray, originals: np.ndarray) -> EditStep:
    """Wiener's filter: the gains by frequency, of brightness and of colour, that best bring back the originals."""
    have, want = (fft.dctn(as_ycc(visible(part).astype(np.float32)), axes=(1, 2)) for part in (spoilt, originals))
    planes = [slice(1), slice(1, 3)][: have.shape[-1]]
    gains = [
        (have * want)[..., plane].sum((0, 3)) / (np.square(have[..., plane]).sum((0, 3)) + 1e-6) for plane in planes
    ]
    smooth = ndimage.gaussian_filter(gains, (0, *np.divide(have.shape[1:3], 6 * _GAINS_A_SIDE)), mode="nearest")
    rows, columns = (np.linspace(0, length - 1, _GAINS_A_SIDE).round().astype(int) for length in have.shape[1:3])
    knots = smooth[:, rows[:, None], columns].astype(float)
    knots[:, 0, 0] = 1
    return {"edit": "restore", "amount": knots.ravel().round(3).tolist()}


def _restore(images: np.ndarray, amount: np.ndarray, _: np.ndarray) -> np.ndarray:
    knots = amount.reshape(-1, _GAINS_A_SIDE, _GAINS_A_SIDE)[[0, 1, 1][: images.shape[-1]]]
    gains = ndimage.zoom(knots, (1, *np.divide(images.shape[1:3], _GAINS_A_SIDE)), order=1, mode="nearest")
    return _from_ycc(fft.idctn(fft.dctn(as_ycc(images), axes=(1, 2)) * np.moveaxis(gains, 0, -1), axes=(1, 2)))


def background_swap(background: Background) -> EditStep:
    """It needs no name for the difference, but leaves the middle of the picture as it was."""
    return {"edit": _SWAP, "amount": [background.side, *background.corners.ravel().tolist()]}


def is_swap(steps: Sequence[EditStep]) -> bool:
    return any(step["edit"] == _SWAP for step in steps)


def _swap(images: np.ndarray, amount: np.ndarray, donors: np.ndarray) -> np.ndarray:
    background = Background((images.shape[1], images.shape[2]), int(amount[0]), amount[1:].astype(int).reshape(-1, 2))
    return background.swapped(images, donors)


_SHARPER = _either("sharper", "blurrier")
_GAINS = [0.2] * (len(_KNOTS) - 1)
# Where two fit alike, the earlier is taken.
EDITS = {
    "brightness": Adjustment(lambda images, amount, _: images + amount, _either("brighter", "darker"), [3], (-90, 90)),
    "tint": Adjustment(lambda images, amount, _: images + amount, _tint_words, [3] * 3, (-90, 90), needs_colour=True),
    "exposure": Adjustment(lambda images, amount, _: images * np.exp(amount), _either("brighter", "darker"), [0.03]),
    "white balance": Adjustment(
        lambda images, amount, _: images * np.exp(amount), _tint_words, [0.03] * 3, needs_colour=True
    ),
    "contrast": Adjustment(
        _contrast, _either("higher in contrast", "lower in contrast"), [-0.05], starts=[[-0.2], [0.2]]
    ),
    "gamma": Adjustment(
        lambda images, amount, _: 255 * (images.clip(0, 255) / 255) ** np.exp(amount),
        _either("darker in the middle tones", "lighter in the middle tones"),
        [0.1],
    ),
    "saturation": Adjustment(
        lambda images, amount, _: _colours_turned(images, complex(np.exp(amount[0]))),
        _either("stronger in colour", "paler in colour"),
        [0.1],
        (-4, 1.5),
        needs_colour=True,
    ),
    "hue": Adjustment(
        lambda images, amount, _: _colours_turned(images, np.exp(1j * amount[0])),
        lambda *_: "shifted in hue",
        [0.1],
        needs_colour=True,
    ),
    "vignette": Adjustment(
        lambda images, amount, _: _lit(images, 0, 0, amount[0]),
        _either("lighter towards the corners", "darker towards the corners"),
        [-0.02],
    ),
    "side light": Adjustment(
        lambda images, amount, _: _lit(images, amount[0], amount[1], 0), lambda *_: "lit from another side", [0.02] * 2
    ),
    "blur": Adjustment(
        lambda images, amount, _: _filtered(images, _gaussian(amount[0])),
        _either("blurrier", "sharper"),
        [0.05],
        (0, 36),
        [[0.1], [0.6], [3]],
    ),
    "motion": Adjustment(
        lambda images, amount, _: ndimage.uniform_filter(images, (1, *amount.astype(int), 1)),
        _either("smeared, as by motion", "less smeared"),
        starts=[size for length in (3, 5, 9) for size in ([1, length], [length, 1])],
    ),
    "sharpening": Adjustment(_unsharp_mask, _SHARPER, [0.1, 0.2], (0, 9), [[0.7, 1], [0.7, 4]]),
    "focus": Adjustment(_in_brightness(_radial), _SHARPER, _GAINS, (-5, 2.5)),
    "focus down": Adjustment(
        _in_brightness(lambda images, amount: _filtered(images, lambda down, _: _curve(down, amount))),
        _either("sharper from top to bottom", "blurrier from top to bottom"),
        _GAINS,
        (-5, 2.5),
    ),
    "focus across": Adjustment(
        _in_brightness(lambda images, amount: _filtered(images, lambda _, across: _curve(across, amount))),
        _either("sharper from side to side", "blurrier from side to side"),
        _GAINS,
        (-5, 2.5),
    ),
    "colour focus": Adjustment(
        _colour_focus, _either("sharper in colour", "blurrier in colour"), _GAINS, (-5, 2.5), needs_colour=True
    ),
    "noise": Adjustment(_noise, _either("noisier", "less noisy"), [0.5] * 2, (0, 2_500), [[0, 2], [0, 30], [10, 0]]),
    "denoise": Adjustment(_denoise, _either("less noisy", "noisier"), [2], (0, 150), [[4], [12], [36]]),
    "specks": Adjustment(_specks, _either("speckled", "less speckled"), [0.003] * 2, (0, 0.2), [[0.005, 0.005]]),
    "despeckle": Adjustment(_despeckle, _either("less speckled", "speckled"), starts=[[15], [50]]),
    "JPEG": Adjustment(
        _jpeg, _either("more compressed", "less compressed"), starts=[[q] for q in (90, 75, 55, 40, 25, 12)]
    ),
    "enlargement": Adjustment(
        _enlarged, _either("more pixelated", "less pixelated"), starts=[[n / 16] for n in range(4, 15)]
    ),
    "ripples": Adjustment(_ripples, lambda *_: "set apart by stripes or a regular pattern"),
}
OF_DETAIL = {
    "blur",
    "motion",
    "sharpening",
    "focus",
    "focus down",
    "focus across",
    "colour focus",
    "JPEG",
    "enlargement",
}
# The opposite amount undoes these.
OF_TONE = {"brightness", "tint", "exposure", "white balance", "contrast", "gamma", "saturation", "hue"}
OF_TONE |= {"vignette", "side light"}
_APPLY = {name: edit.apply for name, edit in EDITS.items()} | {_SWAP: _swap, "restore": _restore}


def as_pixels(images: np.ndarray) -> np.ndarray:
    return np.asarray(np.rint(images).clip(0, 255), np.uint8)


def edited(images: np.ndarray, steps: Sequence[EditStep], donors: np.ndarray) -> np.ndarray:
    """As whole numbers from 0 to 255. `donors` are pictures of the source that these are to resemble."""
    changed = visible(images).astype(np.float32)
    donors = visible(donors)[np.arange(len(images)) % len(donors)]
    for step in steps:
        changed = _APPLY[step["edit"]](changed, np.array(step["amount"], np.float32), donors)
    return as_pixels(np.concatenate([changed, images[..., changed.shape[-1] :]], axis=-1))
