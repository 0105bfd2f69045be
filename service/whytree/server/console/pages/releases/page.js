import { pageState } from "../../core/address.js";
import { getIfThere, Refusal } from "../../core/api.js";
import { allModels, read } from "../../core/data.js";
import { h } from "../../core/dom.js";
import { can } from "../../core/session.js";
import { actions, button, formView } from "../../forms/actions.js";
import { fields, textField } from "../../forms/fields.js";
import { Form } from "../../forms/form.js";
import { bounded, card, heading, soft, table, whenReady } from "../../parts/layout.js";
import { modelField, modelLink } from "../../parts/models.js";
import { time } from "../../text/numbers.js";
import { askToRelease, askToRemove, askToRollBack } from "./questions.js";

const ALIAS = /^[A-Za-z0-9][\w.-]{0,63}$/;

/** @type {(form: Form, names: string[]) => Promise<void>} */
async function prepare(form, names) {
  const [alias, model] = [form.get("alias").trim(), form.get("model")];
  const similar =
    !names.includes(alias) && names.find((name) => name.toLowerCase() === alias.toLowerCase());
  const fault = similar
    ? `There is an alias “${similar}”, and letter case counts. Use it, or another name.`
    : !ALIAS.test(alias) && "Use up to 64 letters, digits, dots, dashes and underscores.";
  if (fault) throw new Refusal({ detail: fault, field: "alias" });
  // An alias that was removed keeps its history.
  /** @type {Api["Release"] | undefined} */
  const last = (await getIfThere(`aliases/${alias}/history`))?.[0];
  if (last?.model === model) {
    const detail = `It is live as ${alias} already, so nothing would be recorded.`;
    throw new Refusal({ detail, field: "model" });
  }
  askToRelease({ alias, model, why: form.text("why") }, last);
}

/** @param {string[]} names */
function releaseCard(names) {
  const form = pageState(() => Form.inAddress());
  const models = allModels().filter(({ retired_at }) => !retired_at);
  const options = names.map((value) => h("option", { value }));
  const hint = "The name by which programs ask, such as production";
  return card(
    "Release a model",
    formView(
      form,
      { text: "See what changes", work: () => prepare(form, names) },
      fields(
        modelField(form, "model", "Model", models),
        textField(form, "alias", "Alias", { required: true, list: "aliases", hint }),
        textField(form, "why", "Why"),
      ),
      h("datalist", { id: "aliases" }, options),
    ),
  );
}

/** @param {Api["Release"]} move */
const remarks = ({ why, undoes, forced, model }) =>
  [why, undoes && `undoes move ${undoes}`, forced && "forced", !model && "removed"]
    .filter(Boolean)
    .join("; ");

/** @param {string} name */
function aliasCard(name) {
  /** @type {Api["Release"][]} */
  const moves = read(`aliases/${name}/history`);
  const [last] = moves;
  const history = table(
    moves,
    ["Move", ({ number }) => number],
    ["Time", ({ at }) => time(at)],
    ["To", ({ model }) => modelLink(model)],
    ["From", ({ previous }) => modelLink(previous)],
    ["By", ({ by }) => by],
    ["Why", remarks],
  );
  return card(
    [`${name}: `, modelLink(last.model)],
    bounded(history),
    can("release") &&
      actions(
        last.previous && button("Roll back…", () => askToRollBack(last)),
        button("Remove the alias…", () => askToRemove(last)),
      ),
  );
}

export function releasesPage() {
  /** @type {Api["Alias"][]} */
  const aliases = read("aliases");
  const names = aliases.map(({ name }) => name);
  return [
    heading("Releases"),
    can("release") && releaseCard(names),
    names.map((name) => whenReady(() => aliasCard(name))),
    !names.length && card(null, soft("No model is live.")),
  ];
}
