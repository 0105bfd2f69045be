"""Putting models behind aliases."""

import re
from collections.abc import Iterator

from whytree.answers import Alias, Release
from whytree.data.names import listed, shown
from whytree.errors import Conflict, Forbidden, InvalidInput
from whytree.evaluate.summary import only_decision
from whytree.model.document import ID_PATTERN, ModelDocument
from whytree.model.spelling import text_key
from whytree.server.services.catalog import Catalog
from whytree.server.storage.aliases import Move, unknown_alias


class Releases:
    """`from_number` is the move that the caller last saw. A later one stops theirs."""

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
        return self.aliases.history(name)

    def move(
        self, name: str, model: str, by: str, why: str | None, from_number: int | None, force: bool
    ) -> Release:
        if re.fullmatch(ID_PATTERN, name):
            raise InvalidInput(
                "invalid_alias", "An alias may not look like a model id. Choose another name."
            )
        new = self._releasable(model, by)
        while True:
            last = self.aliases.last_move(name, from_number)
            misfit = self._misfit(new, last.model) if last and last.model else None
            if misfit and not force:
                raise Conflict(
                    "release_does_not_fit",
                    f"The model does not fit {name!r}: {misfit}. Send `force` if the programs "
                    "that use the alias are ready for that.",
                )
            move = Move(name, new.id, by, why, forced=misfit is not None)
            try:
                return self.aliases.move(move, last.number if last else 0)
            except Conflict as error:
                if error.code != "alias_moved":  # if so, the fit is judged again
                    raise

    def roll_back(self, name: str, by: str, why: str | None, from_number: int | None) -> Release:
        """Undo the last move. What was live before needs no check that it fits."""
        last = self.aliases.last_move(name, from_number)
        if last is None:
            raise unknown_alias(name)
        if last.previous is None:
            raise Conflict(
                "nothing_to_roll_back", f"The alias {name!r} had no model before this one."
            )
        model = self._releasable(last.previous, by)
        move = Move(name, model.id, by, why or "rollback", undoes=last.number)
        return self.aliases.move(move, last.number)

    def remove(self, name: str, by: str, from_number: int | None) -> None:
        self.aliases.move(Move(name, None, by), from_number)

    def _releasable(self, name: str, by: str) -> ModelDocument:
        scorer = self.catalog.find(name)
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
        return scorer.model

    def _misfit(self, new: ModelDocument, live_id: str) -> str | None:
        try:
            live = self.catalog.load(live_id).model
        except Conflict:
            return "the live model is damaged, so the two cannot be compared"
        return "; ".join(_differences(new, live)) or None


def _differences(new: ModelDocument, live: ModelDocument) -> Iterator[str]:
    """Those that would break or mislead a program that was written for the live model."""
    if new.task != live.task:
        yield f"its task is {new.task}, and the live model's is {live.task}"
    if text_key(new.target) != text_key(live.target):
        yield f"it predicts {shown(new.target)}, and the live model {shown(live.target)}"
    elif new.label_groups and live.label_groups:
        adverse, good = new.label_groups.adverse, live.label_groups.good
        if set(map(text_key, good)) <= set(map(text_key, adverse)):
            yield f"it declines for {listed(good)}, which the live model takes as good"
    known = {*live.training.columns, *(feature.name for feature in live.inputs)}
    if unknown := [feature.name for feature in new.inputs if feature.name not in known]:
        yield f"it needs {listed(unknown)}, which the live model's file did not have"
