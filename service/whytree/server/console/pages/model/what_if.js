// An invented applicant. Nothing here can be recorded.
import { pageState } from "../../core/address.js";
import { call } from "../../core/api.js";
import { formView } from "../../forms/actions.js";
import { fields } from "../../forms/fields.js";
import { Form } from "../../forms/form.js";
import { answerCard, pathCard } from "../../parts/answer.js";
import { card, sideBySide, soft } from "../../parts/layout.js";
import { applicantFields, featuresOf, typicalValues } from "../deciding/applicant.js";
import { hasDraft } from "./draft.js";

/** @param {Model} model */
export function whatIfTab({ id, inputs }) {
  /** @type {{ form: Form, answer?: Api["Answer"] }} */
  const state = pageState(() => ({ form: Form.holding(typicalValues(inputs)) }));
  const { form, answer } = state;
  form.onChange = () => delete state.answer;
  async function work() {
    const features = featuresOf(form, inputs);
    if (!features) return;
    const answer = await call("POST", "predict", {
      json: { model: id, features, record: false },
      safe: true,
    });
    const isStillAsked = JSON.stringify(featuresOf(form, inputs)) === JSON.stringify(features);
    if (isStillAsked) state.answer = answer;
  }
  const note = soft(
    "A what-if leaves no record.",
    hasDraft() && " It asks the saved model, without your changes.",
  );
  return [
    sideBySide(
      card(
        "An invented applicant",
        soft("The fields start at typical values."),
        formView(form, { text: "Try", work }, fields(applicantFields(form, inputs))),
      ),
      answer ? answerCard(answer, note) : card(null, note),
    ),
    answer && pathCard(answer),
  ];
}
