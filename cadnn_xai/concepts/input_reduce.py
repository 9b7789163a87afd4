"""Input Reduce (Figure 6 of the mapping paper), with features ranked by input perturbation (Heaton et al., 2017)."""

from collections.abc import Generator, Sequence
from dataclasses import replace

import numpy as np

from ..fitting.likelihood import balanced_weights
from ..fitting.mappings import MappingNetwork
from ..io.progress import log
from .mapping import Examples, train_mappings

PATIENCE = 8
REMOVED_SHARE = 0.2
_CHUNK = 512


def perturbation_importance(
    mapping: MappingNetwork, features: np.ndarray, labels: np.ndarray, columns: np.ndarray, seed: int
) -> np.ndarray:
    """The balanced loss with each of these columns shuffled in turn.

    Shuffling one column moves the first layer's input by a rank-one term, so no column needs a pass of its own.
    """
    known = ~np.isnan(labels)
    features, labels = features[known], labels[known]
    shares = balanced_weights(labels[:, None])[:, 0]
    first = features @ mapping.weights[0] + mapping.weights[1]
    order = np.random.default_rng(seed).permutation(len(labels))
    losses = []
    for part in np.split(columns, range(_CHUNK, len(columns), _CHUNK)):
        values = features[:, part]
        logits = mapping.logits_after_first(
            first[:, None] + (values[order] - values)[..., None] * mapping.weights[0][part]
        )
        losses.append(shares @ (np.logaddexp(0, logits) - labels[:, None] * logits))
    return np.concatenate(losses)


def _search(
    layers: Sequence[np.ndarray], features: np.ndarray, labels: np.ndarray, most: int, seed: int
) -> Generator[np.ndarray, MappingNetwork, tuple[np.ndarray, MappingNetwork]]:
    """Figure 6 for one concept. It yields each set of columns to try, and is sent the network trained on them."""
    best_columns, best = np.array([], int), None
    for layer in reversed(layers):
        columns, patience, best_before = np.union1d(best_columns, layer), PATIENCE, best
        while len(columns):
            mapping = yield columns
            if len(columns) > most:
                pass  # not yet a candidate, so no failure either
            elif best is None or (mapping.accuracy, -len(columns)) > (best.accuracy, -len(best_columns)):
                best_columns, best, patience = columns, mapping, PATIENCE
            else:
                patience -= 1  # the figure tests `patience`, which never changes; the running count is meant
                if patience < 0:
                    break
            ranked = np.argsort(perturbation_importance(mapping, features, labels, columns, seed), kind="stable")
            columns = np.sort(columns[ranked[max(1, int(REMOVED_SHARE * len(columns))) :]])
        if best is best_before:
            break
    assert best is not None
    return best_columns, best


def _train_on(
    train: Examples, validation: Examples, wanted: Sequence[np.ndarray], hidden: Sequence[int], seed: int
) -> list[MappingNetwork]:
    """Train on the wanted columns only."""
    width, columns = train.features.shape[1], np.unique(np.concatenate(wanted))
    masks = np.stack([np.isin(columns, read) for read in wanted])
    narrow = [Examples(np.ascontiguousarray(part.features[:, columns]), part.labels) for part in (train, validation)]
    mappings = []
    for mapping in train_mappings(narrow[0], narrow[1], hidden, seed=seed, masks=masks):
        kernel = np.zeros((width, mapping.weights[0].shape[1]), np.float32)
        kernel[columns] = mapping.weights[0]
        mappings.append(replace(mapping, weights=[kernel, *mapping.weights[1:]]))
    return mappings


def input_reduce(
    train: Examples, validation: Examples, layer_sizes: Sequence[int], hidden: Sequence[int], *, most: int, seed: int
) -> list[tuple[np.ndarray, MappingNetwork]]:
    """For each concept, at most `most` columns and the network that reads them. Layers are given input first."""
    layers = np.split(np.arange(sum(layer_sizes)), np.cumsum(layer_sizes)[:-1])
    searches = [_search(layers, validation.features, labels, most, seed) for labels in validation.labels.T]
    wanted = [next(search) for search in searches]
    results: dict[int, tuple[np.ndarray, MappingNetwork]] = {}
    rounds = 0
    while len(results) < len(searches):
        rounds += 1
        if rounds % 10 == 0:
            log.info("Input Reduce, round %d: %d of %d concepts done", rounds, len(results), len(searches))
        searching = [index for index in range(len(searches)) if index not in results]
        parts = [Examples(part.features, part.labels[:, searching]) for part in (train, validation)]
        trained = _train_on(parts[0], parts[1], [wanted[index] for index in searching], hidden, seed)
        for index, mapping in zip(searching, trained, strict=True):
            try:
                wanted[index] = searches[index].send(mapping)
            except StopIteration as finished:
                results[index] = finished.value
    return [results[index] for index in range(len(searches))]
