// A model's tabs. A draft and its dataset go along from one to the next.
import { address } from "../../core/address.js";
import { listedModel, modelNamed } from "../../core/data.js";
import { h } from "../../core/dom.js";
import { ANALYSTS, can } from "../../core/session.js";
import { heading, ifReady, soft, whenReady } from "../../parts/layout.js";
import { modelName, statusBadges } from "../../parts/models.js";
import { compareTab } from "../studies/compare.js";
import { documentTab } from "../studies/document.js";
import { evaluateTab } from "../studies/evaluate.js";
import { fairLendingTab } from "../studies/fair_lending.js";
import { monitoringTab } from "../studies/monitoring.js";
import { cutoffTab } from "./cutoff.js";
import { draftQuery } from "./draft.js";
import { draftBar } from "./draft_bar.js";
import { manageTab } from "./manage.js";
import { overviewTab } from "./overview.js";
import { performanceTab } from "./performance.js";
import { reasonsTab } from "./reasons.js";
import { whatIfTab } from "./what_if.js";

/**
 * @typedef {object} Tab
 * @property {string} name
 * @property {string} title
 * @property {(model: Model) => View} view
 * @property {string[]} [roles]
 * @property {boolean} [needsDecisions]
 */

/** @type {Tab[]} */
const TABS = [
  { name: "", title: "Model", view: overviewTab },
  { name: "performance", title: "Performance", view: performanceTab },
  { name: "cut-off", title: "Cut-off", view: cutoffTab, needsDecisions: true },
  { name: "reasons", title: "Reasons and checks", view: reasonsTab, needsDecisions: true },
  { name: "what-if", title: "What if", view: whatIfTab },
  { name: "evaluate", title: "Evaluate", view: evaluateTab, roles: ANALYSTS },
  { name: "compare", title: "Compare", view: compareTab, roles: ANALYSTS, needsDecisions: true },
  {
    name: "groups",
    title: "Fair lending",
    view: fairLendingTab,
    roles: ANALYSTS,
    needsDecisions: true,
  },
  { name: "monitoring", title: "Monitoring", view: monitoringTab, roles: ["audit"] },
  { name: "document", title: "Document", view: documentTab, needsDecisions: true },
  { name: "manage", title: "Manage", view: manageTab },
];

/** @type {(id: string, tabName?: string) => View} */
export function modelPage(id, tabName = "") {
  const model = modelNamed(id);
  const listed = ifReady(() => listedModel(model.id));
  const tabs = TABS.filter(
    ({ roles, needsDecisions }) =>
      (!roles || can(...roles)) && (!needsDecisions || model.task === "decision"),
  );
  const current = tabs.find(({ name }) => name === tabName);
  const links = tabs.map((tab) => {
    const href = address(`models/${model.id}${tab.name && "/"}${tab.name}`, draftQuery());
    return h("a", { href, "aria-current": tab === current && "page" }, tab.title);
  });
  return [
    heading(modelName(model), h("small", {}, model.id, " ", listed && statusBadges(listed))),
    h("nav", { class: "tabs", "aria-label": "Model" }, links),
    current
      ? whenReady(() => current.view(model))
      : soft("This page is not open to you for this model."),
    draftBar(model),
  ];
}
