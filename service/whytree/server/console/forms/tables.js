// The fields that say which table a call reads, and how.
import { datasets } from "../core/data.js";
import { ANALYSTS, can } from "../core/session.js";
import { folded } from "../parts/layout.js";
import { counted } from "../text/numbers.js";
import { fields, fileField, selectField, textField, wholeField } from "./fields.js";

const READING = ["separator", "decimal", "header_line", "encoding", "sheet"];
const FOUND = /** @type {Choice} */ (["", "as found"]);

/** @param {Form} form */
export const readingOf = (form) => form.texts(READING);

/** @param {Form} form */
export const readingFields = (form) =>
  folded(
    "How the file is read",
    fields(
      selectField(form, "separator", "Separator", [FOUND, ",", ";", "tab", "|"]),
      selectField(form, "decimal", "Decimal mark", [FOUND, [".", "point"], [",", "comma"]]),
      wholeField(form, "header_line", "Header line", { hint: "0 if there is none" }),
      textField(form, "encoding", "Encoding", { hint: "Such as cp1251" }),
      textField(form, "sheet", "Sheet"),
    ),
  );

/** @param {Api["Dataset"]} dataset */
export const datasetName = ({ name, id }) => name ?? id.slice(0, 8);

/** @type {() => Choice[]} */
export const datasetChoices = () =>
  datasets().map((each) => [each.id, `${datasetName(each)} (${counted(each.rows, "row")})`]);

/** @type {(form: Form, label: string) => View} */
export function tableFields(form, label) {
  const kept = can(...ANALYSTS) ? datasetChoices() : [];
  return [
    (kept.length > 0 || form.get("dataset")) &&
      fields(selectField(form, "dataset", "Dataset", [["", "a file from this computer"], ...kept])),
    !form.get("dataset") && [fileField(form, "file", label), readingFields(form)],
  ];
}

/**
 * Null until one is chosen.
 * @type {(form: Form) => Fields | null}
 */
export function tableOf(form) {
  if (form.get("dataset")) return { dataset: form.get("dataset") };
  return form.files.has("file") ? { file: form.files.get("file"), ...readingOf(form) } : null;
}

/**
 * A list to pick from where the columns are known.
 * @type {import("./fields.js").Field}
 */
export function columnField(form, name, label, options) {
  const columns = datasets().find(({ id }) => id === form.get("dataset"))?.columns;
  return columns
    ? selectField(form, name, label, [["", "–"], ...columns], options)
    : textField(form, name, label, options);
}
