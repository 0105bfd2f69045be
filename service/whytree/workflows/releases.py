"""Putting models behind aliases."""

import re
from typing import Any

from sqlalchemy import Row

from whytree.answers import Alias, Release
from whytree.errors import Conflict, Forbidden, InvalidInput
from whytree.storage.aliases import unknown_alias
from whytree.storage.clock import as_datetime
from whytree.tree.model import ID_PATTERN
from whytree.workflows.catalog import Catalog
from whytree.workflows.summary import only_decision


def as_release(move: Row[Any]) -> Release:
    return Release(**move._asdict() | {"at": as_datetime(move.at)})


class Releases:
    def __init__(self, catalog: Catalog, separate_duties: bool) -> None:
        self.catalog, self.aliases = catalog, catalog.store.aliases
        self.separate_duties = separate_duties

    def all(self) -> list[Alias]:
        return [Alias(name=name, model=model) for name, model in self.aliases.all().items()]

    def get(self, name: str) -> Alias:
        if model := self.aliases.all().get(name):
            return Alias(name=name, model=model)
        raise unknown_alias(name)

    def history(self, name: str) -> list[Release]:
        return [as_release(move) for move in self.aliases.history(name)]

    def move(
        self, name: str, model: str, by: str, why: str | None, after: int | None = None
    ) -> Release:
        if re.fullmatch(ID_PATTERN, name):
            raise InvalidInput(
                "invalid_alias", "An alias may not look like a model id. Choose another name."
            )
        scorer = self.catalog.find(model)
        if decision := only_decision(scorer.decider):
            raise Conflict(
                "one_decision",
                f"The model gives only one decision, {decision}, so it cannot take an alias. "
                "Revise its cut-off.",
            )
        if self.separate_duties and by in self.catalog.store.models.authors(scorer.model.id):
            raise Forbidden(
                "separate_release",
                f"{by} trained or revised this model, so someone else must release it.",
            )
        return as_release(self.aliases.move(name, scorer.model.id, by, why, after))

    def roll_back(self, name: str, by: str, why: str | None) -> Release:
        """Undo the last move. A rollback is a move too, so a second one undoes the first."""
        last = self.aliases.history(name)[0]
        if last.previous is None:
            raise Conflict(
                "nothing_to_roll_back", f"The alias {name!r} had no model before this one."
            )
        return self.move(name, last.previous, by, why or "rollback", after=last.number)

    def remove(self, name: str, by: str) -> None:
        self.aliases.move(name, None, by, None)
