// The picture of a tree, on which a path can light up.
import { get } from "./api.js";
import { card, h, soft } from "./dom.js";

const MOST_LEAVES = 512;

export async function treeCard(model, report) {
  if (model.leaves > MOST_LEAVES) {
    return { element: card("Tree", soft("The tree is too large to draw. Export it as text.")), light() {} };
  }
  const text = await get(`models/${model.id}/export`, { format: "svg" });
  const picture = document.importNode(new DOMParser().parseFromString(text, "image/svg+xml").documentElement, true);
  // It shrinks a little to fit, but never so far that it cannot be read.
  const width = Number(picture.getAttribute("width"));
  Object.assign(picture.style, { width: "100%", maxWidth: `${width * 1.15}px`, minWidth: `${width * 0.75}px` });
  const frame = h("div", { class: "tree scroll", tabindex: 0, role: "group", "aria-label": "The decision tree" }, picture);

  function light(answer) {
    const nodes = [0];
    for (const step of answer.path) {
      const node = report.nodes[nodes.at(-1)];
      if (step.answer !== null && node.question === step.question) nodes.push(step.answer ? node.yes : node.no);
    }
    frame.classList.add("lit");
    const knockedOut = answer.leaf === null && answer.path[0]?.question !== report.nodes[0].question;
    for (const part of picture.querySelectorAll("[data-node]")) {
      part.classList.toggle("on", !knockedOut && nodes.includes(Number(part.dataset.node)));
    }
  }
  return { element: card("Tree", frame), light };
}
