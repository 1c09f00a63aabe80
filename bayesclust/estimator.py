"""A scikit-learn estimator. `import bayesclust` does not load this, nor scikit-learn."""

from collections.abc import Sequence
from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from bayesclust.analysis.placing import Placements, place_items
from bayesclust.analysis.search import search
from bayesclust.data.scale import ScaleOption
from bayesclust.data.similarity import Similarity
from bayesclust.errors import InputError, notify
from bayesclust.randomness import RandomSeed

try:
    from sklearn.base import BaseEstimator, TransformerMixin
    from sklearn.utils import Tags
    from sklearn.utils.validation import check_is_fitted, validate_data
except ImportError as error:
    raise ImportError(
        "ContrastClustering needs the extra 'sklearn': pip install \"bayesclust[sklearn]\"."
    ) from error

__all__ = ["ContrastClustering"]


class ContrastClustering(TransformerMixin, BaseEstimator):
    """Overlapping features of items, from a precomputed matrix of their similarities.

    Parameters
    ----------
    model : "contrast", "mixed", "asymmetric" or "ratio", default "contrast"
    sigma : float or "auto", default "auto"
    structure_cost : bool, default True
    rho, n_features, max_features, effort, random_seed, n_jobs, progressbar
        As for `search`.
    dissimilarity : bool, optional
    scale : (low, high) or "identity", optional
        As for `Similarity`.

    Attributes
    ----------
    fit_ : Fit
        For the posterior, the report and all else that the package does.
    features_ : ndarray of bool, items × features
    weights_ : ndarray
    constant_, rho_, sigma_ : float
    n_features_in_ : int
        The number of training items.
    feature_names_in_ : ndarray of str
        Their labels, if the matrix was a DataFrame.
    """

    def __init__(
        self,
        *,
        model: str = "contrast",
        sigma: float | str = "auto",
        rho: float | Sequence[float] | str | None = None,
        structure_cost: bool = True,
        n_features: int | None = None,
        max_features: int | None = None,
        dissimilarity: bool | None = None,
        scale: ScaleOption = None,
        effort: float = 1,
        random_seed: RandomSeed = 0,
        n_jobs: int | None = None,
        progressbar: bool = False,
    ) -> None:
        self.model = model
        self.sigma = sigma
        self.rho = rho
        self.structure_cost = structure_cost
        self.n_features = n_features
        self.max_features = max_features
        self.dissimilarity = dissimilarity
        self.scale = scale
        self.effort = effort
        self.random_seed = random_seed
        self.n_jobs = n_jobs
        self.progressbar = progressbar

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.pairwise = True
        tags.input_tags.allow_nan = True
        return tags

    def _validated(self, X: ArrayLike, **options: int | bool) -> np.ndarray:
        return validate_data(self, X, dtype=float, ensure_all_finite="allow-nan", **options)

    def fit(self, X: ArrayLike, y: object = None) -> Self:
        """Search a square matrix, in which NaN marks a missing pair. The diagonal is ignored."""
        if isinstance(X, Similarity):
            raise InputError("X must be a square matrix. For a Similarity, use bayesclust.search.")
        matrix = self._validated(X, ensure_min_samples=2, ensure_min_features=2, copy=True)
        if matrix.shape[0] != matrix.shape[1]:
            raise InputError(f"X must be a square matrix, but its shape is {matrix.shape}.")
        labels = None
        if isinstance(X, pd.DataFrame):
            labels = X.columns
            if X.index.is_unique and set(X.index) == set(labels):
                matrix = matrix[X.index.get_indexer(labels)]  # the rows may be in another order
        options = self.get_params()
        reading = {name: options.pop(name) for name in ("dissimilarity", "scale")}
        fit = search(Similarity(matrix, labels=labels, **reading), **options)
        if fit.interrupted:
            raise KeyboardInterrupt  # or a grid search would score it, and go on
        self.fit_ = fit
        self.features_ = fit.features.to_numpy()
        self.weights_ = fit.weights.to_numpy()
        self.constant_ = fit.constant
        self.rho_ = fit.rho
        self.sigma_ = fit.sigma
        self._training = matrix
        return self

    def _placed(self, X: ArrayLike) -> tuple[Placements, np.ndarray]:
        check_is_fitted(self, "fit_")
        rows = self._validated(X, reset=False, copy=True)
        pairs = self.fit_.data.scale.to_raw(self.fit_.data.values)
        for row in rows:  # a training item has its pairs as they were read, and no diagonal
            is_same = np.isclose(self._training, row, rtol=1e-6, atol=0, equal_nan=True)
            same = np.flatnonzero(is_same.all(axis=1))
            if len(same):
                row[:] = pairs[same[0]]
        settings = self.fit_.settings
        assert settings is not None
        return place_items(self.fit_, rows, settings.random_seed, self.progressbar), rows

    def transform(self, X: ArrayLike) -> np.ndarray:
        """From items × training items, give the probability that each item has each feature."""
        placement = self._placed(X)[0]
        notify(*placement.notices)
        return placement.probabilities.to_numpy(copy=True)

    def score(self, X: ArrayLike, y: object = None) -> float:
        """The log predictive density of items × training items, per similarity. Higher is better.

        The items' memberships are summed out, so more features do not always score higher.
        """
        placement, rows = self._placed(X)
        return float(placement.log_densities.sum() / max(np.isfinite(rows).sum(), 1))

    def get_feature_names_out(self, input_features: Sequence[str] | None = None) -> np.ndarray:
        """The features' names, heaviest first."""
        check_is_fitted(self, "fit_")
        if input_features is not None:
            known = getattr(self, "feature_names_in_", input_features)
            if not np.array_equal(input_features, known):
                raise InputError("input_features is not equal to feature_names_in_.")
            if len(input_features) != self.n_features_in_:
                raise InputError(
                    f"input_features should have length equal to {self.n_features_in_}."
                )
        return np.array(self.fit_.names, dtype=object)
