"""Non-negative factorisation by coordinate descent (Cichocki and Phan, 2009), steadied by a consensus of several fits.

scikit-learn's needs twice the rounds from its own starts, and one fit of either gives other parts with each seed.
"""

import numpy as np

from ..io.progress import track

_ROUNDS, _SWEEPS, _FITS = 100, 8, 5
_MOST_ROWS, _FEWEST_ROWS, _MOST_VALUES = 6_000, 1_000, 1_000_000  # for one fit
_STARTS, _ROWS_FOR_STARTS = 500, 2_000
_SAME_PART = 0.7


def _unit(rows: np.ndarray) -> np.ndarray:
    return np.asarray(rows / np.maximum(np.linalg.norm(rows, axis=-1, keepdims=True), 1e-12))


def _sweep(amounts: np.ndarray, overlaps: np.ndarray, products: np.ndarray) -> None:
    for part, row in enumerate(amounts):
        np.maximum(row + products[part] - overlaps[part] @ amounts, 0, out=row)


def amounts_of(parts: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """(N, parts): how much of each unit vector it takes to make each row, with none below 0."""
    overlaps, products = parts @ parts.T, parts @ rows.T
    amounts = np.maximum(np.linalg.inv(overlaps + 1e-3 * np.eye(len(parts), dtype=np.float32)) @ products, 0)
    for _ in range(_SWEEPS):
        _sweep(amounts, overlaps, products)
    return np.asarray(amounts.T)


def correlations(one: np.ndarray, other: np.ndarray) -> np.ndarray:
    """Of each column of one with each of the other. It is 0 for a column that never varies."""
    return np.asarray(_unit((one - one.mean(axis=0)).T) @ _unit((other - other.mean(axis=0)).T).T)


def _starts(rows: np.ndarray, count: int) -> np.ndarray:
    """The rows whose directions between them come nearest to all the others."""
    candidates = _unit(rows[:_STARTS])
    explained = np.square(rows[:_ROWS_FOR_STARTS] @ candidates.T)
    best, chosen = np.zeros((len(explained), 1), np.float32), []
    for _ in range(count):
        chosen.append(np.maximum(explained - best, 0).sum(axis=0).argmax())
        best = np.maximum(best, explained[:, chosen[-1:]])
    return candidates[chosen]


def _fitted(rows: np.ndarray, count: int) -> np.ndarray:
    parts = _starts(rows, count)
    amounts = np.ascontiguousarray(amounts_of(parts, rows).T)
    for _ in range(_ROUNDS):
        overlaps, products = parts @ parts.T, parts @ rows.T
        for _ in range(2):
            _sweep(amounts, overlaps, products)
        overlaps, products = amounts @ amounts.T, amounts @ rows
        for part in range(count):
            better = np.maximum(products[part] - overlaps[part] @ parts + overlaps[part, part] * parts[part], 0)
            if (length := np.linalg.norm(better)) > 0:
                parts[part] = better / length
    return parts


def factorise(rows: np.ndarray, count: int, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """Up to `count` unit vectors that add up to the non-negative `rows`, and how well the fits agree on each.

    Each is the mean of its likenesses in fits to several samples, as in Kotliar et al. (2019). The surest come first.
    """
    size = min(int(np.clip(_MOST_VALUES // rows.shape[1], _FEWEST_ROWS, _MOST_ROWS)), round(0.8 * len(rows)))
    *samples, common = (rows[rng.permutation(len(rows))[:size]] for _ in range(_FITS + 1))
    fits = [_fitted(sample, count) for sample in track(samples, "Factorising")]
    amounts, candidates = np.hstack([amounts_of(parts, common) for parts in fits]), np.vstack(fits)
    alike, free = correlations(amounts, amounts).reshape(-1, _FITS, count), amounts.std(axis=0) > 0
    parts, agreements = list[np.ndarray](), []
    while free.any() and len(parts) < count:
        among_free = np.where(free.reshape(_FITS, count), alike, 0)
        agreement = np.where(free, among_free.max(axis=2).mean(axis=1), -np.inf)
        likenesses = among_free[agreement.argmax()]
        members = (count * np.arange(_FITS) + likenesses.argmax(axis=1))[likenesses.max(axis=1) > _SAME_PART]
        parts.append(_unit(candidates[members].mean(axis=0)))
        agreements.append(agreement.max())
        free[members] = False
    return np.array(parts), np.array(agreements)
