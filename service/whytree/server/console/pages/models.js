import { go, pageState } from "../core/address.js";
import { call } from "../core/api.js";
import { allModels } from "../core/data.js";
import { can } from "../core/session.js";
import { formView } from "../forms/actions.js";
import { fields, fileField, textField } from "../forms/fields.js";
import { Form } from "../forms/form.js";
import { announce } from "../parts/dialogs.js";
import { card, folded, heading, link, soft, table } from "../parts/layout.js";
import { cutoffText, methodText, modelLine, modelLink, statusBadges } from "../parts/models.js";
import { count, decimals, time } from "../text/numbers.js";

/** @param {Api["ListedModel"][]} models */
export const modelTable = (models) =>
  table(
    models,
    ["Model", (model) => modelLink(model.id)],
    ["Status", statusBadges],
    ["Method", methodText],
    ["Held-out AUC", (model) => decimals(model.auc)],
    ["Cut-off", cutoffText],
    ["Rows", (model) => count(model.rows)],
    ["Made", (model) => time(model.created_at)],
    ["Revises", (model) => modelLink(model.revises)],
  );

function importForm() {
  const form = pageState(() => new Form(), "import");
  async function work() {
    const file = form.neededFile("Choose a model's file.");
    const model = await call("POST", "model-imports", { file, query: form.texts(["name"]) });
    announce("The model is imported.");
    go(`models/${model.id}`);
  }
  return formView(
    form,
    { text: "Import", work },
    fileField(form, "file", "A model that was exported as JSON"),
    fields(textField(form, "name", "Name")),
  );
}

export function modelsPage() {
  const form = pageState(() => Form.inAddress());
  const wanted = form.get("find").trim().toLowerCase();
  const all = allModels();
  const found = all.filter((each) =>
    `${modelLine(each)} ${each.id}`.toLowerCase().includes(wanted),
  );
  const none = soft("There is no model yet. ", can("train") && link("Train one.", "train"));
  return [
    heading("Models"),
    card(
      null,
      (all.length > 10 || wanted) && fields(textField(form, "find", "Find", { type: "search" })),
      found.length ? modelTable(found) : all.length ? soft("No model matches.") : none,
    ),
    can("train") && card(null, folded("Import a model", importForm())),
  ];
}
