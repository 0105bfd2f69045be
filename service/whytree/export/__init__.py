"""A model in forms that other programs read."""

from typing import Literal

from whytree.decide.decider import Decider
from whytree.errors import InvalidInput
from whytree.export.pmml import model_as_pmml
from whytree.export.sql import model_as_sql
from whytree.export.svg import model_as_svg
from whytree.model.json_form import dump_model

ExportFormat = Literal["json", "text", "svg", "sql", "pmml"]


def export(decider: Decider, format_: ExportFormat) -> bytes:
    model, questions = decider.model, decider.questions
    if format_ == "json":
        return dump_model(model)
    if format_ == "text":
        return "".join(f"{rule}\n" for rule in questions.rules()).encode()
    if format_ == "svg":
        rules = model.policy.knock_outs if model.policy else ()
        lines = [*map(questions.knock_out_line, rules), *questions.unstated_rule()]
        return model_as_svg(model, questions.texts, lines).encode()
    if format_ not in ("sql", "pmml"):
        raise InvalidInput("invalid_request", "`format` is json, text, svg, sql or pmml.")
    return (model_as_sql if format_ == "sql" else model_as_pmml)(model).encode()
