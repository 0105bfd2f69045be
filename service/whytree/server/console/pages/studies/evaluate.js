// The model on a table with known outcomes.
import { h } from "../../core/dom.js";
import { fields, numberField, percentField } from "../../forms/fields.js";
import { columnField, tableFields, tableOf } from "../../forms/tables.js";
import { BLUE } from "../../parts/charts.js";
import {
  badge,
  bounded,
  card,
  facts,
  sideBySide,
  soft,
  table,
  warnings,
} from "../../parts/layout.js";
import {
  count,
  decimals,
  interval,
  METRICS,
  metricText,
  outcomeText,
  percent,
  significant,
} from "../../text/numbers.js";
import { tradeOffTable } from "../model/cutoff.js";
import { calibrationCard } from "../model/performance.js";
import { bandsField, bandsOf, outcomeFields, outcomesOf, studyView } from "./study.js";

/** @type {(form: Form, model: Model) => View} */
export const breakdownFields = (form, { task }) =>
  fields(
    columnField(form, "by", "Break down by"),
    form.get("by") && bandsField(form),
    task === "decision" && columnField(form, "amount", "Column of loan sizes"),
    form.get("amount") && [
      percentField(form, "margin", "What a good loan earns"),
      numberField(form, "loss_ratio", "A bad loan's loss over that gain", { min: 0 }),
    ],
  );

/** @param {Form} form */
export const breakdownOf = (form) => ({
  ...(form.text("by") && { by: form.text("by"), bands: bandsOf(form) }),
  ...(form.text("amount") && {
    ...form.texts(["amount", "loss_ratio"]),
    margin: form.share("margin"),
  }),
  ...outcomesOf(form),
});

/** @type {(model: Model, found: Api["Evaluation"]) => View} */
function headline({ task }, found) {
  const { metrics, intervals = {}, money } = found;
  /**
   * @type {(title: string, name: string, value?: number | null, write?: typeof percent) =>
   *   [string, View]}
   */
  const figure = (title, name, value, write = percent) => [
    title,
    value != null && [
      write(value),
      intervals[name] && h("small", {}, interval(intervals[name], write)),
    ],
  ];
  const shown = task === "decision" ? ["auc", "ks"] : Object.keys(metrics);
  const leftOut = Object.entries(found.left_out).filter(([, rows]) => rows);
  return card(
    "Figures",
    facts(
      ["Rows", count(found.rows)],
      ...shown.map((name) =>
        figure(METRICS[name], name, metrics[name], (each) => metricText(name, each)),
      ),
      figure("Gini", "gini", found.gini, decimals),
      figure("Approved", "approval_rate", found.approval_rate),
      figure("Adverse among them", "adverse_rate_approved", found.adverse_rate_approved),
      figure("Adverse among all", "adverse_rate", found.adverse_rate),
      figure("Expected", "", found.expected_adverse_rate),
      ["Lent", money && count(money.approved)],
      ["Profit", money?.profit != null && count(money.profit)],
    ),
    task === "decision" &&
      soft(
        Object.entries(found.decisions)
          .map(([name, rows]) => `${count(rows)} ${name}`)
          .join(", "),
        ". Small figures are 95% limits.",
      ),
    leftOut.length > 0 &&
      soft(
        "Left out: ",
        leftOut.map(([why, rows]) => `${count(rows)} ${why.replaceAll("_", " ")}`).join(", "),
      ),
    warnings(found.warnings),
  );
}

/** @type {(model: Model, found: Api["Evaluation"]) => View} */
function groupsCard({ task }, { by, groups }) {
  const metric = task === "regression" ? "mse" : "auc";
  return card(
    `By ${by}`,
    table(
      groups,
      ["Group", ({ group }) => group ?? "blank"],
      ["Rows", ({ rows }) => count(rows)],
      [METRICS[metric], ({ metrics }) => metricText(metric, metrics[metric])],
      task === "decision" && ["Approved", (each) => percent(each.approval_rate)],
      task === "decision" && ["Adverse among them", (each) => percent(each.adverse_rate_approved)],
      task === "decision" && ["Adverse among all", (each) => percent(each.adverse_rate)],
      task === "decision" && ["Expected", (each) => percent(each.expected_adverse_rate)],
    ),
  );
}

/** @type {(model: Model, found: Api["Evaluation"]) => View} */
function leavesCard({ task, scorecard }, { leaves, knock_outs: rules = [] }) {
  const write = task === "regression" ? significant : percent;
  const byLeaf = table(
    leaves,
    [scorecard ? "Line" : "Leaf", ({ leaf }) => leaf],
    [scorecard ? "Points" : "Gives", ({ outcome }) => badge(outcomeText(outcome))],
    ["Rows", ({ rows }) => count(rows)],
    ["Expected", ({ expected }) => write(expected)],
    ["Actual", ({ actual }) => write(actual)],
    task !== "regression" && ["95% limits", (leaf) => interval(leaf.interval)],
  );
  const byRule = table(
    rules,
    ["Rule", ({ rule }) => rule],
    ["Rows", ({ rows }) => count(rows)],
    ["Adverse", ({ adverse_rate }) => percent(adverse_rate)],
  );
  return card("Expected against actual", bounded(byLeaf), rules.length > 0 && byRule);
}

/** @type {(model: Model, found: Api["Evaluation"]) => View} */
const result = (model, found) => [
  headline(model, found),
  found.groups?.length > 0 && groupsCard(model, found),
  sideBySide(
    leavesCard(model, found),
    found.calibration?.length > 0 &&
      calibrationCard([{ ...found, title: "These rows", color: BLUE }]),
  ),
  found.cutoffs?.length > 0 && card("At other cut-offs", tradeOffTable(found.cutoffs)),
];

/** @param {Model} model */
export const evaluateTab = (model) =>
  studyView({
    title: "Try it on rows with known outcomes",
    action: "Evaluate",
    path: "evaluations",
    fields: (form) => [
      tableFields(form, "Past applications"),
      breakdownFields(form, model),
      outcomeFields(form, model),
    ],
    request: (form) => tableOf(form) && { model: model.id, ...tableOf(form), ...breakdownOf(form) },
    result: (found) => result(model, found),
  });
