// What the service makes of the chosen table.
import { pageState } from "../../core/address.js";
import { call } from "../../core/api.js";
import { FOR_GOOD, keyOf, watch } from "../../core/resources.js";
import { tableOf } from "../../forms/tables.js";
import { declaredColumns } from "./columns.js";
import { labelChoices } from "./labels.js";

/**
 * @typedef {Api["Inspection"] & {
 *   target: string, choices: Fields, isLoading: boolean, error?: Error
 * }} Inspected `choices` are the options that it was read with.
 */

/** @type {(form: Fields) => import("../../core/resources.js").Resource<Api["Inspection"]>} */
const inspection = (form) =>
  watch(["inspect", form], () => call("POST", "datasets/inspect", { form, safe: true }), FOR_GOOD);

/**
 * The table is read once with no choices, so that a choice that fails leaves every control in
 * place.
 * @type {(form: Form) => { file?: Inspected, error?: Error, loading?: Promise<void> }}
 */
export function inspect(form) {
  const table = tableOf(form);
  if (!table) return {};
  const { value: layout, error, loading } = inspection(table);
  if (!layout) return { error, loading };
  const names = layout.columns.map(({ name }) => name);
  const target = names.includes(form.get("target")) ? form.get("target") : "";
  const columns = declaredColumns(
    form,
    names.filter((name) => name !== target),
    ["type", "special", "order"],
  );
  const choices = target && { target, task: form.get("task"), ...labelChoices(form, target) };
  const read = inspection({ ...table, ...choices, ...(columns && { columns }) });
  const shown = pageState(() => new Map(), "last read");
  const key = keyOf([table, target]);
  if (read.value) shown.set(key, read.value);
  const state = { target, choices: choices || {}, isLoading: !!read.loading, error: read.error };
  return { file: { ...(shown.get(key) ?? layout), ...state }, loading: read.loading };
}

/**
 * The guards' verdicts for the choices as they now stand.
 * @type {(form: Form) => Promise<Inspected>}
 */
export async function settled(form) {
  const { file, error, loading } = inspect(form);
  if (loading) return loading.then(() => settled(form));
  if (!file || file.error) throw file?.error ?? error;
  return file;
}
