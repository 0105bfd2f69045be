// How well the model does, by its own report.
import { reportOf } from "../../core/data.js";
import { h } from "../../core/dom.js";
import {
  axis,
  BLUE,
  bars,
  chartCard,
  diagonal,
  GREY,
  line,
  PURPLE,
  shareAxis,
} from "../../parts/charts.js";
import { bounded, card, soft, table } from "../../parts/layout.js";
import { count, METRICS, metricText, percent } from "../../text/numbers.js";
import { regionsCard } from "./regions.js";

/** @typedef {Api["Performance"] & { title: string, color: string }} Rows */

const MOST_BARS = 14;
const RIVALS = {
  tree: "One small tree",
  scorecard: "A scorecard",
  cart: "Plain CART, 32 leaves",
  forest: "A random forest",
  boosting: "Gradient boosting",
};

/** @type {(report: ModelReport) => Rows[]} */
const rowSets = ({ train, validation, test }) =>
  [
    { ...train, title: "Training", color: GREY },
    validation && { ...validation, title: "Validation", color: BLUE },
    test && { ...test, title: "Test", color: PURPLE },
  ].filter((each) => each != null);

/** @type {(sets: Rows[], report: ModelReport) => View} */
function figuresCard(sets, { outdated }) {
  /** @type {[string, (name: string) => View][]} */
  const columns = sets.map(({ title, metrics }) => [
    title,
    (name) => metricText(name, metrics[name]),
  ]);
  const advice =
    sets.length > 1 ? "Judge by the others." : "It has no others, so evaluate it on new rows.";
  return card(
    "Figures",
    table(Object.keys(sets[0].metrics), ["", (name) => METRICS[name]], ...columns),
    soft(`Training figures flatter. ${advice}`),
    outdated &&
      soft(
        "Its rules or meanings came after these rows were scored. ",
        "The cut-off page counts its decisions.",
      ),
  );
}

/** @param {ModelReport} report */
function importancesCard({ importances }) {
  const ranked = Object.entries(importances).filter(([, share]) => share);
  ranked.sort((a, b) => b[1] - a[1]);
  return (
    ranked.length > 0 &&
    card("Each feature's share of the model", bars(ranked.slice(0, MOST_BARS), percent))
  );
}

/** @param {ModelReport} report */
function rivalsCard({ readability_cost: rivals, agreement }) {
  if (!rivals.length) return null;
  /** @type {[string, (rival: Api["Baseline"]) => View][]} */
  const columns = ["auc", "brier", "mse", "r2"]
    .filter((name) => name in rivals[0].metrics)
    .map((name) => [METRICS[name], ({ metrics }) => metricText(name, metrics[name])]);
  return card(
    "Beside other kinds of model",
    table(
      rivals,
      [
        "On the same folds",
        ({ name }, at) => [RIVALS[name], at === 0 && h("small", {}, " (this one)")],
      ],
      ...columns,
    ),
    agreement != null &&
      soft(
        `Models of resampled rows give the same answer for ${percent(agreement)} of applicants.`,
      ),
  );
}

/**
 * @type {(title: string, points: (Api["DepthPoint"] | Api["AlphaPoint"])[], xaxis: object) =>
 *   View}
 */
function sizeCard(title, points, xaxis) {
  if (points.length < 2) return null;
  const measure = points[0].train_brier == null ? "error" : "brier";
  /** @param {"train" | "validation"} rows */
  const curve = (rows) =>
    points.map((each) => ["depth" in each ? each.depth : each.alpha, each[`${rows}_${measure}`]]);
  const traces = [line("Training", GREY, curve("train"))];
  if (points[0].validation_error != null)
    traces.push(line("Validation", BLUE, curve("validation")));
  const note =
    "This measures the unpruned tree as it is cut back, and not the final model, " +
    "whose own error is under Figures.";
  return chartCard(title, note, traces, {
    xaxis,
    yaxis: axis(measure === "brier" ? "Brier score" : "MSE"),
    showlegend: true,
  });
}

/** @param {Rows[]} sets */
function rocCard(sets) {
  const traces = sets.map(({ title, color, cutoffs }) =>
    line(
      title,
      color,
      [...cutoffs.map((each) => [each.good_declined, each.adverse_declined]), [0, 0]],
      "linear",
    ),
  );
  const axes = {
    xaxis: shareAxis("good cases declined"),
    yaxis: shareAxis("adverse cases declined"),
  };
  return chartCard("ROC", null, [diagonal(1), ...traces], axes);
}

/** @param {{ title: string, color: string, calibration: Api["CalibrationBin"][] }[]} sets */
export function calibrationCard(sets) {
  const points = sets.map(({ calibration }) =>
    calibration.map((bin) => [bin.predicted, bin.actual]),
  );
  const traces = sets.map(({ title, color }, at) => line(title, color, points[at]));
  const axes = { xaxis: shareAxis("risk"), yaxis: shareAxis("observed") };
  return chartCard(
    "Whether the risks come true",
    null,
    [diagonal(Math.max(...points.flat(2))), ...traces],
    axes,
  );
}

/** @type {(model: Model, rows: Rows) => View} */
function matrixCard({ task, labels }, { title, confusion_matrix: matrix }) {
  if (!matrix) return null;
  const predicted = task === "decision" ? ["Not declined", "Declined"] : labels;
  /** @type {[string, (row: number[]) => View][]} */
  const columns = predicted.map((name, at) => [name, (row) => count(row[at])]);
  const note = `Here a referral counts as not declined. The cut-off page counts approvals alone${
    title === "Training" ? "" : ", and on other rows"
  }, so its rates differ.`;
  return card(
    `${title} rows, by outcome`,
    bounded(table(matrix, ["Outcome", (_, at) => labels[at]], ...columns)),
    task === "decision" && soft(note),
  );
}

/** @param {Model} model */
export function performanceTab(model) {
  const report = reportOf(model.id);
  const sets = rowSets(report);
  const best = sets[sets.length - 1];
  const byAlpha = report.pruning_path.filter(({ alpha }) => alpha > 0);
  const alphaAxis = axis("alpha: more pruning to the right", {
    type: "log",
    nticks: 5,
    exponentformat: "power",
  });
  return [
    h(
      "div",
      { class: "grid" },
      figuresCard(sets, report),
      importancesCard(report),
      rivalsCard(report),
      best.cutoffs.length > 0 && rocCard(sets),
      best.calibration.length > 0 && calibrationCard(sets),
      matrixCard(model, best),
      sizeCard(
        "Error by depth",
        report.by_depth,
        axis("depth", { dtick: Math.ceil(report.by_depth.length / 12) }),
      ),
      sizeCard("Error by pruning", byAlpha, alphaAxis),
    ),
    model.inputs.length > 0 && regionsCard(model, report),
  ];
}
