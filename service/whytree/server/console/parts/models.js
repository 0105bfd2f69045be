// How a model is named wherever it is listed or picked.
import { allModels, entry, listedModel } from "../core/data.js";
import { selectField } from "../forms/fields.js";
import { decimals, inPercent } from "../text/numbers.js";
import { badge, ifReady, link } from "./layout.js";

export const METHODS = { auto: "tree", cart: "textbook tree", scorecard: "scorecard" };

/** @param {{ name?: string | null, target: string, id: string }} model */
export const modelName = ({ name, target, id }) => name ?? `${target} ${id.slice(0, 6)}`;

/** @param {string | null | undefined} id */
export function modelLink(id) {
  if (!id) return "–";
  const listed = ifReady(() => listedModel(id));
  const text = listed?.name ? `${listed.name} (${id.slice(0, 6)})` : listed && modelName(listed);
  return link(text ?? id.slice(0, 6), `models/${id}`);
}

/** @param {Api["ListedModel"]} model */
export const methodText = ({ method }) => (method ? METHODS[method] : "damaged");

/** @param {{ cutoff?: number | null, min_score?: number | null }} model */
export function cutoffText({ cutoff, min_score }) {
  if (min_score != null) return `${min_score} points`;
  return cutoff == null ? "–" : `${inPercent(Number(cutoff.toPrecision(4)))}% risk`;
}

/** @param {Model} model */
export const ownCutoffText = ({ cutoff, scorecard }) =>
  cutoffText({ cutoff, min_score: scorecard?.declines_below });

/** @param {Model} model */
export const targetText = ({ target, adverse }) => (adverse ? `${target} is ${adverse}` : target);

/** @param {Model} model */
export function inputsByImportance({ inputs, importances }) {
  /** @param {Api["Input"]} input */
  const importance = ({ name }) => entry(importances, name) ?? 0;
  return inputs.toSorted((a, b) => importance(b) - importance(a));
}

/** @param {Api["ListedModel"]} model */
export const statusBadges = ({ aliases, retired_at, imported }) => [
  aliases.map((name) => [badge(`live: ${name}`, "approved"), " "]),
  retired_at && [badge("retired"), " "],
  imported && badge("imported"),
];

/** @type {(model: Api["ListedModel"]) => string} */
export const modelLine = (model) =>
  [
    modelName(model),
    methodText(model),
    model.auc != null && `AUC ${decimals(model.auc)}`,
    model.cutoff != null && `cut-off ${cutoffText(model)}`,
    model.aliases.length ? `live: ${model.aliases.join(", ")}` : "not live",
    model.name && model.id.slice(0, 6),
  ]
    .filter(Boolean)
    .join(" · ");

/** @type {(form: Form, name: string, label: string, models?: Api["ListedModel"][]) => View} */
export function modelField(form, name, label, models = allModels()) {
  /** @type {Choice[]} */
  const choices = models.map((model) => [model.id, modelLine(model)]);
  const options = { wide: true, required: true };
  return selectField(form, name, label, [["", "choose…"], ...choices], options);
}
