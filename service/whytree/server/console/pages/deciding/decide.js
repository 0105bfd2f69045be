// A real applicant. Nothing is filled in for them, and the decision goes on record.
import { pageState } from "../../core/address.js";
import { call, newIdempotencyKey } from "../../core/api.js";
import { modelNamed, read } from "../../core/data.js";
import { button, formView } from "../../forms/actions.js";
import { fields, textField } from "../../forms/fields.js";
import { Form } from "../../forms/form.js";
import { answerCard, pathCard } from "../../parts/answer.js";
import { announce } from "../../parts/dialogs.js";
import { card, heading, link, sideBySide, soft, stack, whenReady } from "../../parts/layout.js";
import { noticeCard } from "../records/notice.js";
import { applicantFields, featuresOf } from "./applicant.js";
import { chosenModel, modelChoice, notLiveWarning } from "./model_choice.js";

/** @typedef {import("./model_choice.js").Chosen} Chosen */

class Application {
  form = new Form();
  /** @type {Map<string, string>} The same values keep their key, and so make one record. */
  keys = new Map();
  /** @type {{ values: string, answer: Api["Answer"] } | null} */
  recorded = null;

  /** @param {Chosen} chosen */
  values({ name }) {
    return JSON.stringify([name, .../** @type {Map<string, string>} */ (this.form.store)]);
  }

  /**
   * Only while the form still holds that applicant.
   * @param {Chosen} chosen
   */
  answer(chosen) {
    return this.recorded?.values === this.values(chosen) ? this.recorded.answer : null;
  }

  /** @type {(chosen: Chosen, inputs: Api["Input"][]) => Promise<void>} */
  async record(chosen, inputs) {
    const [features, values] = [featuresOf(this.form, inputs), this.values(chosen)];
    if (!features) return;
    const json = { model: chosen.name, features, reference: this.form.text("reference") };
    const key = this.keys.get(JSON.stringify(json)) ?? newIdempotencyKey();
    this.keys.set(JSON.stringify(json), key);
    const sent = { json, headers: { "Idempotency-Key": key }, safe: true };
    this.recorded = { values, answer: await call("POST", "predict", sent) };
    announce(`The decision is recorded: ${this.recorded.answer.decision ?? "see the answer"}.`);
  }
}

/** @param {Api["Answer"]} answer */
function result(answer) {
  const text = answer.decision === "referred" ? "Review the referral" : "Open the record";
  return stack(
    answerCard(answer, soft(link(text, `decisions/${answer.id}`))),
    answer.decision === "declined" && whenReady(() => noticeCard(read(`decisions/${answer.id}`))),
  );
}

/** @param {Chosen} chosen */
function applicationView(chosen) {
  const state = pageState(() => ({ application: new Application() }), "applicant");
  const { application } = state;
  const { inputs } = modelNamed(chosen.model.id);
  const answer = application.answer(chosen);
  const next = () => Object.assign(state, { application: new Application() });
  const submit = {
    text: "Decide and record",
    work: () => application.record(chosen, inputs),
    more: button(answer ? "Next applicant" : "Clear", next),
  };
  const hint = "Your own number for the application. Outcomes are matched by it.";
  const form = formView(
    application.form,
    submit,
    fields(textField(application.form, "reference", "Reference", { hint, wide: true })),
    fields(applicantFields(application.form, inputs)),
    notLiveWarning(chosen),
  );
  const whatIf = link("a what-if", `models/${chosen.model.id}/what-if`);
  const note = card(
    null,
    soft("The decision goes on record. To only try values, ask ", whatIf, "."),
  );
  return [
    sideBySide(card("The applicant", form), answer ? result(answer) : note),
    answer && pathCard(answer),
  ];
}

export function decidePage() {
  const choice = pageState(() => Form.inAddress());
  const chosen = chosenModel(choice);
  return [
    heading("Decide an application"),
    card(null, modelChoice(choice)),
    chosen && whenReady(() => applicationView(chosen)),
  ];
}
