import subprocess
import sys

import numpy as np
import pytest
from sklearn.ensemble import RandomForestRegressor
from sklearn.model_selection import KFold, cross_val_score

from rheoid.infer.estimators.forest import Forest
from rheoid.infer.estimators.forest_training import grid_search, grow, grow_to_depths, importance

FEATURES = np.random.default_rng(0).random((300, 4))
VALUES = np.column_stack([np.sin(6 * FEATURES[:, 2]), FEATURES[:, 0] ** 2])


@pytest.fixture(scope="module")
def forest():
    return grow(FEATURES, VALUES, depth=7, trees=12, seed=3)


def test_each_tree_votes_as_in_scikit_learn(forest):
    # Many rows take several batches, and those on a threshold test the rounding.
    edges = np.repeat(forest.number[forest.jump > 0][:, None], 4, axis=1)
    rows = np.vstack([np.random.default_rng(1).random((3000, 4)), edges])
    votes = Forest(**vars(forest)).votes(rows)
    for index, column in enumerate(VALUES.T):
        peer = RandomForestRegressor(12, max_depth=7, random_state=3).fit(FEATURES, column)
        assert np.array_equal(votes[:, index].T, [tree.predict(rows) for tree in peer.estimators_])
        assert votes[:, index].mean(-1) == pytest.approx(peer.predict(rows), abs=1e-14)
    assert np.array_equal(forest.votes(rows[:1]), votes[:1])
    assert forest.votes(rows[:0]).shape == (0, 2, 12)


def test_a_cut_forest_is_a_shallow_one():
    cut = grow_to_depths(FEATURES, VALUES, [2, 9], trees=5, seed=0)[0]
    shallow = grow(FEATURES, VALUES, depth=2, trees=5, seed=0)
    assert cut.votes(FEATURES) == pytest.approx(shallow.votes(FEATURES))


def test_grid_search_scores_as_scikit_learn_does():
    grid = grid_search(FEATURES, VALUES, [1, 3], [2, 8], seed=1, folds=4)
    folds = KFold(4, shuffle=True, random_state=1)
    for row, column, index in np.ndindex(grid.r2.shape):
        peer = RandomForestRegressor(grid.trees[column], max_depth=grid.depths[row], random_state=1)
        scores = cross_val_score(peer, FEATURES, VALUES[:, index], cv=folds)
        assert grid.r2[row, column, index] == pytest.approx(scores.mean())
    assert grid.best == (3, 8)


def test_importance_finds_the_feature_that_matters(forest):
    lost = importance(forest, FEATURES, VALUES, np.random.default_rng(0))
    # Shuffling a parameter's only cause takes R2 from 1 to -1.
    assert lost == pytest.approx(np.array([[0, 0, 2, 0], [2, 0, 0, 0]]), abs=0.3)


@pytest.mark.parametrize(
    ("name", "damage"),
    [
        ("jump", lambda jump: -jump),
        ("jump", lambda jump: jump + 1),
        ("jump", lambda jump: jump.astype(float)),
        ("roots", lambda roots: roots + 10**6),
        ("roots", np.ravel),
        ("feature", lambda feature: feature[:-1]),
        ("number", lambda number: number * np.nan),
    ],
)
def test_damaged_arrays_are_refused(forest, name, damage):
    with pytest.raises(ValueError, match="do not describe trees"):
        Forest(**vars(forest) | {name: damage(getattr(forest, name))})


def test_applying_imports_no_training_library():
    code = "import sys, rheoid.infer.estimators.forest; sys.exit('sklearn' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
