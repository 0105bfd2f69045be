// Finding records, and the queue of referrals.
import { addressWith, pageState, parameter, pushQuery } from "../../core/address.js";
import { download, get, getIfThere } from "../../core/api.js";
import { allModels } from "../../core/data.js";
import { h } from "../../core/dom.js";
import { need, refresh } from "../../core/resources.js";
import { can } from "../../core/session.js";
import { actions, formView, workButton } from "../../forms/actions.js";
import { fields, selectField, textField } from "../../forms/fields.js";
import { Form } from "../../forms/form.js";
import { badge, card, heading, link, soft, table, whenReady } from "../../parts/layout.js";
import { modelLine, modelLink } from "../../parts/models.js";
import { periodFields, periodOf } from "../../parts/periods.js";
import { outcomeText, percent, time } from "../../text/numbers.js";

const PAGE = 50;
const RECORD_ID = /^[0-9a-f]{24,40}$/i;

/** @type {(filters: Fields) => Promise<Api["RecordPage"]>} */
async function search(filters) {
  const find = String(filters.find ?? "");
  const record = RECORD_ID.test(find) && (await getIfThere(`decisions/${find.toLowerCase()}`));
  return record
    ? { decisions: [record], next: null }
    : get("decisions", { ...filters, limit: PAGE });
}

/** @param {Api["Record"]} record */
const outcome = ({ decision, prediction, reviews, final_decision }) => [
  badge(decision ?? outcomeText(prediction)),
  reviews.length > 0 && final_decision && [" then ", badge(final_decision)],
];

/** @type {(filters: Fields, none: string) => View} */
function results(filters, none) {
  const wanted = { ...filters, after: parameter("after") };
  const { decisions, next } = need(["search", wanted], () => search(wanted));
  if (!decisions.length) return soft(none);
  return [
    table(
      decisions,
      [
        "Reference",
        ({ id, reference }) => link(reference ?? `record ${id.slice(-6)}`, `decisions/${id}`),
      ],
      ["Time", ({ at }) => time(at)],
      ["Decision", outcome],
      ["Risk", ({ risk }) => percent(risk)],
      ["Reasons", (record) => record.principal_reasons?.map(({ text }) => text).join("; ")],
      ["Model", ({ model }) => modelLink(model)],
    ),
    actions(
      parameter("after") && h("a", { href: addressWith({ after: null }) }, "Newest"),
      next && h("a", { href: addressWith({ after: next }) }, "Older"),
    ),
  ];
}

export const referralsPage = () => [
  heading("Referrals"),
  card(
    null,
    whenReady(() => results({ final_decision: "referred" }, "No referral is waiting.")),
  ),
];

export function decisionsPage() {
  const form = pageState(() => Form.inAddress({ after: null }, pushQuery));
  const filters = () => ({
    ...form.texts(["find", "final_decision", "model", "reviewed"]),
    ...periodOf(form),
  });
  const exportAll = () => download("decisions.csv", "decisions/export", filters());
  const more = can("audit") && workButton(form, "Export as CSV", exportAll);
  /** @type {Choice[]} */
  const models = allModels().map((model) => [model.id, modelLine(model)]);
  const content = formView(
    form,
    { text: "Find", work: refresh, more },
    fields(
      textField(form, "find", "Reference or record id", { type: "search" }),
      selectField(form, "final_decision", "Final decision", [
        ["", "any"],
        "declined",
        "referred",
        "approved",
      ]),
      selectField(form, "reviewed", "Reviewed", [
        ["", "either"],
        ["true", "yes"],
        ["false", "no"],
      ]),
      selectField(form, "model", "Model", [["", "any"], ...models]),
      periodFields(form),
    ),
  );
  const found = whenReady(() => results(filters(), "No decision matches."), form.labels);
  return [heading("Decisions"), card(null, content), card(null, found)];
}
