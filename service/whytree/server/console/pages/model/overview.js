// The model itself: its facts, and its tree or its points.
import { reportOf } from "../../core/data.js";
import { h } from "../../core/dom.js";
import {
  card,
  facts,
  folded,
  list,
  sideBySide,
  soft,
  warnings,
  whenReady,
} from "../../parts/layout.js";
import { METHODS, ownCutoffText, targetText } from "../../parts/models.js";
import { count, inPercent, METRICS, metricText } from "../../text/numbers.js";
import { plain } from "../../text/plain_words.js";
import { editDialog, editsCard } from "./editing.js";
import { pointsCard } from "./points.js";
import { treeCards } from "./tree.js";

/** @type {[keyof Model["metrics"], string][]} */
const BASES = [
  ["test", "Test"],
  ["validation", "Validation"],
  ["train", "Training"],
];

/** @param {Model} model */
function factsOf(model) {
  const [basis, title] = BASES.find(([name]) => model.metrics[name]) ?? BASES[2];
  const metrics = model.metrics[basis] ?? {};
  /** @type {[string, View][]} */
  const figures = (model.task === "regression" ? ["r2", "mse"] : ["auc"]).map((name) => [
    `${title} ${METRICS[name]}`,
    metricText(name, metrics[name]),
  ]);
  return facts(
    ["Method", METHODS[model.method]],
    ["Predicts", targetText(model)],
    ["Rows", count(model.rows)],
    ...figures,
    ["Cut-off", model.cutoff != null && ownCutoffText(model)],
    ["Refers from", model.refer_from != null && `${inPercent(model.refer_from)}% risk`],
  );
}

/** @param {Model} model */
function columnsCards(model) {
  const read = new Set(model.inputs.map(({ name }) => name));
  const directions = Object.entries(model.directions)
    .filter(([name]) => read.has(name))
    .map(([name, { direction, source }]) => `${name}: ${direction.replace("_", " ")} (${source})`);
  const leftOut = [
    ...model.excluded.map(({ name, why }) => `${name}: ${plain(why)}`),
    ...model.allowed.map(({ name, why }) => `${name} was allowed in, against this: ${plain(why)}`),
  ];
  return sideBySide(
    directions.length > 0 && card("As each amount rises", list(directions)),
    card("Columns that were left out", leftOut.length ? list(leftOut) : soft("None.")),
  );
}

/** @param {Model} model */
export function overviewTab(model) {
  const { length } = model.warnings;
  const remarks = warnings(model.warnings);
  return [
    h(
      "section",
      { class: "card" },
      factsOf(model),
      length > 1 ? folded(`${length} warnings`, remarks) : remarks,
    ),
    whenReady(() => (model.scorecard ? pointsCard : treeCards)(model, reportOf(model.id))),
    whenReady(() => editsCard(model)),
    columnsCards(model),
    whenReady(() => editDialog(model)),
  ];
}
