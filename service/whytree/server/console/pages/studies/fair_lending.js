// Approval rates by a column that the model does not read.
import { fields, textField } from "../../forms/fields.js";
import { columnField, tableFields, tableOf } from "../../forms/tables.js";
import { card, soft, table, warnings } from "../../parts/layout.js";
import { count, counted, decimals, interval, percent } from "../../text/numbers.js";
import { bandsField, bandsOf, outcomeFields, outcomesOf, studyView } from "./study.js";

/** @param {Api["GroupRates"]} found */
const result = (found) => [
  card(
    `By ${found.column}`,
    warnings(found.warnings),
    table(
      found.groups,
      ["Group", ({ group }) => group ?? "blank"],
      ["Rows", ({ rows }) => count(rows)],
      ["Approved", (each) => percent(each.approval_rate)],
      ["95% limits", (each) => interval(each.interval)],
      ["Impact ratio", (each) => decimals(each.adverse_impact_ratio)],
      ["Its 95% limits", (each) => interval(each.ratio_interval, decimals)],
      ["Good in the past", (each) => percent(each.historical_rate)],
    ),
    soft(
      "The ratio is a group's approval rate over that of ",
      `${found.reference_group ?? "the blanks"}. `,
      found.unreadable > 0 && `${counted(found.unreadable, "row")} could not be read. `,
      "These figures give no verdict.",
    ),
  ),
  found.proxies.length > 0 &&
    card(
      "Inputs that tell the group",
      table(
        found.proxies,
        ["Input", ({ feature }) => feature],
        ["Best tells", ({ group }) => group],
        ["AUC", ({ auc }) => decimals(auc)],
      ),
      soft("0.5 tells nothing, and 1 gives the group away."),
    ),
];

/** @param {Model} model */
export const fairLendingTab = (model) =>
  studyView({
    title: "Approval rates by group",
    action: "Count",
    path: "group-rates",
    fields: (form) => [
      tableFields(form, "Applicants, with their group"),
      fields(
        columnField(form, "group", "Column of groups", { required: true }),
        textField(form, "reference_group", "Reference group", { placeholder: "the largest" }),
        bandsField(form),
      ),
      outcomeFields(form, model),
    ],
    request: (form) =>
      tableOf(form) && {
        model: model.id,
        ...tableOf(form),
        ...form.texts(["group", "reference_group"]),
        bands: bandsOf(form),
        ...outcomesOf(form),
      },
    result,
  });
