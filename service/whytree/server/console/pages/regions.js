// Decision regions. The service scores one what-if applicant for each cell between thresholds.
import { upload } from "../api.js";
import { BLUE, axis, chart, plain, releaseCharts } from "../charts.js";
import { card, fill, h, labelled, problem, select, soft } from "../dom.js";

const MOST_CELLS = 120;
const DECISIONS = { approved: "#9fd6b1", referred: "#f3d384", declined: "#eda29b" };
const PALETTE = ["#9dbcf0", "#f4bd85", "#9fd6b1", "#cdb2ee", "#eda29b", "#e6dd8e", "#96dbe0", "#c7c7c7"];

export function regionsCard(model, report) {
  const inputs = [...model.inputs].sort((a, b) => (report.importances[b.name] ?? 0) - (report.importances[a.name] ?? 0));
  const choices = inputs.map(({ name }, at) => [String(at), name]), place = h("div");
  const isRegression = model.task === "regression";
  const across = select(choices, { onchange: draw });
  const up = select([["", isRegression ? "the prediction" : "nothing"], ...choices], { onchange: draw }, isRegression ? "" : "1");
  let latest = 0;

  async function draw() {
    const turn = ++latest, chosen = [...new Set([across.value, up.value])].filter(Boolean).map((at) => inputs[at]);
    const content = await regions(model, chosen.map((feature) => cellsOf(feature, report))).catch(problem);
    if (turn !== latest) return;
    releaseCharts(place);
    fill(place, content);
  }
  draw();
  return card(isRegression ? "Fitted steps" : "Decision regions",
    h("div", { class: "fields" }, labelled("Across", across), labelled("Up", up)), place,
    model.inputs.length > 2 && soft("Other features are held at typical values."));
}

function cellsOf(feature, report) {
  if (feature.type === "category") {
    const values = feature.categories.slice(0, MOST_CELLS), places = values.map((_, at) => at);
    return { feature, values, edges: [...places, values.length].map((at) => at - 0.5), axis: axis(feature.name, { tickvals: places, ticktext: values.map(plain) }) };
  }
  const asked = report.nodes.filter((node) => node.feature === feature.name && node.threshold != null);
  const cuts = [...new Set(asked.sort((a, b) => b.rows - a.rows).map((node) => node.threshold))].slice(0, MOST_CELLS).sort((a, b) => a - b);
  // A long tail would squeeze every threshold into a corner, so the view stops a little past them.
  const [least, most] = [feature.minimum ?? 0, feature.maximum ?? 1];
  const margin = Math.max(cuts.at(-1) - cuts[0], Math.abs(cuts[0] - least) / 2) || most - least || 1;
  const start = cuts.length ? Math.max(least, cuts[0] - 2 * margin) : least;
  const end = cuts.length ? Math.max(Math.min(most, cuts.at(-1) + 2 * margin), cuts.at(-1) + margin / 10) : least + margin;
  const edges = [start, ...cuts, end];
  return { feature, edges, values: edges.slice(1).map((edge, at) => (edge + edges[at]) / 2), axis: axis(feature.name) };
}

async function outcomes(model, [x, y]) {
  const quoted = (cells) => cells.map((cell) => `"${String(cell ?? "").replaceAll('"', '""')}"`).join(",");
  const rows = (y?.values ?? [null]).flatMap((up) => x.values.map((across) =>
    model.inputs.map((input) => (input === x.feature ? across : input === y?.feature ? up : input.typical ?? input.categories.at(-1)))));
  const file = new Blob([[model.inputs.map(({ name }) => name), ...rows].map(quoted).join("\n")]);
  const csv = await upload("predict/batch", { file, model: model.id, record: false, separator: ",", decimal: ".", header_line: 1 });
  const cells = [...csv.matchAll(/^\d+,(?:"((?:[^"]|"")*)"|([^,\n]*))/gm)];
  return cells.map((match) => (match[1]?.replaceAll('""', '"') ?? match[2]).replace(/^'(?=[=+\-@])/, "") || null);
}

async function regions(model, cells) {
  const [x, y] = cells, found = await outcomes(model, cells);
  const grid = (read) => (y?.values ?? [0]).map((_, row) => found.slice(row * x.values.length, (row + 1) * x.values.length).map(read));
  const layout = { xaxis: { ...x.axis, showgrid: false }, yaxis: y ? { ...y.axis, showgrid: false } : { visible: false } };
  const heatmap = { type: "heatmap", x: x.edges, y: y?.edges ?? [0, 1] };
  const number = (text) => (text === null ? null : Number(text));
  if (model.task === "regression") {
    if (y) return chart("Predictions", [{ ...heatmap, z: grid(number), colorscale: "Viridis" }], layout);
    const steps = { x: x.edges, y: [...found, found.at(-1)].map(number), mode: "lines", line: { shape: "hv", color: BLUE } };
    return chart("Fitted steps", [steps], { xaxis: x.axis, yaxis: axis(model.target) });
  }
  const traces = [...new Set(found)].filter(Boolean).sort().map((name, at) => {
    const color = model.task === "decision" ? DECISIONS[name] : PALETTE[at % PALETTE.length];
    const z = grid((outcome) => (outcome === name ? 1 : null));
    return { ...heatmap, z, name: plain(name), colorscale: [[0, color], [1, color]], showscale: false, showlegend: true, hoverinfo: "name", hoverongaps: false };
  });
  return chart("Decision regions", traces, { ...layout, showlegend: true });
}
