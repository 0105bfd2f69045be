import { get, upload } from "../api.js";
import { BLUE, axis, bars, chartCard, diagonal, releaseCharts, shareAxis } from "../charts.js";
import { badge, card, count, facts, figure, fill, form, h, input, percent, soft, table, warnings } from "../dom.js";
import { periodFields, periodQuery } from "./decisions.js";

export async function monitoringTab(model) {
  const place = h("div");
  let period = {};

  async function show() {
    const found = await get(`models/${model.id}/monitoring`, period);
    releaseCharts(place);
    fill(place, found.total ? findings(found) : card(null, soft("The model has no recorded decision in this period.")));
  }
  const receipt = h("div", { role: "status" });
  const outcomes = form([input(`A CSV with reference and ${model.target}`, "file", { type: "file", required: true })], "Upload", async ({ file }) => {
    const { stored, matched } = await upload("outcomes", { file, model: model.id });
    fill(receipt, soft(`${count(stored)} stored, of which ${count(matched)} match a decision.`));
    await show();
  });
  outcomes.querySelector("label").className = "wide";
  await show();
  return [
    h("div", { class: "pair" },
      card("Period", form(periodFields(), "Show", (values) => { period = periodQuery(values); return show(); })),
      model.task === "decision" && card("Later outcomes", outcomes, receipt)),
    place,
  ];
}

const verdict = ({ status }) => badge(status.replace("_", " "));

function findings(found) {
  const stability = (each) => [figure(each.psi), figure(each.psi_by_chance), verdict(each)];
  const known = found.leaves.filter((leaf) => leaf.outcomes);
  return [
    card(null, facts([
      ["Decisions", count(found.total)],
      ...Object.entries(found.decisions).slice(0, 8).map(([name, times]) => [name, percent(times / found.total)]),
    ]), warnings(found.alarms)),
    h("div", { class: "pair" },
      card("Stability", table(["", "PSI", "By chance", "", "Blank", "In training", "Unseen"], [
        ["Leaves", ...stability(found.leaf_stability), "", "", ""],
        ...found.features.map((each) => [each.name, ...stability(each), percent(each.blank_rate), percent(each.training_blank_rate), percent(each.unseen_rate)]),
      ])),
      found.reasons.length > 0 && bars("Commonest reasons", null, found.reasons.slice(0, 12).map(({ text, decisions }) => [text, decisions]), axis("decisions"))),
    h("div", { class: "pair" },
      card("Leaves", table(["Leaf", "Share", "In training", "Predicted risk", "Actual", "Outcomes"], found.leaves.slice(0, 500).map((leaf) =>
        [leaf.leaf, percent(leaf.share), percent(leaf.training_share), percent(leaf.predicted_risk), percent(leaf.actual_risk), count(leaf.outcomes)]), true)),
      known.length > 0 && risksCard(known)),
  ];
}

function risksCard(leaves) {
  const reach = (end) => leaves.map((leaf) => Math.abs(leaf.interval[end] - leaf.actual_risk));
  const trace = {
    x: leaves.map((leaf) => leaf.predicted_risk), y: leaves.map((leaf) => leaf.actual_risk), text: leaves.map(({ leaf }) => `leaf ${leaf}`),
    mode: "markers", marker: { color: BLUE, size: 8 }, error_y: { array: reach(1), arrayminus: reach(0), thickness: 1, width: 0 }, name: "",
  };
  return chartCard("Predicted against actual risk", "One point for each leaf, with 95% limits.", [diagonal(Math.max(...trace.x, ...trace.y)), trace],
    { xaxis: shareAxis("predicted"), yaxis: shareAxis("actual"), showlegend: false });
}
