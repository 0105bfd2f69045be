"""The stored models: finding, loading, adding and removing them."""

import threading
from collections import OrderedDict
from functools import lru_cache
from weakref import WeakValueDictionary

from whytree.answers import Headline, ModelPage, ModelSummary
from whytree.decide import decider_of
from whytree.errors import Conflict, InvalidInput, NotFound, Unavailable, WhytreeError
from whytree.evaluate.summary import OWN_CLAIM, headline, summarise
from whytree.model.document import ModelDocument
from whytree.model.json_form import check_new_model, dump_model, load_model
from whytree.score.scorer import Scorer
from whytree.server.storage.database import log
from whytree.server.storage.models import Tag, unknown_model
from whytree.server.storage.store import Store

_UNTAGGED = Tag()
_MOST_HEADLINES = 10_000
_MOST_LOADED = 32
_MOST_LOADED_NODES = 500_000


def tagged(summary: ModelSummary, tag: Tag) -> ModelSummary:
    warnings = [OWN_CLAIM] * tag.imported + summary.warnings
    return summary.model_copy(update={**tag._asdict(), "warnings": warnings})


class Catalog:
    def __init__(self, store: Store) -> None:
        self.store = store
        self._loaded: OrderedDict[str, Scorer] = OrderedDict()
        self._lock = threading.Lock()
        self._loading: WeakValueDictionary[str, threading.Lock] = WeakValueDictionary()
        self._headline = lru_cache(_MOST_HEADLINES)(lambda model_id: headline(self._read(model_id)))

    def resolve(self, name: str) -> tuple[str, bool]:
        """The id behind an id or alias, and whether that model is retired."""
        if found := self.store.models.resolve([name]).get(name):
            return found
        raise unknown_model(name)

    def find(self, name: str) -> Scorer:
        return self.load(self.resolve(name)[0])

    def loaded(self, model_id: str) -> Scorer | None:
        """Models never change, so a loaded one stays good until others push it out."""
        with self._lock:
            if model_id in self._loaded:
                self._loaded.move_to_end(model_id)
            return self._loaded.get(model_id)

    def load(self, model_id: str) -> Scorer:
        with self._lock:
            only_one_reads_it = self._loading.setdefault(model_id, threading.Lock())
        with only_one_reads_it:
            return self.loaded(model_id) or self._load_anew(model_id)

    def _load_anew(self, model_id: str) -> Scorer:
        try:
            scorer = Scorer(self._read(model_id))
        except MemoryError:
            raise Unavailable(
                "out_of_memory", f"The model {model_id} does not fit in the memory that is free."
            ) from None
        with self._lock:
            loaded = self._loaded
            while loaded and (
                len(loaded) >= _MOST_LOADED
                or sum(len(s.model.nodes) for s in loaded.values()) > _MOST_LOADED_NODES
            ):
                loaded.popitem(last=False)
            loaded[model_id] = scorer
        return scorer

    def _read(self, model_id: str) -> ModelDocument:
        try:
            model = load_model(self.store.models.document(model_id))
        except InvalidInput as error:
            cause = error.detail
        else:
            if model.id == model_id:
                return model
            cause = "Its file holds another model."
        raise Conflict(
            "damaged_model",
            f"The stored model {model_id} is damaged. {cause} Import or train it again, or restore "
            "a backup.",
        )

    def add(self, model: ModelDocument, author: str | None, tag: Tag = _UNTAGGED) -> None:
        document = dump_model(model)
        if not self.store.models.resolve([model.id]):  # a stored one may be mended at any size
            check_new_model(model, document)
        self.store.models.add(model, document, author, tag)

    def keep(self, model: ModelDocument, author: str, name: str | None, tag: Tag) -> ModelSummary:
        """`name` was asked for, so it replaces an earlier one. That of `tag` is only a default."""
        summary = summarise(decider_of(model))  # a model that cannot be summarised is not stored
        self.add(model, author, tag._replace(name=name or tag.name))
        if name:
            self.store.models.rename(model.id, name)
        return tagged(summary, self.tag(model.id))

    def tag(self, model_id: str) -> Tag:
        listed = self.store.models.listed(model_id)
        return Tag(listed.name, listed.imported)

    def summary(self, name: str) -> ModelSummary:
        scorer = self.find(name)
        return tagged(summarise(scorer.decider), self.tag(scorer.model.id))

    def adopt_files(self) -> None:
        """List the sound model files that the database does not know."""
        for model_id in self.store.models.unlisted_files():
            try:
                self.add(self._read(model_id), None, Tag(imported=True))
            except WhytreeError as error:
                log.warning("%s", error.detail)

    def page(self, limit: int, after: str | None) -> ModelPage:
        models = self.store.models.page(limit + 1, after)
        return ModelPage(
            models=[
                each.model_copy(update=dict(self._headline_of(each.id))) for each in models[:limit]
            ],
            next=models[-2].id if len(models) > limit else None,
        )

    def _headline_of(self, model_id: str) -> Headline:
        try:
            return self._headline(model_id)
        except Conflict, NotFound:  # damaged, or deleted just now
            return Headline()

    def delete(self, name: str) -> None:
        model_id, batches = self.resolve(name)[0], self.store.batches
        self.store.models.refuse_if_in_use(model_id)
        batches.abandon_model(model_id)
        while batches.sweep_some(model_id):
            pass
        self.store.models.delete(model_id)

    def set_retired(self, name: str, by: str | None) -> None:
        self.store.models.set_retired(self.resolve(name)[0], by)
