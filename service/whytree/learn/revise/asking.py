"""Checking what an edit names: its node, its feature and its question."""

import math

from whytree.data.labelled_table import LabelledTable
from whytree.data.names import listed, shown, suggestion
from whytree.learn.revise.options import Ask
from whytree.model.document import ModelDocument
from whytree.model.features import Feature, number_text
from whytree.model.nodes import Question
from whytree.model.spelling import level_codes, text_key


class EditFault(Exception):
    """What is wrong with the edit at hand."""


def known_node(model: ModelDocument, number: int | None) -> int:
    if number is None:
        raise EditFault("it needs a `node`")
    if number >= len(model.nodes):
        raise EditFault(f"there is no such node; they are 0 to {len(model.nodes) - 1}")
    return number


def asked_feature(model: ModelDocument, table: LabelledTable, name: str) -> Feature:
    key = text_key(name)
    for feature in model.features:
        if text_key(feature.name) == key:
            if not table.has(feature):
                raise EditFault(f"the dataset has no column {shown(feature.name)}")
            return feature
    for column in model.training.excluded:
        if text_key(column.name) == key:
            raise EditFault(
                f"{shown(column.name)} was left out of training. {column.why} To ask about it, "
                "train a model that has it"
            )
    names = [feature.name for feature in model.features]
    hint = suggestion(name, names) or f" They are {listed(names)}."
    raise EditFault(f"{shown(name)} is no feature of the model.{hint[:-1]}")


def checked_question(feature: Feature, ask: Ask) -> Question:
    name, codes = shown(feature.name), level_codes(feature.levels)
    if ask.below is not None and feature.type != "number":
        raise EditFault(f"{name} is a category, so use `one_of`")
    if unknown := [value for value in ask.one_of if text_key(value) not in codes]:
        known = listed(feature.levels) or "amounts only, so use `below`"
        raise EditFault(f"`one_of` has {listed(unknown)}, but the values of {name} are {known}")
    if ask.missing and not feature.blanks:
        raise EditFault(f"training saw no blank in {name}, so no question can judge one")
    for band in feature.bands:
        if ask.below is not None and band.value < ask.below < (band.top or math.inf):
            raise EditFault(f"{number_text(ask.below)} lies inside the band {shown(band.text)}")
    chosen = {codes[text_key(value)] for value in ask.one_of}
    says_yes = [code in chosen for code in feature.ordered_codes]
    if says_yes not in (sorted(says_yes), sorted(says_yes, reverse=True)):
        raise EditFault(
            f"{name} has an order, so `one_of` must be its best values or its worst: "
            f"{listed(feature.order)}"
        )
    levels = tuple(map(feature.level, sorted(chosen)))
    below = None if ask.below is None else ask.below + 0.0
    return Question(feature=feature.name, below=below, levels=levels, missing=ask.missing)
