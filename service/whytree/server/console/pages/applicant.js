import { answerCard, noticeCard } from "../answer.js";
import { call } from "../api.js";
import { card, fill, form, h, input, labelled, link, select, soft } from "../dom.js";
import { treeCard } from "../tree.js";

const RECORD = "Decide and record";

function field(feature, at) {
  const name = `input-${at}`, title = feature.label ?? feature.name;
  if (feature.type === "category") return labelled(title, select([...feature.categories, ["", "(blank)"]], { name }, feature.typical));
  const range = feature.minimum == null ? "" : `${feature.minimum} to ${feature.maximum}`;
  return input(title, name, { value: feature.typical, placeholder: "(blank)", title: [range, ...Object.keys(feature.special)].join(", "), autocomplete: "off" });
}

export async function applicantTab(model, report) {
  const tree = await treeCard(model, report);
  const result = h("div", { "aria-live": "polite" }, card(null, soft("The fields start at typical values. Trying leaves no record.")));
  const fields = [...model.inputs.map(field), input("Reference (optional)", "reference")];

  async function decide(values, pressed) {
    fill(result);
    // A plain decimal goes as a number. Anything else goes as typed, for the service to judge.
    const typed = (text, { type }) => (type === "number" && /^-?\d{1,15}(\.\d+)?$/.test(text) ? Number(text) : text ?? null);
    const features = Object.fromEntries(model.inputs.map((feature, at) => [feature.name, typed(values[`input-${at}`], feature)]));
    const answer = await call("POST", "predict", { model: model.id, features, reference: values.reference, record: pressed === RECORD });
    tree.light(answer);
    const footer = answer.id ? soft("Recorded as ", link(`decisions/${answer.id}`, h("code", {}, answer.id))) : soft("A what-if: nothing was recorded.");
    fill(result, answerCard(answer, footer), answer.id && answer.decision === "declined" && (await noticeCard(answer.id)));
  }
  return [h("div", { class: "pair" }, card("Applicant", form(fields, ["Try", RECORD], decide)), result), tree.element];
}
