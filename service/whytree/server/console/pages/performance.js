import { BLUE, GREY, ORANGE, PURPLE, axis, bars, chartCard, diagonal, line, shareAxis } from "../charts.js";
import { card, count, figure, h, percent, soft, table } from "../dom.js";
import { regionsCard } from "./regions.js";

const SETS = [["train", "Training", GREY], ["validation", "Validation", BLUE], ["test", "Test", PURPLE]];
const NAMES = { auc: "AUC", ks: "KS", log_loss: "Log loss", brier: "Brier score", mse: "MSE", r2: "R²", accuracy: "Accuracy", precision: "Precision", recall: "Recall" };
const RIVALS = { tree: "This tree", cart: "Plain CART, 32 leaves", forest: "Random forest", boosting: "Gradient boosting" };

export function performanceTab(model, report) {
  const sets = SETS.filter(([name]) => report[name]).map(([name, title, color]) => ({ title, color, ...report[name] }));
  const best = sets.at(-1);
  const importances = Object.entries(report.importances).filter(([, share]) => share).sort((a, b) => b[1] - a[1]).slice(0, 14);
  return h("div", { class: "grid" },
    card("Figures", table(["", ...sets.map(({ title }) => title)],
      Object.keys(best.metrics).map((name) => [NAMES[name], ...sets.map(({ metrics }) => figure(metrics[name]))])),
    soft("Training figures flatter. Judge by validation or test."), report.outdated && soft(report.outdated)),
    bars("Importances", "Each feature's share of the fall in impurity.", importances, shareAxis("")),
    report.readability_cost.length > 0 && rivalsCard(report),
    sizeCard("Error by depth", report.by_depth, ({ depth }) => depth, axis("depth", { dtick: Math.ceil(report.by_depth.length / 12) })),
    sizeCard("Error by alpha", report.pruning_path.filter(({ alpha }) => alpha > 0), ({ alpha }) => alpha,
      axis("alpha (more pruning to the right)", { type: "log", nticks: 5, exponentformat: "power" })),
    best.cutoffs.length > 0 && rocCard(sets),
    best.calibration.length > 0 && calibrationCard(sets),
    best.decisions && tradeOffCard(best, model),
    best.confusion_matrix && card(`${best.title} rows: true label by predicted`,
      table(["True", ...report.labels], best.confusion_matrix.map((row, at) => [report.labels[at], ...row.map((weight) => count(Math.round(weight)))]), true)),
    model.inputs.length > 0 && regionsCard(model, report));
}

function rivalsCard({ readability_cost: rivals, agreement }) {
  const names = ["auc", "brier", "mse", "r2"].filter((name) => name in rivals[0].metrics);
  return card("What readability costs",
    table(["On the same folds", ...names.map((name) => NAMES[name])], rivals.map(({ name, metrics }) => [RIVALS[name], ...names.map((each) => figure(metrics[each]))])),
    agreement != null && soft(`Trees grown on resampled rows give the same answer for ${percent(agreement)} of applicants.`));
}

function sizeCard(title, points, x, xaxis) {
  const [measure, name] = points[0]?.train_brier == null ? ["error", "MSE"] : ["brier", "Brier score"];
  const traces = SETS.slice(0, 2)
    .filter(([set]) => points[0]?.[`${set}_${measure}`] != null)
    .map(([set, label, color]) => line(label, points, x, (point) => point[`${set}_${measure}`], color, { text: points.map(({ leaves }) => `${leaves} leaves`) }));
  return traces.length > 0 && chartCard(title, null, traces, { xaxis, yaxis: axis(name), showlegend: true });
}

function rocCard(sets) {
  const traces = sets.map(({ title, color, cutoffs }) =>
    line(title, [...cutoffs, { good_declined: 0, adverse_declined: 0 }], (each) => each.good_declined, (each) => each.adverse_declined, color, { mode: "lines" }));
  return chartCard("ROC", null, [diagonal(1), ...traces], { xaxis: shareAxis("good applicants declined"), yaxis: shareAxis("adverse applicants declined") });
}

function calibrationCard(sets) {
  const traces = sets.map(({ title, color, calibration }) => line(title, calibration, (bin) => bin.predicted, (bin) => bin.actual, color));
  const end = Math.max(...traces.flatMap(({ x, y }) => [...x, ...y]));
  return chartCard("Calibration", null, [diagonal(end), ...traces], { xaxis: shareAxis("predicted"), yaxis: shareAxis("actual") });
}

function tradeOffCard({ title, cutoffs }, model) {
  const steps = { mode: "lines" }, at = (each) => each.cutoff;
  const traces = [
    line("Approved", cutoffs, at, (each) => each.approval_rate, BLUE, { ...steps, line: { color: BLUE, shape: "vh" } }),
    line("Adverse among them", cutoffs, at, (each) => each.adverse_rate_approved, ORANGE, { ...steps, line: { color: ORANGE, shape: "vh" } }),
  ];
  const marker = { type: "line", x0: model.cutoff, x1: model.cutoff, yref: "paper", y0: 0, y1: 1, line: { dash: "dot", width: 1 } };
  return chartCard("Cut-off trade-off", `${title} rows. The dotted line is this model's cut-off.`, traces,
    { xaxis: shareAxis("decline from this risk"), yaxis: shareAxis(""), shapes: [marker] });
}
