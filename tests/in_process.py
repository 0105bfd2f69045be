"""The library behind the helpers of `live.Server`, so that a test reads the same in either tier."""

import httpx

import whytree
from tests.live import Lender
from whytree.model.features import number_text


def as_response(call):
    try:
        return httpx.Response(200, json=call())
    except whytree.WhytreeError as error:
        headers = {"content-type": "application/problem+json"}
        return httpx.Response(error.status, json=error.problem(), headers=headers)


def as_cell(value):
    return "" if value is None else value if isinstance(value, str) else number_text(value)


class InProcess(Lender):
    def __init__(self):
        self.models = {}

    def _kept(self, model):
        self.models[model.id] = model
        return model.summary.model_dump(mode="json")

    def try_training(self, data, target="y", **options):
        options = {"method": "cart"} | options
        return as_response(lambda: self._kept(whytree.fit(data, target, **options)))

    def try_predicting(self, model, features, record=False):
        decide = self.models[model["id"]].decide
        return as_response(lambda: decide(features).model_dump(mode="json", exclude_unset=True))

    def batch(self, model, data, **options):
        rows = self.models[model["id"]].decide_all(data, **options).to_dicts()
        return [{name: as_cell(value) for name, value in row.items()} for row in rows]

    def revise(self, model, **revision):
        return self._kept(self.models[model["id"]].revise(**revision))

    def report(self, model):
        return self.models[model["id"]].report()

    def export(self, model, format):
        return self.models[model["id"]].export(format)
