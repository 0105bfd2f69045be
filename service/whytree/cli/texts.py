"""The service's answers, as a person reads them in a terminal."""

from collections.abc import Sequence
from typing import Any

from whytree.answers import Answer, Check, ModelSummary

Json = dict[str, Any]
_MOST_REASONS = 3


def model_lines(model: ModelSummary, checks: list[Check], rules: list[str]) -> list[str]:
    """The warnings come first, as the rest may be long."""
    lines = [f"Warning: {warning}" for warning in model.warnings]
    lines += [f"Left out {each.name}: {each.why}" for each in model.excluded]
    lines += [""] * bool(lines)
    size = f"{model.leaves} leaves"
    if card := model.scorecard:
        size = f"a scorecard of {card.questions} questions"
    lines += [
        f"Model {model.id}" + (f" ({model.name})" if model.name else ""),
        f"{model.task} on {model.target}: {model.rows:,} rows, {size}",
    ]
    if model.cutoff is not None:
        lines.append(f"Declines from a risk of {model.cutoff}, where {model.adverse!r} is adverse")
    lines += [f"{label}: {_metrics(metrics)}" for label, metrics in model.metrics if metrics]
    return [*lines, "", *rules, *[""] * bool(checks), *check_lines(checks)]


def _metrics(metrics: Json) -> str:
    names = (name for name in ("accuracy", "auc", "mse", "r2") if metrics.get(name) is not None)
    return ", ".join(f"{name} {metrics[name]:.4g}" for name in names)


def check_lines(checks: list[Check]) -> list[str]:
    """Checks that share a remedy stand together above it."""
    groups: dict[tuple[str, str], list[str]] = {}
    for check in checks:
        groups.setdefault((check.severity, check.remedy), []).append(check.message)
    lines = ["Check before a release:"] if checks else []
    for (severity, remedy), messages in groups.items():
        lines += ["", *(f"[{severity}] {message}" for message in messages), f"  -> {remedy}"]
    return lines


def answer_lines(answer: Answer) -> list[str]:
    lines = [
        str(answer.decision or answer.prediction)
        + ("" if answer.risk is None else f" (risk {answer.risk:.3f})")
    ]
    lines += [] if answer.score is None else [f"Score: {answer.score}"]
    lines.append(f"Path: {answer.reason}")
    lines += [f"Reason: {reason.text}" for reason in answer.principal_reasons]
    for offer in answer.recourse:
        changes = (f"{offer.labels.get(name, name)}={to}" for name, to in offer.changes.items())
        lines.append(f"Approved with: {', '.join(changes)}")
    lines += [f"Warning: {warning}" for warning in answer.warnings]
    return [*lines, f"Record: {answer.id or 'none'}"]


def evaluation_lines(evaluation: Json) -> list[str]:
    lines = [f"Warning: {warning}" for warning in evaluation["warnings"]]
    lines.append(f"Model {evaluation['model']} on {evaluation['rows']:,} rows")
    if counts := evaluation["decisions"]:
        lines.append(", ".join(f"{rows:,} {name}" for name, rows in counts.items()))
    if evaluation["approval_rate"] is None:
        lines.append(_metrics(evaluation["metrics"]))
        return lines + [
            f"{each['group']}: {_metrics(each['metrics'])}" for each in evaluation["groups"]
        ]
    header = ["", "rows", "approved", "adverse of those", "mean risk", "adverse", "AUC (95%)", "KS"]
    groups = [
        ("all", evaluation),
        *((each["group"] or "(blank)", each) for each in evaluation["groups"]),
    ]
    lines += ["", *_table([header, *(_figures(name, each) for name, each in groups)])]
    if evaluation["money"]:
        header = ["decline from", "approved", "lent", "lent to adverse", "profit"]
        lines += ["", *_table([header, *map(_money, evaluation["cutoffs"])])]
    return lines


def _figures(name: str, figures: Json) -> list[str]:
    rates = ("approval_rate", "adverse_rate_approved", "expected_adverse_rate", "adverse_rate")
    auc, limits = _cell(figures["metrics"]["auc"], ".3f"), figures["intervals"].get("auc")
    return [
        name,
        f"{figures['rows']:,}",
        *(_cell(figures[rate], ".1%") for rate in rates),
        auc + (" ({:.3f} to {:.3f})".format(*limits) if limits else ""),
        _cell(figures["metrics"]["ks"], ".3f"),
    ]


def _money(point: Json) -> list[str]:
    sums = (
        _cell(point["money"][name], ",.0f") for name in ("approved", "approved_adverse", "profit")
    )
    return [f"{point['cutoff']:.8g}", _cell(point["approval_rate"], ".1%"), *sums]


def comparison_lines(comparison: Json) -> list[str]:
    lines = [f"Warning: {warning}" for warning in comparison["warnings"]]
    lines += [
        "From model {model} to {other}".format(**comparison),
        "{rows:,} rows: {unchanged:,} unchanged, {unreadable:,} unreadable".format(**comparison),
    ]
    fates = [
        (name.replace("_", " "), comparison[name])
        for name in ("approved_by_both", "swap_in", "swap_out")
    ]
    cells = [
        [name, f"{fate['rows']:,}", f"{fate['outcomes']:,}", _cell(fate["adverse_rate"], ".1%")]
        for name, fate in fates
    ]
    lines += ["", *_table([["", "rows", "outcomes", "adverse"], *cells])]
    for move in comparison["moves"]:
        lines += ["", "{before} to {after}: {rows:,} rows".format(**move)]
        lines += [
            f"  {rows:,}: {text}" for text, rows in list(move["reasons"].items())[:_MOST_REASONS]
        ]
    return lines


def _cell(value: float | None, form: str) -> str:
    return "-" if value is None else format(value, form)


def _table(rows: Sequence[Sequence[str]]) -> list[str]:
    first, *widths = (max(map(len, column)) for column in zip(*rows, strict=True))
    return [
        "  ".join([row[0].ljust(first), *map(str.rjust, row[1:], widths, strict=True)])
        for row in rows
    ]
