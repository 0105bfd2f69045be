// What the draft changes, in view on every tab until it is saved or dropped.
import { go, parameter, pushQuery } from "../../core/address.js";
import { call } from "../../core/api.js";
import { reportOf, study } from "../../core/data.js";
import { h } from "../../core/dom.js";
import { actions, button } from "../../forms/actions.js";
import { textField } from "../../forms/fields.js";
import { Form } from "../../forms/form.js";
import { confirm } from "../../parts/dialogs.js";
import { facts, list, loading, problem, soft, warnings, whenReady } from "../../parts/layout.js";
import { ownCutoffText } from "../../parts/models.js";
import { count, METRICS, metricText, percent } from "../../text/numbers.js";
import { plain } from "../../text/plain_words.js";
import { hasDraft, previewOf, revisionWith } from "./draft.js";
import { ownFigures } from "./figures.js";

/** @type {(model: Model, figures: import("./figures.js").Figures) => [string, string][]} */
function headline(model, { approval_rate, adverse_rate_approved, metrics }) {
  const metric = "auc" in metrics ? "auc" : "r2";
  /** @type {[string, string][]} */
  const ofDecisions = [
    ["Cut-off", ownCutoffText(model)],
    ["Approved", percent(approval_rate)],
    ["Adverse among them", percent(adverse_rate_approved)],
  ];
  return [
    ...(model.task === "decision" ? ofDecisions : []),
    [METRICS[metric], metricText(metric, metrics[metric])],
    [model.scorecard ? "Lines" : "Leaves", count(model.leaves)],
  ];
}

/** @type {(model: Model, preview: Api["Preview"]) => View} */
function beforeAndAfter(model, preview) {
  const dataset = parameter("dataset");
  const figures = dataset
    ? study("evaluations", { model: model.id, dataset })
    : ownFigures(model, reportOf(model.id));
  const before = headline(model, figures);
  /** @type {[string, View][]} */
  const pairs = headline(preview, ownFigures(preview, preview.report)).map(([name, after], at) => [
    name,
    before[at][1] === after ? after : [h("span", { class: "soft" }, `${before[at][1]} → `), after],
  ]);
  const basis = dataset ? "the dataset" : "its own rows";
  return facts(...pairs, ["Counted on", h("span", { class: "soft" }, basis)]);
}

/** @type {(model: Model) => View} */
function changesInWords(model) {
  const { value: preview, error } = previewOf(model);
  if (!preview) return error ? problem(error) : loading();
  return [
    list((preview.report.lineage.at(-1)?.changes ?? []).map((change) => plain(change))),
    warnings(preview.warnings.filter((text) => !model.warnings.includes(text))),
  ];
}

/** @param {Model} model */
const askToSave = (model) =>
  confirm({
    title: "Save as a new model",
    form: Form.holding({ name: model.name }),
    body: (form) => [
      changesInWords(model),
      soft("This model stays as it is, and the new one is not live until it is released."),
      textField(form, "name", "Name"),
    ],
    action: "Save",
    async work(form) {
      const json = revisionWith({ name: form.text("name") });
      const saved = await call("POST", `models/${model.id}/revisions`, { json, safe: true });
      go(`models/${saved.id}`, { dataset: json.dataset });
      return "The new model is saved.";
    },
  });

/** @param {Model} model */
export function draftBar(model) {
  if (!hasDraft()) return null;
  const { value: preview, error } = previewOf(model);
  const figures = () => (preview ? beforeAndAfter(model, preview) : loading("Working it out…"));
  return h(
    "aside",
    { class: "draft", "aria-label": "Unsaved changes" },
    h("b", {}, "Not saved"),
    h("div", { "aria-live": "polite" }, error ? problem(error) : whenReady(figures)),
    actions(
      button("Save…", () => askToSave(model), { class: "" }),
      button("Discard", () => pushQuery({ draft: null })),
    ),
  );
}
