// Changes that are not yet saved. They are in the address, so Back undoes one.
import { pageState, parameter, pushQuery } from "../../core/address.js";
import { call } from "../../core/api.js";
import { checksOf, reportOf } from "../../core/data.js";
import { FOR_GOOD, watch } from "../../core/resources.js";
import { can } from "../../core/session.js";

/** @typedef {{ model: Model, report: ModelReport, checks: Api["Check"][] }} Shown */

/** @type {() => Revision} */
export function draft() {
  try {
    return (can("train") && JSON.parse(parameter("draft"))) || {};
  } catch {
    return {}; // none, or an address that was cut short
  }
}

/** What goes along from one of a model's tabs to the next. */
export const draftQuery = () => ({ dataset: parameter("dataset"), draft: parameter("draft") });

export const hasDraft = () => Object.keys(draft()).length > 0;

/**
 * An undefined value takes that part out of the draft.
 * @type {(changes: Revision, query?: import("../../core/address.js").Query) => void}
 */
export function changeDraft(changes, query) {
  const text = JSON.stringify({ ...draft(), ...changes });
  pushQuery({ draft: text === "{}" ? null : text, ...query });
}

/** @param {Revision} [changes] */
export const revisionWith = (changes) => ({
  ...draft(),
  ...changes,
  dataset: parameter("dataset") || undefined,
});

/**
 * @type {(model: Model, changes?: Revision) =>
 *   import("../../core/resources.js").Resource<Api["Preview"]>}
 */
export function previewOf({ id }, changes) {
  const sent = { json: revisionWith(changes), query: { preview: true }, safe: true };
  return watch([id, sent], () => call("POST", `models/${id}/revisions`, sent), FOR_GOOD);
}

/**
 * A change that the service refuses never enters the draft.
 * @type {(model: Model, changes: Revision, query?: import("../../core/address.js").Query) =>
 *   Promise<void>}
 */
export async function tryChange(model, changes, query) {
  const preview = previewOf(model, changes);
  await preview.loading;
  if (preview.error) throw preview.error;
  changeDraft(changes, query);
}

/**
 * The model as the draft would make it. The last one stays until the next has arrived.
 * @type {(model: Model) => Shown}
 */
export function asDrafted(model) {
  /** @type {{ preview?: Api["Preview"] }} */
  const last = pageState(() => ({}), "last preview");
  last.preview = hasDraft() ? (previewOf(model).value ?? last.preview) : undefined;
  const { preview } = last;
  return preview
    ? { model: preview, report: preview.report, checks: preview.checks }
    : { model, report: reportOf(model.id), checks: checksOf(model.id) };
}
