// Uploading what became of the loans.
import { pageState } from "../../core/address.js";
import { call } from "../../core/api.js";
import { h } from "../../core/dom.js";
import { refreshAll } from "../../core/resources.js";
import { formView } from "../../forms/actions.js";
import { fields, fileField, textField } from "../../forms/fields.js";
import { Form } from "../../forms/form.js";
import { readingFields, readingOf } from "../../forms/tables.js";
import { card, soft, warning, warnings } from "../../parts/layout.js";
import { count, counted } from "../../text/numbers.js";
import { outcomeFields, outcomesOf } from "./study.js";

/** @param {Api["OutcomeReceipt"]} receipt */
function receiptView({
  stored,
  matched,
  of_other_models: others = 0,
  blank,
  ignored = 0,
  warnings: notes,
}) {
  return h(
    "div",
    { role: "status" },
    h(
      "p",
      {},
      `${counted(stored, "outcome")} stored, `,
      `of which ${count(matched - others)} belong to this model's decisions.`,
    ),
    others > 0 &&
      warning(
        `${count(others)} belong to other models' decisions, and count only in their monitoring.`,
      ),
    stored > matched && warning(`${count(stored - matched)} match no decision.`),
    blank + ignored > 0 &&
      soft(
        `${counted(blank + ignored, "row")} skipped, `,
        "for a blank outcome or a label to leave out.",
      ),
    warnings(notes),
  );
}

/** @param {Model} model */
export function outcomesCard(model) {
  /** @type {{ form: Form, receipt?: Api["OutcomeReceipt"] }} */
  const state = pageState(() => ({ form: new Form() }), "outcomes");
  const { form, receipt } = state;
  form.onChange = () => delete state.receipt;
  async function work() {
    delete state.receipt;
    const file = form.neededFile("Choose a file of outcomes.");
    const options = {
      ...form.texts(["reference_column"]),
      ...outcomesOf(form),
      ...readingOf(form),
    };
    state.receipt = await call("POST", "outcomes", {
      form: { file, model: model.id, ...options },
      safe: true,
    });
    refreshAll();
  }
  const content = formView(
    form,
    { text: "Upload", work },
    fileField(form, "file", `A table with each reference and its ${model.target}`),
    fields(
      textField(form, "reference_column", "Column of references", { placeholder: "as found" }),
    ),
    outcomeFields(form, model),
    readingFields(form),
  );
  return card("Later outcomes", content, receipt && receiptView(receipt));
}
