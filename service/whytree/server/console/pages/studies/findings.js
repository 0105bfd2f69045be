// What monitoring found in one period.
import { BLUE, bars, chartCard, diagonal, shareAxis } from "../../parts/charts.js";
import { alarm, badge, bounded, card, facts, sideBySide, soft, table } from "../../parts/layout.js";
import { count, decimals, interval, percent } from "../../text/numbers.js";

const MOST_BARS = 12;

/** @param {Api["Monitoring"]} found */
function headline({ total, decisions, performance: live, knock_outs: rules, alarms }) {
  /** @type {[string, View][]} */
  const mix = Object.entries(decisions)
    .slice(0, 8)
    .map(([name, times]) => [name, percent(times / total)]);
  return card(
    null,
    facts(["Decisions", count(total)], ...mix),
    live.outcomes > 0 &&
      facts(
        ["With an outcome", count(live.outcomes)],
        ["Expected adverse", percent(live.expected_rate)],
        ["Actual", `${percent(live.actual_rate)} (${interval(live.interval)})`],
        ["Expected AUC", decimals(live.expected_auc)],
        ["Actual AUC", decimals(live.auc)],
      ),
    rules.map(({ rule, decisions: times }) => soft(`${count(times)} by the rule ${rule}`)),
    alarms.map((text) => alarm(text)),
  );
}

/** @type {(model: Model, found: Api["Monitoring"]) => View} */
function stabilityCard({ scorecard }, { features, leaf_stability }) {
  /** @type {(Api["Stability"] & Partial<Api["FeatureHealth"]>)[]} */
  const rows = [{ ...leaf_stability, name: scorecard ? "The scores" : "The leaves" }, ...features];
  return card(
    "Stability since training",
    table(
      rows,
      ["", ({ name }) => name],
      ["", ({ status }) => badge(status.replace("_", " "))],
      ["PSI", ({ psi }) => decimals(psi)],
      ["By chance", ({ psi_by_chance }) => decimals(psi_by_chance)],
      ["Blank", ({ blank_rate }) => percent(blank_rate)],
      ["In training", ({ training_blank_rate }) => percent(training_blank_rate)],
      ["Unseen", ({ unseen_rate }) => percent(unseen_rate)],
    ),
  );
}

/** @type {(model: Model, leaves: Api["LeafHealth"][]) => View} */
const leavesCard = ({ scorecard, task }, leaves) =>
  card(
    scorecard ? "Lines" : "Leaves",
    bounded(
      table(
        leaves,
        ["Number", ({ leaf }) => leaf],
        ["Share", ({ share }) => percent(share)],
        ["In training", ({ training_share }) => percent(training_share)],
        task === "decision" && ["Risk", ({ predicted_risk }) => percent(predicted_risk)],
        task === "decision" && ["Actual", ({ actual_risk }) => percent(actual_risk)],
        task === "decision" && ["Outcomes", ({ outcomes }) => count(outcomes)],
      ),
    ),
  );

/** @param {Api["LeafHealth"][]} leaves */
function risksCard(leaves) {
  const [x, y] = [
    leaves.map((leaf) => Number(leaf.predicted_risk)),
    leaves.map((leaf) => Number(leaf.actual_risk)),
  ];
  /** @param {number} end */
  const reach = (end) => leaves.map((leaf, at) => Math.abs(Number(leaf.interval?.[end]) - y[at]));
  const trace = {
    x,
    y,
    name: "",
    text: leaves.map(({ leaf }) => `number ${leaf}`),
    mode: "markers",
    marker: { color: BLUE, size: 8 },
    error_y: { array: reach(1), arrayminus: reach(0), thickness: 1, width: 0 },
  };
  const layout = { xaxis: shareAxis("risk"), yaxis: shareAxis("actual"), showlegend: false };
  return chartCard(
    "Risk against outcome",
    "With 95% limits.",
    [diagonal(Math.max(...x, ...y)), trace],
    layout,
  );
}

/** @type {(model: Model, found: Api["Monitoring"]) => View} */
export function findings(model, found) {
  if (!found.total) return card(null, soft("The model has no recorded decision in this period."));
  /** @type {[string, number][]} */
  const reasons = found.reasons.slice(0, MOST_BARS).map(({ text, decisions }) => [text, decisions]);
  const known = found.leaves.filter(({ outcomes }) => outcomes);
  return [
    headline(found),
    sideBySide(
      stabilityCard(model, found),
      reasons.length > 0 && card("Commonest reasons", bars(reasons, count)),
    ),
    sideBySide(leavesCard(model, found.leaves), known.length > 0 && risksCard(known)),
  ];
}
