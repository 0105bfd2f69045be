// The picture of a tree. It spreads to the right from its top corner, so the root is in view.
// Where that would be too small to read, and on paper, it is an outline.
import { h } from "../core/dom.js";
import { button } from "../forms/actions.js";
import { count, counted, outcomeText, percent } from "../text/numbers.js";

/**
 * @typedef {object} Picture
 * @property {{ yes?: number | null, no?: number | null }[]} nodes
 * @property {(node: number) => View} box
 * @property {(node: number) => boolean} [isFolded]
 * @property {number} [zoom] By default, what fits the width.
 */

const LEAST_LEGIBLE_ZOOM = 0.72;

/** @param {Picture} picture */
export function treePicture({ nodes, box, isFolded, zoom }) {
  /** @type {(node: number) => View} */
  function branch(node) {
    const { yes, no } = nodes[node];
    const hasAnswers = yes != null && no != null && !isFolded?.(node);
    const answers = hasAnswers && h("ul", {}, answer("yes", yes), answer("no", no));
    return h("div", { class: "branch" }, box(node), answers);
  }
  /** @type {(word: string, node: number) => View} */
  const answer = (word, node) => h("li", {}, h("span", { class: "word" }, word), branch(node));

  /** @param {HTMLElement} frame */
  function updated(frame) {
    frame.classList.add("spread");
    const root = /** @type {HTMLElement} */ (frame.firstElementChild);
    const fitted = Math.min(1, (frame.clientWidth - 8) / root.offsetWidth);
    frame.style.setProperty("--zoom", String(zoom ?? fitted));
    frame.classList.toggle("spread", !!zoom || fitted >= LEAST_LEGIBLE_ZOOM);
  }
  const frame = { class: "tree scroll", tabindex: 0, role: "group", "aria-label": "The tree" };
  return h("div", { key: "tree", ...frame, updated }, branch(0));
}

/**
 * With `onclick`, the box is a button.
 * @type {(title: View, lines: View[], options: { tone: string, onclick?: () => void }) => View}
 */
export function nodeBox(title, lines, { tone, onclick }) {
  const content = [h("b", {}, title), lines.map((line) => line && h("small", {}, line))];
  const style = { class: `node ${tone}` };
  return onclick ? button(content, onclick, style) : h("div", style, content);
}

/**
 * @type {(model: Model, report: ModelReport) => (node: number, options?: { tone?: string,
 *   onclick?: () => void }) => View}
 */
export function boxesOf(model, report) {
  const leaves = new Map(report.leaves.map((leaf) => [leaf.leaf, leaf]));
  return (node, { tone = "", onclick } = {}) => {
    const { question, rows } = report.nodes[node];
    const leaf = leaves.get(node);
    if (!leaf) return nodeBox(question, [counted(rows, "row")], { tone, onclick });
    const isDecision = model.task === "decision";
    const lines = [
      isDecision && `risk ${percent(leaf.risk)}, observed ${percent(leaf.observed)}`,
      `leaf ${node}, ${count(rows)} rows`,
    ];
    const style = { tone: `${tone} leaf ${isDecision ? leaf.outcome : ""}`, onclick };
    return nodeBox(outcomeText(leaf.outcome), lines, style);
  };
}

/**
 * The answer's own way through the tree. All else is folded.
 * @type {(model: Model, report: ModelReport, answer: Api["Answer"] | Api["Record"]) => View}
 */
export function pathPicture(model, report, { path }) {
  const way = [0];
  for (const step of path) {
    const { question, yes, no } = report.nodes[way[way.length - 1]];
    if (question !== step.question) return null; // a rule gave the answer
    if (step.answer !== null) way.push((step.answer ? yes : no) ?? 0);
  }
  const boxOf = boxesOf(model, report);
  return treePicture({
    nodes: report.nodes,
    box: (node) => boxOf(node, { tone: way.includes(node) ? "on" : "off" }),
    isFolded: (node) => !way.includes(node),
  });
}
