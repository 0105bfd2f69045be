// Who gets another decision from another model.
import { allModels } from "../../core/data.js";
import { can } from "../../core/session.js";
import { checkField, fields } from "../../forms/fields.js";
import { tableFields, tableOf } from "../../forms/tables.js";
import { bars } from "../../parts/charts.js";
import { badge, bounded, card, facts, folded, soft, table, warnings } from "../../parts/layout.js";
import { modelField } from "../../parts/models.js";
import { periodFields, periodOf } from "../../parts/periods.js";
import { count, counted, interval, percent } from "../../text/numbers.js";
import { outcomeFields, outcomesOf, studyView } from "./study.js";

const MOST_SHOWN = 100;

/** @param {Api["Move"]} move */
function moveCard({ before, after, rows, reasons, flips }) {
  const who = table(
    flips.slice(0, MOST_SHOWN),
    ["Applicant", ({ reference, row }) => reference ?? `row ${row}`],
    ["Risk", (flip) => `${percent(flip.before.risk)} → ${percent(flip.after.risk)}`],
    ["This model's reasons", (flip) => flip.before.principal_reasons.join("; ")],
    ["The other's", (flip) => flip.after.principal_reasons.join("; ")],
  );
  const commonest = Object.entries(reasons)
    .sort((a, b) => b[1] - a[1])
    .slice(0, 8);
  return card(
    [badge(before), " → ", badge(after), ` ${counted(rows, "row")}`],
    commonest.length > 0 && [
      soft(after === "approved" ? "Reasons that go:" : "Reasons that come:"),
      bars(commonest, count),
    ],
    folded(rows > MOST_SHOWN ? `The first ${MOST_SHOWN}` : "Who they are", bounded(who)),
  );
}

/** @param {Api["Comparison"]} found */
function result(found) {
  const fates = Object.entries({
    "Approved by the other alone": found.swap_in,
    "Approved by this one alone": found.swap_out,
    "Approved by both": found.approved_by_both,
  });
  return [
    card(
      "What changes",
      facts(
        ["Rows", count(found.rows)],
        ["Same decision", count(found.unchanged)],
        ["Unreadable", found.unreadable > 0 && count(found.unreadable)],
      ),
      warnings(found.warnings),
      table(
        fates,
        ["", ([name]) => name],
        ["Rows", ([, fate]) => count(fate.rows)],
        ["With an outcome", ([, fate]) => count(fate.outcomes)],
        ["Adverse", ([, fate]) => percent(fate.adverse_rate)],
        ["95% limits", ([, fate]) => interval(fate.interval)],
      ),
    ),
    found.moves.map(moveCard),
  ];
}

/** @param {Form} form */
const isOfRecords = (form) => can("audit") && !!form.get("recorded");

/** @type {(form: Form, model: Model) => View} */
function questions(form, model) {
  const others = allModels().filter(({ id, task }) => id !== model.id && task === "decision");
  return [
    fields(
      modelField(form, "other", "The other model", others),
      can("audit") && checkField(form, "recorded", "On this model's recorded decisions"),
      isOfRecords(form) && periodFields(form),
    ),
    !isOfRecords(form) && [tableFields(form, "Applicants"), outcomeFields(form, model)],
  ];
}

/** @param {Form} form */
function sourceOf(form) {
  if (isOfRecords(form)) return { recorded: true, ...periodOf(form) };
  return tableOf(form) && { ...tableOf(form), ...outcomesOf(form) };
}

/** @param {Model} model */
export const compareTab = (model) =>
  studyView({
    title: "Who would get another decision",
    action: "Compare",
    path: "comparisons",
    fields: (form) => questions(form, model),
    request: (form) =>
      sourceOf(form) && { model: model.id, other: form.get("other"), ...sourceOf(form) },
    result,
  });
