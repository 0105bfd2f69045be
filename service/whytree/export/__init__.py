"""A model in forms that other programs read."""

from whytree.answers import ExportFormat
from whytree.decide.decider import Decider
from whytree.errors import InvalidInput
from whytree.evaluate.policy_view.view import policy_view
from whytree.export.pmml import model_as_pmml
from whytree.export.policy import policy_as_text
from whytree.export.sql import model_as_sql
from whytree.export.svg import model_as_svg
from whytree.export.table import points_as_csv
from whytree.model.json_form import dump_model


def export(decider: Decider, format_: ExportFormat) -> bytes:
    model, questions = decider.model, decider.questions
    if format_ == "json":
        return dump_model(model)
    if format_ == "text":
        return "".join(f"{rule}\n" for rule in questions.rules()).encode()
    if format_ == "policy":
        return policy_as_text(policy_view(decider.router)).encode()
    if format_ == "table":
        return points_as_csv(decider.router).encode()
    if format_ == "svg":
        declining = [rule for rule in model.knock_outs if rule.declines]
        lines = [
            *map(questions.knock_out_line, declining),
            *questions.score_rules(),
            *questions.referring_rules(),
        ]
        return model_as_svg(model, questions.texts, lines).encode()
    if format_ not in ("sql", "pmml"):
        raise InvalidInput(
            "invalid_request", "`format` is json, text, policy, table, svg, sql or pmml."
        )
    return (model_as_sql if format_ == "sql" else model_as_pmml)(decider).encode()
