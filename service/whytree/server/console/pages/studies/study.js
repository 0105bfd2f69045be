// A form whose result is on show only while it answers what the form asks.
import { pageState, parameter, pushQuery } from "../../core/address.js";
import { Refusal } from "../../core/api.js";
import { study } from "../../core/data.js";
import { formView } from "../../forms/actions.js";
import { fields, linesField, textField } from "../../forms/fields.js";
import { Form } from "../../forms/form.js";
import { columnField } from "../../forms/tables.js";
import { card, folded, soft, whenReady } from "../../parts/layout.js";
import { hasDraft } from "../model/draft.js";

/**
 * @typedef {object} Study
 * @property {string} title
 * @property {string} action
 * @property {string} path
 * @property {(form: Form) => View} fields
 * @property {(form: Form) => Fields | null} request Null while it has no table.
 * @property {(found: any) => View} result
 */

/** @param {Study} one */
export function studyView(one) {
  const form = pageState(() => Form.inAddress({ shown: null }));
  form.onChange = () => parameter("shown") && pushQuery({ shown: null });
  function work() {
    if (!one.request(form))
      throw new Refusal({ detail: "Choose a file or a dataset.", field: "file" });
    pushQuery({ shown: "yes" });
  }
  const note = hasDraft() && soft("This is of the saved model, without your changes.");
  const request = parameter("shown") && one.request(form);
  return [
    card(one.title, note, formView(form, { text: one.action, work }, one.fields(form))),
    request && whenReady(() => one.result(study(one.path, request)), form.labels),
  ];
}

/** @type {(form: Form, model: Model) => View} */
export const outcomeFields = (form, { target }) =>
  folded(
    "If the outcomes are written otherwise",
    fields(
      columnField(form, "outcome", "Column of outcomes", { hint: `By default ${target}` }),
      linesField(form, "adverse", "More adverse labels", { hint: "One on each line" }),
      linesField(form, "ignore_labels", "Labels to leave out"),
    ),
  );

/** @param {Form} form */
export const outcomesOf = (form) => ({
  outcome: form.text("outcome"),
  adverse: form.lines("adverse"),
  ignore_labels: form.lines("ignore_labels"),
});

/** @param {Form} form */
export const bandsField = (form) =>
  textField(form, "bands", "Bands start at", { hint: "For numbers, such as: 25 40 62" });

/** @param {Form} form */
export const bandsOf = (form) => form.text("bands")?.split(/[;,]?\s+|;/);
