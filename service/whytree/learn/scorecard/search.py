"""Which features a scorecard asks about, and where its steps are."""

import math
from collections.abc import Iterator

import numpy as np

from whytree.evaluate.folds import stratified_folds
from whytree.learn.distill.coarse import Coarsening
from whytree.learn.distill.transfer import fair_sample
from whytree.learn.engine.growing import Limits, grow
from whytree.learn.engine.trees import NodeArrays
from whytree.learn.problem import Problem
from whytree.learn.scorecard.bins import Bin, Characteristic
from whytree.learn.scorecard.cells import Cells, Quadratic
from whytree.learn.scorecard.steps import StepLimits, StepSearch, direction_of
from whytree.learn.scorecard.teacher import teach
from whytree.model.arrays import sum_by
from whytree.model.scale import MOST_FEATURES, MOST_QUESTIONS
from whytree.model.types import Floats, Ints

_GUIDE = Limits(max_depth=4, min_leaf_rows=5)
_MOST_SEARCHED_FEATURES = 40
_FOLDS = 3
# In standard errors of the cross-validated loss.
_CLOSE, _CLOSE_FOR_NO_QUESTION = 0.1, 1.5
_SLIVER = 0.001  # of all that the steps gain


class CardSearch:
    """`places` are those of the searched features among the problem's."""

    def __init__(self, problem: Problem, rows: Ints) -> None:
        self.rows = rows = fair_sample(problem, rows)
        self.problem, target, weights = problem, problem.target[rows], problem.weights_of(rows)
        weights = weights / weights.mean()
        guide = grow(problem.data, problem.criterion, problem.sample([rows]), _GUIDE)
        columns = [problem.data.column(place, rows) for place in range(problem.data.features)]
        self.coarsening = coarsening = Coarsening(columns, guide)
        steps = [
            0 if column.amounts is None else len(edges) + 1
            for column, edges in zip(columns, coarsening.edges, strict=True)
        ]
        levels = [
            0 if column.levels is None else max(self._coarse_codes(place).values(), default=0) + 1
            for place, column in enumerate(columns)
        ]
        cells = Cells.of_coarse(coarsening.apply(columns), steps, levels)
        self.places = _most_telling(
            cells, guide, weights * (target - np.average(target, weights=weights))
        )
        spans = [cells.spans[place] for place in self.places]
        cells = Cells(
            cells.of_row[self.places], [e.amounts for e in spans], [e.size for e in spans]
        )
        self.spans, self.sizes = cells.spans, cells.sums(None)
        self.teacher = teach(
            cells, target, weights, stratified_folds(target, min(_FOLDS, len(rows)))
        )
        self.effects = self.teacher.effects(self.teacher.whole)
        self.directions = self._directions()

    def _coarse_codes(self, place: int) -> dict[int, int]:
        """By the code of each level that is not learned as an amount."""
        feature, level_map = self.problem.features[place], self.coarsening.level_maps[place]
        codes = [code for code in feature.level_codes if code not in feature.ordered_codes]
        return {code: code if level_map is None else level_map.item(code) for code in codes}

    def _directions(self) -> Ints:
        """For all the problem's features; 0 where one is free or was not searched."""
        directions, weights = (
            self.problem.direction_array(),
            self.teacher.whole.curvature.diagonal(),
        )
        for place, span in zip(self.places, self.spans, strict=True):
            if span.amounts and place not in self.problem.directions:
                amounts = slice(span.start, span.start + span.amounts)
                directions[place] = direction_of(self.effects[amounts], weights[amounts])
        return directions

    def _steps(self, rows: Quadratic, effects: Floats, features: int) -> StepSearch:
        usual = np.clip(len(self.rows) // 100, 1, 200)
        least = self.problem.settings.min_leaf_rows or int(
            max(usual, min(len(self.rows) // 10, 20))
        )
        limits = StepLimits(features, least, self.directions[self.places])
        return StepSearch(self.spans, rows, effects, self.sizes, limits)

    def cards(self) -> Iterator[list[Characteristic]]:
        """The best one, and then ones with ever fewer features."""
        settings = self.problem.settings
        features = settings.max_features or MOST_FEATURES
        size = self._size(settings.max_questions or MOST_QUESTIONS, features)
        while True:
            search = self._steps(self.teacher.whole, self.effects, features)
            card = self._card(search, search.growing(size)[-1])
            yield card
            features = max(len(card) - 1 - len(card) // 10, 1)

    def _size(self, most: int, features: int) -> int:
        """The fewest steps whose loss, on folds that they did not see, is close to the best."""
        if np.bincount(self.problem.target[self.rows], minlength=2).min() < _FOLDS:
            return 0
        by_fold = []
        for fold in self.teacher.folds:
            others = self.teacher.whole - fold
            search = self._steps(others, self.teacher.effects(others), features)
            path = list(map(search.effects, search.growing(most)))
            by_fold.append((fold, np.array(path + path[-1:] * (most + 1 - len(path)))))
        losses = np.sum([fold.losses(effects) for fold, effects in by_fold], axis=0)
        best, variances = int(losses.argmin()), np.zeros(most + 1)
        for fold, effects in by_fold:
            apart = effects - effects[best]
            variances += ((apart @ fold.curvature) * apart).sum(axis=1)
        excess, standard_error = losses - losses[best], np.sqrt(np.maximum(variances, 0))
        # Questions that only chance supports would give false reasons, so none gets more room.
        if excess[0] <= _CLOSE_FOR_NO_QUESTION * standard_error[0]:
            return 0
        return int((excess <= np.maximum(_CLOSE * standard_error, _SLIVER * excess[0])).argmax())

    def _card(self, search: StepSearch, steps: list[int]) -> list[Characteristic]:
        effects, card = search.effects(steps), []
        asked = sorted(set(search.feature[steps].tolist()))
        for at in asked:
            # The first feature's effects carry the constant, even if it has no step.
            constant = effects[0] if at == asked[0] != 0 else 0
            own = effects[self.spans[at].cells] + constant
            bins = [self._bin(at, run, own.item(run[0])) for run in search.runs(steps, at)]
            place = self.places[at]
            one = Characteristic(self.problem.features[place], self.directions.item(place), ())
            card.append(one.with_bins(bins))
        return card

    def _bin(self, at: int, run: Ints, effect: float) -> Bin:
        """From coarse cells back to real values."""
        place, amounts = self.places[at], self.spans[at].amounts
        feature, held = self.problem.features[place], set(run.tolist())
        codes = {
            code for code, coarse in self._coarse_codes(place).items() if amounts + coarse in held
        }
        if not len(steps := run[run < amounts]):
            return Bin(effect, frozenset(codes))
        bounds = [-math.inf, *self.coarsening.edges[place].tolist(), math.inf]
        low, high = bounds[steps.min()], bounds[steps.max() + 1]
        if feature.order:
            return Bin(
                effect, frozenset(codes | {c for c in feature.ordered_codes if low <= c < high})
            )
        return Bin(effect, frozenset(codes), low, high)


def _most_telling(cells: Cells, guide: NodeArrays, residuals: Floats) -> list[int]:
    """In a wide table: the features of the guide tree, and then those that tell most alone."""
    count = len(cells.spans)
    if count <= _MOST_SEARCHED_FEATURES:
        return list(range(count))
    sizes, variance = cells.sums(None), max(residuals.var(), 1e-300)
    evidence = cells.sums(residuals) ** 2 / (variance * np.maximum(sizes, 1)) - (sizes > 0)
    alone = np.array([evidence[span.cells].sum() for span in cells.spans])
    is_in_guide = sum_by(guide.feature[guide.is_split], None, count) > 0
    return sorted(np.lexsort((-alone, ~is_in_guide))[:_MOST_SEARCHED_FEATURES].tolist())
