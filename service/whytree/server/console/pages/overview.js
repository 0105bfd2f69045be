import { download } from "../api.js";
import { action, card, count, facts, figure, h, list, percent, soft, table, warnings } from "../dom.js";
import { treeCard } from "../tree.js";

const EXTENSIONS = { json: "json", text: "txt", svg: "svg", sql: "sql", pmml: "pmml" };
const MOST_ROWS = 500;

export async function overviewTab(model, report) {
  const headline = model.task === "regression" ? [["r2", "R²"], ["mse", "MSE"]] : [["auc", "AUC"], ["accuracy", "accuracy"]];
  const basis = ["test", "validation", "train"].find((name) => model.metrics[name]);
  const limits = model.task === "regression" ? figure : percent;
  const leaves = report.leaves.slice(0, MOST_ROWS).map((leaf) =>
    [leaf.leaf, leaf.rule, count(leaf.rows), percent(leaf.risk), leaf.interval?.map(limits).join("\u00a0to\u00a0") ?? "–"]);
  const directions = Object.entries(model.directions).map(([name, { direction, source }]) => `${name}: ${direction.replace("_", " ")} (${source})`);
  const leftOut = [...model.excluded.map(({ name, why }) => `${name}: ${why}`), ...model.allowed.map(({ name, why }) => `${name} was allowed in: ${why}`)];
  return [
    card(null, facts([
      ["Method", model.method], ["Rows", count(model.rows)], ["Leaves", count(model.leaves)],
      model.cutoff != null && ["Adverse label", model.adverse],
      model.cutoff != null && ["Declines from risk", percent(model.cutoff)],
      model.refer_from != null && ["Refers from risk", percent(model.refer_from)],
      ...headline.map(([name, title]) => [`${basis === "train" ? "Training" : basis === "test" ? "Test" : "Validation"} ${title}`, figure(model.metrics[basis][name])]),
    ]), warnings(model.warnings)),
    (await treeCard(model, report)).element,
    h("div", { class: "pair" },
      report.reasons.length > 0 && card("Every reason that it can give",
        warnings(report.blanks_without_wording.length ? [`These blanks have no wording of your own yet: ${report.blanks_without_wording.join(", ")}.`] : []),
        table(["Reason", "On a notice", "Code"], report.reasons.slice(0, MOST_ROWS).map((reason) => [reason.text, reason.notice_text, reason.code ?? ""]), true)),
      card("Columns",
        directions.length > 0 && [h("h3", {}, "As the amount rises"), list(directions)],
        h("h3", {}, "Left out"), leftOut.length ? list(leftOut) : soft("None."))),
    card("Leaves", table(["Leaf", "Rule", "Rows", "Risk", "95% limits"], leaves, true),
      model.leaves > MOST_ROWS && soft(`The first ${MOST_ROWS}. The text export has them all.`)),
    card("Export", h("div", { class: "actions" }, Object.entries(EXTENSIONS).map(([format, extension]) =>
      action(format.toUpperCase(), () => download(`models/${model.id}/export?format=${format}`, `${model.id}.${extension}`))))),
  ];
}
