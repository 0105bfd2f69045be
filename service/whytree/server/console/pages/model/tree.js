// A tree opens as its policy, and unfolds to every question.
import { parameter, pushQuery, replaceQuery } from "../../core/address.js";
import { readOnce } from "../../core/data.js";
import { h } from "../../core/dom.js";
import { can } from "../../core/session.js";
import { actions, button } from "../../forms/actions.js";
import { badge, bounded, card, folded, soft, table } from "../../parts/layout.js";
import { boxesOf, nodeBox, treePicture } from "../../parts/tree.js";
import { count, interval, outcomeText, percent, significant } from "../../text/numbers.js";
import { draft } from "./draft.js";

const MOST_NODES_AT_FIRST = 255;
const ZOOM_STEP = 1.25;

const chosenZoom = () => Number(parameter("zoom")) || undefined;

/** @param {number} factor */
function zoomBy(factor) {
  const frame = /** @type {HTMLElement} */ (document.querySelector(".tree"));
  const zoom = Math.min(Math.max(Number(frame.style.getPropertyValue("--zoom")) * factor, 0.2), 2);
  replaceQuery({ zoom: zoom.toFixed(2) });
}

/** @param {View} toggle */
const tools = (toggle) =>
  actions(
    toggle,
    h(
      "span",
      { class: "zooming" },
      button("−", () => zoomBy(1 / ZOOM_STEP), { "aria-label": "Zoom out" }),
      button("+", () => zoomBy(ZOOM_STEP), { "aria-label": "Zoom in" }),
      button("Fit", () => replaceQuery({ zoom: null })),
    ),
    button("Print", () => print()),
  );

/**
 * Null for another task, or a tree too large to have one.
 * @type {(model: Model) => Api["PolicyView"] | null}
 */
export function policyOf({ id, task }) {
  try {
    return task === "decision" ? readOnce(`models/${id}/policy`) : null;
  } catch (error) {
    if (/** @type {{ status?: number }} */ (error).status === 422) return null;
    throw error;
  }
}

/** @param {Api["PolicyView"]} policy */
export const rulesCard = ({ rules, notes }) =>
  card(
    "The rules",
    soft("The first that holds gives the decision, and counts the row."),
    table(
      rules,
      ["Decision", ({ decision }) => badge(decision)],
      [
        "If",
        ({ text, is_knock_out }) => [text, is_knock_out && h("small", {}, " (a knock-out rule)")],
      ],
      ["Rows", ({ rows }) => count(rows)],
      ["Adverse", ({ adverse_rate }) => percent(adverse_rate)],
      rules.some(({ leaves }) => leaves.length) && ["Leaves", ({ leaves }) => leaves.join(", ")],
    ),
    notes.map((note) => soft(note)),
  );

/** @param {Api["PolicyView"]} policy */
function policyCard({ tree, questions, full_tree_questions: all }) {
  const unfold = () => pushQuery({ view: "whole", zoom: null });
  /** @param {number} node */
  function box(node) {
    const { question, decision } = tree[node];
    return nodeBox(question ?? decision, [], { tone: decision ? `leaf ${decision}` : "" });
  }
  return card(
    "The policy",
    soft(
      `These ${questions} questions decide just as the tree's ${all} do. `,
      "Knock-out rules and blanks are in the rules below.",
    ),
    tools(button(can("train") ? "Unfold and edit" : "Unfold", unfold)),
    treePicture({ nodes: tree, box, zoom: chosenZoom() }),
  );
}

/**
 * A very large tree starts with its lower levels folded.
 * @param {Api["NodeFacts"][]} nodes
 */
function foldedAtFirst(nodes) {
  let [level, shown] = [[0], 1];
  const folded = new Set();
  while (level.length) {
    const next = level.flatMap((at) => [nodes[at].yes, nodes[at].no]).filter((at) => at != null);
    shown += next.length;
    if (shown > MOST_NODES_AT_FIRST) for (const at of level) folded.add(at);
    level = next;
  }
  return folded;
}

/**
 * `open` is called with a node that is clicked.
 * @type {(model: Model, report: ModelReport, open?: (node: number) => void) => View}
 */
export function wholeTree(model, report, open) {
  const turned = new Set(open ? parameter("turned").split(",").filter(Boolean).map(Number) : []);
  const folded = foldedAtFirst(report.nodes).symmetricDifference(turned);
  const edited = new Set(open ? draft().edits?.map(({ node }) => node) : []);
  const boxOf = boxesOf(model, report);
  /** @param {number} node */
  function foldButton(node) {
    const turn = () =>
      replaceQuery({ turned: [...turned.symmetricDifference(new Set([node]))].join() });
    const about = {
      "aria-label": `Below node ${node}`,
      "aria-expanded": String(!folded.has(node)),
    };
    return button(folded.has(node) ? "+" : "−", turn, { class: "fold", ...about });
  }
  /** @param {number} node */
  const box = (node) =>
    h(
      "div",
      { class: "holder" },
      boxOf(node, { tone: edited.has(node) ? "edited" : "", onclick: open && (() => open(node)) }),
      open && report.nodes[node].question && foldButton(node),
    );
  return treePicture({
    nodes: report.nodes,
    box,
    isFolded: (node) => folded.has(node),
    zoom: chosenZoom(),
  });
}

/** @type {(model: Model, report: ModelReport) => View} */
function leavesTable({ task }, { leaves }) {
  const limits = task === "regression" ? significant : percent;
  return table(
    leaves,
    ["Leaf", ({ leaf }) => leaf],
    [task === "decision" ? "Decision" : "Prediction", ({ outcome }) => badge(outcomeText(outcome))],
    ["Rows", ({ rows }) => count(rows)],
    task === "decision" && ["Risk", ({ risk }) => percent(risk)],
    task === "decision" && ["Observed", ({ observed }) => percent(observed)],
    leaves.some((leaf) => leaf.interval) && [
      "95% limits",
      (leaf) => interval(leaf.interval, limits),
    ],
    ["Path", ({ rule }) => rule],
  );
}

/** @type {(model: Model, report: ModelReport) => View} */
export function treeCards(model, report) {
  const policy = policyOf(model);
  if (policy && parameter("view") !== "whole") return [policyCard(policy), rulesCard(policy)];
  return [
    card(
      "The whole tree",
      soft(can("train") ? "Click a box to edit it." : "Click a box for its figures."),
      tools(policy && button("Fold to the policy", () => pushQuery({ view: null, zoom: null }))),
      wholeTree(model, report, (node) => replaceQuery({ node })),
    ),
    card(null, folded("The leaves as a table", bounded(leavesTable(model, report)))),
  ];
}
