// A model's name, exports, history and end.
import { go, pageState } from "../../core/address.js";
import { call, download } from "../../core/api.js";
import { listedModel, reportOf } from "../../core/data.js";
import { refresh } from "../../core/resources.js";
import { can } from "../../core/session.js";
import { actions, button, failureOf, formView, workButton } from "../../forms/actions.js";
import { fields, textField } from "../../forms/fields.js";
import { Form } from "../../forms/form.js";
import { announce, confirm } from "../../parts/dialogs.js";
import { card, facts, link, list, sideBySide, soft, stack } from "../../parts/layout.js";
import { modelLink, modelName } from "../../parts/models.js";
import { time } from "../../text/numbers.js";
import { plain } from "../../text/plain_words.js";

const FORMATS = {
  json: ["The model (JSON)", "json"],
  policy: ["The policy", "txt"],
  table: ["The points (CSV)", "csv"],
  text: ["Every path", "txt"],
  svg: ["A picture", "svg"],
  sql: ["SQL", "sql"],
  pmml: ["PMML", "pmml"],
};

/** @param {Model} model */
function nameCard({ id, name }) {
  const form = pageState(() => Form.holding({ name }), "name");
  async function work() {
    await call("PATCH", `models/${id}`, { json: { name: form.text("name") ?? null }, safe: true });
    await refresh();
    announce("The name is saved.");
  }
  return card(
    null,
    formView(
      form,
      { text: "Rename", work },
      fields(textField(form, "name", "Name", { wide: true })),
    ),
  );
}

/** @param {Model} model */
function exportsCard({ id, task, scorecard }) {
  const form = pageState(() => new Form(), "exports");
  const buttons = Object.entries(FORMATS)
    .filter(
      ([format]) =>
        (format !== "table" || scorecard) && (format !== "policy" || task === "decision"),
    )
    .map(([format, [text, ending]]) =>
      workButton(form, text, () => download(`${id}.${ending}`, `models/${id}/export`, { format })),
    );
  return card("Export", actions(buttons), failureOf(form));
}

/** @type {(model: Model, listed: Api["ListedModel"]) => View} */
function historyCard({ id, data }, { created_at, retired_at, retired_by }) {
  const steps = reportOf(id).lineage.map(({ model, changes }) => [
    "From ",
    modelLink(model),
    list(changes.map((change) => plain(change))),
  ]);
  return card(
    "History",
    facts(
      ["Made", time(created_at)],
      ["Retired", retired_at && `${time(retired_at)} by ${retired_by}`],
      ["Its rows' period", data?.period && `${data.period.first} to ${data.period.last}`],
      ["Its rows' fingerprint", data?.fingerprint],
    ),
    steps.length ? list(steps, "ol") : soft("It revises no other model."),
  );
}

/** @type {(model: Model, isRetired: boolean) => void} */
const askToRetire = (model, isRetired) =>
  confirm({
    title: `${isRetired ? "Reinstate" : "Retire"} ${modelName(model)}?`,
    body: () => soft("A retired model makes no new decision. Its records stay, and still replay."),
    action: isRetired ? "Reinstate" : "Retire",
    async work() {
      await call(isRetired ? "DELETE" : "PUT", `models/${model.id}/retirement`, { safe: true });
      return `The model is ${isRetired ? "back in service" : "retired"}.`;
    },
  });

/** @param {Model} model */
const askToDelete = (model) =>
  confirm({
    title: `Delete ${modelName(model)}?`,
    body: () => soft("It goes for good. A model that has decided can only be retired."),
    action: "Delete the model",
    async work() {
      await call("DELETE", `models/${model.id}`);
      go("models");
      return "The model is deleted.";
    },
  });

/** @type {(model: Model, listed: Api["ListedModel"]) => View} */
function serviceCard(model, { aliases, retired_at }) {
  if (aliases.length)
    return card(
      "In service",
      soft("It is live, so it cannot be retired or deleted. ", link("Releases", "releases")),
    );
  return card(
    "In service",
    actions(
      can("release") && !retired_at && link("Release it", "releases", { model: model.id }),
      can("release") &&
        button(retired_at ? "Reinstate…" : "Retire…", () => askToRetire(model, !!retired_at)),
      can("train") && button("Delete…", () => askToDelete(model)),
    ),
  );
}

/** @param {Model} model */
export function manageTab(model) {
  const listed = listedModel(model.id);
  return (
    listed &&
    sideBySide(
      stack(
        can("train") && nameCard(model),
        exportsCard(model),
        can("train", "release") && serviceCard(model, listed),
      ),
      historyCard(model, listed),
    )
  );
}
