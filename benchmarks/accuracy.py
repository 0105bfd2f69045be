"""`method=auto` beside tuned CART and LightGBM: held-out AUC on real credit data, and time."""

from functools import partial

import lightgbm
import numpy as np
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import GridSearchCV, RepeatedStratifiedKFold
from sklearn.tree import DecisionTreeClassifier

import whytree
from benchmarks.data import mixed_table
from benchmarks.fitting import as_arrays, fit_sklearn
from benchmarks.timing import median_seconds, print_header, print_row
from tests.shared_data import FILES, FOLDER
from whytree.data.options import ReadingOptions
from whytree.data.training_file import read_training_file
from whytree.learn.fit import train
from whytree.learn.options import TrainingOptions

NAMES = [
    "german_credit", "taiwan_default", "hmeq", "heloc", "crx", "lendingclub_2007_2011",
    "hmda_modern_sample",
]  # fmt: skip
GRID = {"max_leaf_nodes": [4, 8, 16, 32], "min_samples_leaf": [5, 20, 100]}


def peer_matrix(features, columns, one_hot):
    """Special values get their own 0/1 columns. Categories are one-hot, or else codes."""
    parts, categories = [], []
    for feature, column in zip(features, columns, strict=True):
        if column.amounts is not None:
            parts.append(column.amounts)
            parts += [column.levels == code for code in range(1, len(feature.levels) + 1)]
        elif one_hot:
            parts += [column.levels == code for code in feature.level_codes]
        else:
            categories.append(len(parts))
            parts.append(column.levels)
    return np.array(parts, np.float32).T, categories


def tuned_cart(matrix, target):
    tree = DecisionTreeClassifier(random_state=0)
    return GridSearchCV(tree, GRID, scoring="roc_auc", cv=5, n_jobs=2).fit(matrix, target)


def boosted(matrix, target, categories):
    model = lightgbm.LGBMClassifier(
        n_estimators=300,
        learning_rate=0.03,
        num_leaves=16,
        colsample_bytree=0.8,
        n_jobs=2,
        verbose=-1,
    )
    return model.fit(matrix, target, categorical_feature=categories)


def whytree_scores(learn, test, options):
    """Risks for the test file, each decline's number of reasons, and the model's leaves."""
    model = whytree.fit(learn, folds=0, **options)
    declines = model.decide_all(test).filter(decision="declined")
    reasons = declines["principal_reasons"].str.count_matches(" | ", literal=True) + 1
    # An applicant who is referred for an unseen value has no risk, but has an estimate.
    return model.estimates(test)[:, 1], reasons.to_numpy(), model.summary.leaves


def load(name):
    target, options, _ = FILES[f"{name}.csv"]
    data, options = (FOLDER / f"{name}.csv").read_bytes(), {"target": target, **options}
    return data, options, read_training_file(data, ReadingOptions(**options))


def folds_of(target):
    return RepeatedStratifiedKFold(n_splits=5, n_repeats=3, random_state=0).split(target, target)


def measure_whytree(name, method="auto"):
    data, options, training = load(name)
    header, *lines = data.splitlines()
    aucs, reasons, leaves = [], [], []
    for learn, test in folds_of(training.rows.target):
        files = [b"\n".join([header, *(lines[row] for row in rows)]) for rows in (learn, test)]
        risks, counts, size = whytree_scores(*files, options | {"method": method})
        aucs.append(roc_auc_score(training.rows.target[test], risks))
        reasons.append(counts)
        leaves.append(size)
    return np.mean(aucs), np.mean(leaves), np.mean(np.concatenate(reasons) <= 4)


def measure_boosting(name):
    *_, training = load(name)
    coded, categories = peer_matrix(training.features, training.rows.columns, one_hot=False)
    return mean_auc(partial(boosted, categories=categories), coded, training.rows.target)


def mean_auc(fit, matrix, target):
    return np.mean(
        [
            roc_auc_score(
                target[test], fit(matrix[learn], target[learn]).predict_proba(matrix[test])[:, 1]
            )
            for learn, test in folds_of(target)
        ]
    )


def measure_peers(name):
    *_, training = load(name)
    one_hot, _ = peer_matrix(training.features, training.rows.columns, one_hot=True)
    return mean_auc(tuned_cart, one_hot, training.rows.target), measure_boosting(name)


def accuracy():
    print_header(
        "Held-out AUC",
        "Tuned CART",
        "Whytree",
        "LightGBM",
        "Leaves",
        "Declines with up to 4 reasons",
    )
    figures = {}
    for name in [*NAMES, "mean"]:
        if name == "mean":
            figures[name] = np.mean(list(figures.values()), axis=0)
        else:
            figures[name] = (*measure_peers(name), *measure_whytree(name))
        cart, boosting, ours, leaves, few = figures[name]
        print_row(
            name, f"{cart:.4f}", f"{ours:.4f}", f"{boosting:.4f}", f"{leaves:.0f}", f"{few:.1%}"
        )


def speed():
    taiwan, options, training = load("taiwan_default")
    german, german_options, _ = load("german_credit")
    matrix, _ = peer_matrix(training.features, training.rows.columns, one_hot=True)
    table = mixed_table(1_000_000, seed=5)
    large, (_, large_matrix, large_target) = table.write_csv().encode(), as_arrays(table)
    seconds = median_seconds(
        {
            "grid": lambda: tuned_cart(matrix, training.rows.target),
            "taiwan": lambda: train(taiwan, TrainingOptions(folds=0, **options)),
            "german": lambda: train(german, TrainingOptions(**german_options)),
        }
    ) | median_seconds(
        {
            "large": lambda: train(large, TrainingOptions(target="y", adverse="1", folds=0)),
            "fit": lambda: fit_sklearn(large_matrix, large_target, "gini", 8),
        },
        rounds=1,
    )
    print_header("`auto`, reading included", "Whytree", "scikit-learn")
    for title, ours, peer, what in (
        ("taiwan_default, `folds=0`", "taiwan", "grid", "the grid search on taiwan_default"),
        ("german_credit (1,000 rows), default options", "german", "grid", "the same"),
        ("1,000,000 by 20, `folds=0`", "large", "fit", "one depth-8 fit"),
    ):
        ratio = seconds[peer] / seconds[ours]
        print_row(title, f"{seconds[ours]:.3g} s", f"{seconds[peer]:.3g} s ({ratio:.1f}x), {what}")


def main():
    if not FOLDER.exists():
        print("\nSkipped accuracy: the real data is not in ../shared/data.")
        return
    accuracy()
    speed()
