// A scorecard as its table of points.
import { replaceQuery } from "../../core/address.js";
import { h } from "../../core/dom.js";
import { can } from "../../core/session.js";
import { actions, button } from "../../forms/actions.js";
import { card, folded, soft, table } from "../../parts/layout.js";
import { count, percent } from "../../text/numbers.js";
import { policyOf, rulesCard } from "./tree.js";

/** @type {(report: ModelReport, feature: string | null) => View} */
function stepButtons({ nodes }, feature) {
  const steps = nodes.filter((node) => node.question && node.feature === feature);
  const inOrder = steps.toSorted(
    (a, b) => (a.threshold ?? Infinity) - (b.threshold ?? Infinity) || 0,
  );
  const buttons = inOrder.map(({ node, question }) =>
    button(question, () => replaceQuery({ node })),
  );
  return folded(`Edit the steps of ${feature}`, actions(buttons));
}

/** @type {(report: ModelReport, isEditable?: boolean) => View} */
export function pointsTables(report, isEditable) {
  const tables = [...Map.groupBy(report.points, (line) => line.feature)].map(([feature, lines]) =>
    h(
      "div",
      {},
      h("h3", {}, feature),
      table(
        lines,
        ["If", ({ condition }) => condition],
        ["Points", ({ points }) => h("b", {}, points)],
        ["Rows", ({ rows }) => count(rows)],
        ["Risk", ({ risk }) => percent(risk)],
        ["Observed", ({ adverse_rate }) => percent(adverse_rate)],
      ),
      isEditable && feature && stepButtons(report, feature),
    ),
  );
  return h("div", { class: "points" }, tables);
}

/** @type {(model: Model, report: ModelReport) => View} */
export function pointsCard(model, report) {
  const [scale, policy] = [/** @type {Api["ScorecardFacts"]} */ (model.scorecard), policyOf(model)];
  return [
    card(
      "The points",
      soft(
        `An applicant gets one line of each table: `,
        `from ${scale.lowest_score} to ${scale.highest_score} in all. `,
        `${scale.base_score} stands for odds of ${scale.base_odds} to 1, `,
        `and ${scale.points_to_double} more double them.`,
      ),
      actions(
        can("train") && button("Add a step", () => replaceQuery({ node: "new" })),
        button("Print", () => print()),
      ),
      pointsTables(report, can("train")),
    ),
    policy && rulesCard(policy),
  ];
}
