import { pageState } from "../core/address.js";
import { call } from "../core/api.js";
import { datasets } from "../core/data.js";
import { refresh } from "../core/resources.js";
import { can } from "../core/session.js";
import { actions, button, formView } from "../forms/actions.js";
import { fields, fileField, textField } from "../forms/fields.js";
import { Form } from "../forms/form.js";
import { datasetName, readingFields, readingOf } from "../forms/tables.js";
import { announce, confirm } from "../parts/dialogs.js";
import { card, heading, link, soft, table } from "../parts/layout.js";
import { count, time } from "../text/numbers.js";

/** @type {(form: Form, name?: string) => Promise<Api["Dataset"]>} */
export async function keepDataset(form, name) {
  const file = form.neededFile("Choose a file.");
  const sent = { file, name: name ?? file.name, ...readingOf(form) };
  const dataset = await call("POST", "datasets", { form: sent });
  await refresh();
  form.files.delete("file");
  announce(`The dataset ${datasetName(dataset)} is kept.`);
  return dataset;
}

/** @param {Api["Dataset"]} dataset */
const askToDelete = (dataset) =>
  confirm({
    title: `Delete ${datasetName(dataset)}?`,
    body: () => soft("Its rows go for good. Models that were made from it stay."),
    action: "Delete the dataset",
    work: () => call("DELETE", `datasets/${dataset.id}`).then(() => "The dataset is deleted."),
  });

/** @param {Api["Dataset"]} dataset */
const datasetActions = (dataset) =>
  actions(
    can("train") && link("Train on it", "train", { dataset: dataset.id }),
    can("train", "audit") && button("Delete", () => askToDelete(dataset)),
  );

function keepingCard() {
  const form = pageState(() => new Form());
  return card(
    "Keep a table",
    soft("It stays in the store, applicant data and all, until someone deletes it."),
    formView(
      form,
      { text: "Keep it", work: () => keepDataset(form, form.text("name")) },
      fileField(form, "file", "Past applications, as CSV, xlsx or Parquet"),
      fields(textField(form, "name", "Name", { placeholder: "the file's" })),
      readingFields(form),
    ),
  );
}

export function datasetsPage() {
  const kept = table(
    datasets(),
    ["Dataset", datasetName],
    ["Rows", (each) => count(each.rows)],
    ["Columns", (each) => count(each.columns.length)],
    ["Kept", (each) => `${time(each.created_at)} by ${each.created_by}`],
    ["", datasetActions],
  );
  return [
    heading("Datasets"),
    card(null, datasets().length ? kept : soft("None is kept. Editing a model needs one.")),
    can("train") && keepingCard(),
  ];
}
