// One applicant's answer.
import { entry, modelNamed, reportOf } from "../core/data.js";
import { h } from "../core/dom.js";
import { outcomeText, percent, valueText } from "../text/numbers.js";
import { badge, card, folded, list, soft, table, warnings, whenReady } from "./layout.js";
import { pathPicture } from "./tree.js";

/** @typedef {Api["Answer"] | Api["Record"]} Answer */

/** @param {{ text: string, code?: string | null }[]} reasons */
export const reasonList = (reasons) =>
  list(
    reasons.map(({ text, code }) => [text, code && h("small", {}, ` (${code})`)]),
    "ol",
  );

/** @param {Api["Recourse"]} offer */
const offerText = ({ changes, labels }) =>
  Object.entries(changes)
    .map(([name, value]) => `${entry(labels, name) ?? name}: ${value}`)
    .join(", and ");

/**
 * On a phone, an answer appears below its form.
 * @param {HTMLElement} element
 */
function bringIntoView(element) {
  element.scrollIntoView({ block: "nearest" });
}

/** @type {(answer: Answer, ...more: View[]) => View} */
export function answerCard(answer, ...more) {
  const { decision, risk, score, principal_reasons: reasons = [], recourse = [] } = answer;
  const figures = [score != null && `score ${score}`, risk != null && `risk ${percent(risk)}`];
  const shares = Object.entries(answer.probabilities ?? {});
  return card(
    "The model's answer",
    h(
      "p",
      { class: "verdict", mounted: bringIntoView },
      badge(decision ?? outcomeText(answer.prediction)),
      ` ${figures.filter(Boolean).join(", ")}`,
    ),
    shares.length > 0 &&
      soft(shares.map(([name, share]) => `${name}: ${percent(share)}`).join(", ")),
    warnings(answer.warnings),
    reasons.length > 0 && [
      h("h3", {}, decision === "referred" ? "Why it is referred" : "Principal reasons"),
      reasonList(reasons),
    ],
    recourse.length > 0 && [h("h3", {}, "What would be approved"), list(recourse.map(offerText))],
    more,
  );
}

/** @param {Api["Step"]} step */
const stepAnswer = ({ answer, note }) => [
  answer === null ? "unknown" : answer ? "yes" : "no",
  note && h("small", {}, ` ${note}`),
];

/** @param {Answer} answer */
export function pathCard(answer) {
  const isErased = "erasure" in answer && answer.erasure;
  const picture = () => {
    const model = modelNamed(answer.model);
    const tree = !model.scorecard && pathPicture(model, reportOf(model.id), answer);
    const isOverridden = answer.decision === "referred" && answer.leaf != null;
    const note = isOverridden && soft("A leaf's approval is referred where it rests on a blank.");
    return tree && folded("In the tree", note, tree);
  };
  return card(
    "The path",
    table(
      answer.path,
      ["Question", (step) => step.question],
      ["Value", (step) => (isErased ? "erased" : valueText(step.value))],
      ["Answer", stepAnswer],
      answer.path.some((step) => step.points != null) && ["Points", (step) => step.points],
    ),
    whenReady(picture),
  );
}
