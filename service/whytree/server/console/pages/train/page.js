// Every choice is in the address, by the name of its column or label. So none is lost when the
// target changes, another file is chosen, or the page is reloaded.
import { go, pageState } from "../../core/address.js";
import { Refusal } from "../../core/api.js";
import { runJob } from "../../core/jobs.js";
import { formView } from "../../forms/actions.js";
import { checkField, fields, selectField } from "../../forms/fields.js";
import { Form } from "../../forms/form.js";
import { tableFields, tableOf } from "../../forms/tables.js";
import { announce } from "../../parts/dialogs.js";
import { card, heading, loading, problem, soft, warning, warnings } from "../../parts/layout.js";
import { counted } from "../../text/numbers.js";
import { plain } from "../../text/plain_words.js";
import { keepDataset } from "../datasets.js";
import { columnChoices, columnsCard } from "./columns.js";
import { inspect, settled } from "./inspection.js";
import { labelFields } from "./labels.js";
import { optionFields, optionsOf } from "./options.js";

/** @typedef {import("./inspection.js").Inspected} Inspected */

/** @type {(form: Form) => Promise<void>} */
async function train(form) {
  const file = await settled(form);
  if (!file.target) throw new Refusal({ detail: "Choose the outcome's column.", field: "target" });
  const options = { ...file.choices, ...columnChoices(form, file), ...optionsOf(form, file.task) };
  if (form.get("keep") && !form.get("dataset")) form.set("dataset", (await keepDataset(form)).id);
  const title = `Training ${form.text("name") ?? `on ${file.target}`}`;
  const job = await runJob(title, "models", { ...tableOf(form), ...options });
  if (!job) return;
  announce("The model is trained.");
  go(`models/${job.model}`, { dataset: form.get("dataset") });
}

/** @type {(form: Form, file: Inspected) => View} */
function outcomeCard(form, file) {
  const names = file.columns.map(({ name }) => name);
  const inferred = file.task && !form.get("task") ? `as inferred: ${file.task}` : "as inferred";
  /** @type {Choice[]} */
  const tasks = [["", inferred], "decision", "classification", "regression"];
  return card(
    "2. The outcome",
    soft(`${counted(file.rows, "row")}, ${counted(names.length, "column")}.`),
    fields(
      selectField(form, "target", "Target", [["", "choose…"], ...names]),
      selectField(form, "task", "Task", tasks),
    ),
    labelFields(form, file),
    file.error && problem(file.error, form.labels),
    file.problems.map((text) => warning(plain(text, form.labels))),
    warnings(file.warnings),
  );
}

/** @type {(form: Form, file: Inspected) => View} */
function choices(form, file) {
  const keep = { hint: "Needed to edit the model. It stays in the store until it is deleted." };
  return formView(
    form,
    { text: "Train", work: () => train(form), more: file.isLoading && loading("Reading…") },
    outcomeCard(form, file),
    columnsCard(form, file),
    card(
      "4. The method",
      optionFields(form, file),
      !form.get("dataset") && checkField(form, "keep", "Keep the file as a dataset", keep),
    ),
  );
}

export function trainPage() {
  const form = pageState(() => Form.inAddress());
  const source = tableFields(form, "Past applications, as CSV, xlsx or Parquet");
  const { file, error } = inspect(form);
  return [
    heading("Train a model"),
    card(
      "1. The table",
      source,
      error && problem(error, form.labels),
      tableOf(form) && !file && !error && loading("Reading the file…"),
    ),
    file && choices(form, file),
  ];
}
