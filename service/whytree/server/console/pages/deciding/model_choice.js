// Which model decides. A live one is reached through its alias, so the record names the release.
import { allModels } from "../../core/data.js";
import { fields, selectField } from "../../forms/fields.js";
import { warning } from "../../parts/layout.js";
import { modelLine } from "../../parts/models.js";

/** @typedef {{ name: string, model: Api["ListedModel"] }} Chosen */

/** @type {() => Chosen[]} */
function offered() {
  const models = allModels().filter(({ retired_at }) => !retired_at);
  return [
    ...models.flatMap((model) => model.aliases.map((name) => ({ name, model }))),
    ...models.filter(({ aliases }) => !aliases.length).map((model) => ({ name: model.id, model })),
  ];
}

/**
 * The only live model needs no choosing.
 * @type {(form: Form) => Chosen | undefined}
 */
export function chosenModel(form) {
  const [wanted, live] = [
    form.get("model"),
    offered().filter(({ name, model }) => name !== model.id),
  ];
  if (!wanted) return live.length === 1 ? live[0] : undefined;
  return offered().find(({ name, model }) => wanted === name || wanted === model.id);
}

/** @param {Form} form */
export function modelChoice(form) {
  /** @type {Choice[]} */
  const choices = offered().map(({ name, model }) => [
    name,
    modelLine({ ...model, aliases: name === model.id ? [] : [name] }),
  ]);
  const options = { wide: true, value: chosenModel(form)?.name ?? "", required: true };
  return fields(selectField(form, "model", "Model", [["", "choose…"], ...choices], options));
}

/** @param {Chosen} [chosen] */
export const notLiveWarning = (chosen) =>
  chosen?.model.aliases.length === 0 &&
  warning("This model is not live: it has no release. What you record is still a real decision.");
