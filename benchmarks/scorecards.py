"""`method=scorecard` beside optbinning, LightGBM and our own tree, on real credit data."""

import io
from functools import partial

import numpy as np
import optbinning
import pandas as pd
import polars as pl
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score

import whytree
from benchmarks.accuracy import NAMES, folds_of, load, measure_boosting, measure_whytree
from benchmarks.timing import against, median_seconds, print_header, print_row
from tests.shared_data import FOLDER
from whytree.data.applicant_file import convert_columns, read_applicant_table
from whytree.data.options import FileOptions
from whytree.decide import decider_of
from whytree.model.json_form import load_model
from whytree.model.routing import Values

FIRST_CODE = -1e9  # below every real amount
SINGLE_APPLICANTS, BATCH_ROWS = 500, 200_000


def peer_frame(training):
    """The columns as Whytree typed them, and the codes that stand for their special values."""
    columns, special = {}, set()
    for feature, column in zip(training.features, training.rows.columns, strict=True):
        if column.amounts is None:
            columns[feature.name] = column.levels.astype(str).astype(object)
            continue
        columns[feature.name] = column.amounts.copy()
        for code in range(1, len(feature.levels) + 1):
            columns[feature.name][column.levels == code] = FIRST_CODE - code
            special.add(FIRST_CODE - code)
    return pd.DataFrame(columns), {f"code {code}": [code] for code in sorted(special)}


def fit_optbinning(frame, target, special):
    binning = optbinning.BinningProcess(list(frame.columns), special_codes=special or None)
    card = optbinning.Scorecard(binning, LogisticRegression(max_iter=1000))
    return card.fit(frame, target, metric_special="empirical", metric_missing="empirical")


def measure_optbinning(training):
    (frame, special), target, aucs = peer_frame(training), training.rows.target, []
    for learn, test in folds_of(target):
        card = fit_optbinning(frame.iloc[learn], target[learn], special)
        aucs.append(roc_auc_score(target[test], card.predict_proba(frame.iloc[test])[:, 1]))
    return np.mean(aucs)


def accuracy():
    print_header(
        "Held-out AUC", "optbinning", "Scorecard", "LightGBM", "Declines with up to 4 reasons"
    )
    figures = {}
    for name in [*NAMES, "mean"]:
        if name == "mean":
            figures[name] = np.mean(list(figures.values()), axis=0)
        else:
            ours, _, few = measure_whytree(name, "scorecard")
            figures[name] = measure_optbinning(load(name)[2]), ours, measure_boosting(name), few
        *aucs, few = figures[name]
        print_row(name, *(f"{each:.4f}" for each in aucs), f"{few:.1%}")


def decide_each(model, applicants):
    return [model.decide(each) for each in applicants]


def deciding_alone(model, batch):
    """Decisions and reasons, with no reading and no text."""
    decider = decider_of(load_model(model.export().encode()))
    inputs = decider.model.inputs
    applicants = convert_columns(read_applicant_table(batch, FileOptions(), inputs), inputs)
    pieces = list(Values.pieces(applicants.columns, applicants.count))
    return lambda: list(map(decider.decide, pieces))


def speed_row(name):
    data, options, training = load(name)
    frame, special = peer_frame(training)
    fit_card = partial(whytree.fit, data, method="scorecard", folds=0, **options)
    fitting = median_seconds(
        {"ours": fit_card, "peer": partial(fit_optbinning, frame, training.rows.target, special)}
    )
    models = {"ours": fit_card(), "tree": whytree.fit(data, folds=0, **options)}
    quote = "'" if name == "german_credit" else '"'
    table = pl.read_csv(io.BytesIO(data), infer_schema=False, quote_char=quote)
    applicants = table.sample(SINGLE_APPLICANTS, seed=0).to_dicts()
    batch = table.sample(BATCH_ROWS, with_replacement=True, seed=0).write_csv().encode()
    singly = median_seconds(
        {key: partial(decide_each, each, applicants) for key, each in models.items()}, 5
    )
    at_once = median_seconds({key: partial(each.decide_all, batch) for key, each in models.items()})
    deciding = median_seconds({key: deciding_alone(each, batch) for key, each in models.items()})
    micros = singly["ours"] / SINGLE_APPLICANTS * 1e6
    print_row(
        name,
        f"{fitting['ours']:.2g} s",
        against(fitting, "peer"),
        f"{micros:.0f} µs ({singly['tree'] / singly['ours']:.2f}x)",
        f"{deciding['ours']:.2g} s ({deciding['tree'] / deciding['ours']:.2f}x)",
        f"{at_once['ours']:.2g} s ({at_once['tree'] / at_once['ours']:.2f}x)",
    )


def main():
    if not FOLDER.exists():
        print("\nSkipped scorecards: the real data is not in ../shared/data.")
        return
    accuracy()
    speed()


def speed():
    print_header(
        "Scorecard",
        "Fit, `folds=0`",
        "optbinning",
        "`decide`",
        f"Deciding {BATCH_ROWS:,} rows",
        "`decide_all` on them",
    )
    for name in NAMES:
        speed_row(name)
