"""Decisions, their reasons and their recourse."""

from whytree.decide.decider import Decider
from whytree.decide.scorecard.decider import ScorecardDecider
from whytree.decide.tree.decider import TreeDecider
from whytree.model.document import ModelDocument


def decider_of(model: ModelDocument) -> Decider:
    return ScorecardDecider(model) if model.scale else TreeDecider(model)
