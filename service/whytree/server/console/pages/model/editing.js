// Editing one node of a tree, or one step of a scorecard.
import { pageState, parameter, replaceQuery } from "../../core/address.js";
import { readOnce, reportOf } from "../../core/data.js";
import { h } from "../../core/dom.js";
import { can } from "../../core/session.js";
import { actions, button, formView, workButton } from "../../forms/actions.js";
import {
  checkField,
  fields,
  linesField,
  numberField,
  selectField,
  wholeField,
} from "../../forms/fields.js";
import { Form } from "../../forms/form.js";
import { dialog } from "../../parts/dialogs.js";
import { bounded, card, facts, list, soft, table, whenReady } from "../../parts/layout.js";
import { count, interval, outcomeText, percent, significant } from "../../text/numbers.js";
import { plain } from "../../text/plain_words.js";
import { datasetNeeded } from "./dataset_choice.js";
import { asDrafted, draft, tryChange } from "./draft.js";
import { pointsTables } from "./points.js";
import { wholeTree } from "./tree.js";

/** @typedef {(edit: Edit) => Promise<void>} Apply */

const close = () => replaceQuery({ node: null });

/** @type {(model: Model, node?: number) => Apply} */
const applying = (model, node) => async (edit) => {
  // A second edit of a node takes the place of the first.
  const others = (draft().edits ?? []).filter((each) => node === undefined || each.node !== node);
  await tryChange(model, { edits: [...others, { node, ...edit }] }, { node: null }).catch(
    (error) => {
      error.message = error.message.replace(
        /^`edits\.\d+`(, on node \d+)?:/,
        "This cannot be done$1:",
      );
      throw error;
    },
  );
};

/** @type {(form: Form, model: Model) => View} */
function questionFields(form, model) {
  const feature = model.features.find(({ name }) => name === form.get("feature"));
  const values = model.inputs.find(({ name }) => name === feature?.name)?.categories ?? [];
  const hint = `One on each line${values.length ? `: ${values.slice(0, 12).join(", ")}` : ""}`;
  return fields(
    selectField(
      form,
      "feature",
      "Ask about",
      [["", "choose…"], ...model.features.map(({ name }) => name)],
      { required: true },
    ),
    feature?.type === "number" && numberField(form, "below", "Yes below"),
    feature &&
      linesField(
        form,
        "one_of",
        feature.type === "number" ? "Yes for these codes" : "Yes for these values",
        { hint },
      ),
    feature && checkField(form, "missing", "Yes for a blank"),
    !model.scorecard &&
      wholeField(form, "grow", "Then regrow, with at most these leaves", {
        min: 2,
        hint: "Or leave it empty",
      }),
  );
}

/** @type {(form: Form, model: Model) => Edit} */
function editOf(form, model) {
  const feature = model.features.find(({ name }) => name === form.get("feature"));
  const below = feature?.type === "number" ? form.amount("below") : undefined;
  const ask = {
    feature: feature?.name,
    below,
    one_of: form.lines("one_of"),
    missing: !!form.get("missing"),
  };
  return { ask, grow: form.amount("grow") };
}

/** @type {(model: Model, node: number, form: Form, apply: Apply) => View} */
function candidatesTable(model, node, form, apply) {
  /** @type {Api["Candidates"]} */
  const { candidates } = readOnce(`models/${model.id}/nodes/${node}/candidates`, {
    dataset: parameter("dataset"),
  });
  /** @param {Api["Candidate"]["yes"]} side */
  function sideText({ rows, risk, value }) {
    const mean = model.task === "regression" && significant(value[0]);
    const figure = risk == null ? mean : percent(risk);
    return [`${count(rows)} rows`, figure && `, ${figure}`];
  }
  /** @param {Api["Candidate"]} candidate */
  const use = ({ ask, question }) =>
    workButton(form, "Use", () => apply({ ask, grow: form.amount("grow") }), {
      "aria-label": `Use ${question}`,
    });
  return bounded(
    table(
      candidates,
      ["", use],
      ["Question", ({ question }) => question],
      [
        "Gain",
        ({ gain, gain_by_chance }) => [
          significant(gain),
          gain < 2 * gain_by_chance && h("small", {}, " near chance"),
        ],
      ],
      ["Yes", ({ yes }) => sideText(yes)],
      ["No", ({ no }) => sideText(no)],
    ),
  );
}

/** @type {(model: Model, node?: Api["NodeFacts"]) => Form} */
function startingFrom({ id }, node) {
  const asked = node && readOnce(`models/${id}/export`).nodes[node.node].question;
  return Form.holding({
    feature: asked?.feature,
    below: asked?.below?.toString(),
    one_of: asked?.levels?.join("\n"),
    missing: asked?.missing && "on",
  });
}

/** @type {(model: Model, node?: Api["NodeFacts"]) => View} */
function editor(model, node) {
  if (!parameter("dataset")) return datasetNeeded();
  const form = pageState(() => startingFrom(model, node), `node ${node?.node}`);
  const apply = applying(model, node?.node);
  const root = reportOf(model.id).nodes.find(({ feature }) => feature === node?.feature);
  const ofAStep = node && [
    workButton(form, "Remove this step", () => apply({ remove: true })),
    workButton(form, "Remove the feature", () => apply({ node: root?.node, prune: true })),
  ];
  const ofANode = [
    node?.question && workButton(form, "Make it a leaf", () => apply({ prune: true })),
    workButton(form, "Let the search regrow it", () => apply({ grow: form.amount("grow") ?? 8 })),
  ];
  const submit = {
    text: "Ask this",
    work: () => apply(editOf(form, model)),
    more: model.scorecard ? ofAStep : ofANode,
  };
  return [
    formView(form, submit, questionFields(form, model)),
    node &&
      !model.scorecard && [
        h("h3", {}, "Each feature's best question here"),
        whenReady(() => candidatesTable(model, node.node, form, apply)),
      ],
  ];
}

/** @type {(model: Model, report: ModelReport, node: Api["NodeFacts"]) => View} */
function nodeFacts({ task }, { leaves }, { node, question, rows, counts }) {
  const leaf = leaves.find((each) => each.leaf === node);
  return [
    facts(
      leaf
        ? [task === "decision" ? "Decision" : "Prediction", outcomeText(leaf.outcome)]
        : ["Asks", question],
      ["Rows", count(rows)],
      ["Risk", leaf?.risk != null && percent(leaf.risk)],
      ["Observed", task === "decision" && percent(counts[1] / (counts[0] + counts[1]))],
      [
        "95% limits",
        leaf?.interval && interval(leaf.interval, task === "regression" ? significant : percent),
      ],
    ),
    leaf && soft(leaf.rule),
  ];
}

/** @param {Model} model */
export function editDialog(model) {
  if (!parameter("node")) return null;
  const report = reportOf(model.id);
  /** @type {Api["NodeFacts"] | undefined} */
  const node = report.nodes[Number(parameter("node"))];
  if (!node && !model.scorecard) return null;
  return dialog(
    node ? `${node.question ? "Node" : "Leaf"} ${node.node}` : "A new step",
    close,
    node && nodeFacts(model, report, node),
    can("train") && whenReady(() => editor(model, node)),
    actions(button("Close", close)),
  );
}

/** @param {Model} model */
export function editsCard(model) {
  if (!draft().edits?.length) return null;
  const { model: edited, report } = asDrafted(model);
  if (edited === model) return null;
  return card(
    "After your edits",
    list((report.lineage.at(-1)?.changes ?? []).map((change) => plain(change))),
    soft("Further edits are made above. To edit this one's new nodes, save it first."),
    model.scorecard ? pointsTables(report) : wholeTree(edited, report),
  );
}
