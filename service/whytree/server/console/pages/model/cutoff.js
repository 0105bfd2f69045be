// The trade-off, on which the cut-off can be moved.
import { pageState, parameter } from "../../core/address.js";
import { study } from "../../core/data.js";
import { h } from "../../core/dom.js";
import { ANALYSTS, can } from "../../core/session.js";
import { formView } from "../../forms/actions.js";
import { cutoffFields, GOAL_NAMES, goalOf } from "../../forms/cutoff.js";
import { fields } from "../../forms/fields.js";
import { Form } from "../../forms/form.js";
import { axis, BLUE, chart, GREY, line, ORANGE, shareAxis } from "../../parts/charts.js";
import { bounded, card, facts, folded, soft, table, warning } from "../../parts/layout.js";
import { cutoffText } from "../../parts/models.js";
import { count, inPercent, percent } from "../../text/numbers.js";
import { datasetChoice } from "./dataset_choice.js";
import { asDrafted, changeDraft, draft, hasDraft, tryChange } from "./draft.js";
import { lineAt, ownCutoffs } from "./figures.js";

const NO_GOAL = Object.fromEntries(GOAL_NAMES.map((name) => [name, undefined]));

/** @param {Api["Cutoff"][]} lines */
export const tradeOffTable = (lines) =>
  bounded(
    table(
      lines,
      ["Cut-off", cutoffText],
      ["Approved", (each) => percent(each.approval_rate)],
      ["Referred", (each) => percent(each.referral_rate)],
      ["Adverse among the approved", (each) => percent(each.adverse_rate_approved)],
      ["Adverse cases declined", (each) => percent(each.adverse_declined)],
      ["Good cases declined", (each) => percent(each.good_declined)],
      lines[0]?.money && ["Lent", (each) => count(each.money?.approved)],
      lines[0]?.money && ["Lent to adverse", (each) => count(each.money?.approved_adverse)],
      lines[0]?.money?.profit != null && ["Profit", (each) => count(each.money?.profit)],
    ),
  );

/** @param {Api["Cutoff"]} each */
const placeOf = ({ min_score, cutoff }) => min_score ?? cutoff;

/** @param {Api["Cutoff"]} each */
const moveTo = ({ min_score, cutoff }) =>
  changeDraft({ ...NO_GOAL, ...(min_score == null ? { cutoff } : { min_score }) });

/** @type {(model: Model, lines: Api["Cutoff"][], at: Api["Cutoff"]) => View} */
function tradeOffChart(model, lines, at) {
  /** @param {(each: Api["Cutoff"]) => number | null} rate */
  const points = (rate) => lines.map((each) => [placeOf(each), rate(each)]);
  /** @type {(x: number | null | undefined, line: object) => object} */
  const mark = (x, line) => ({ type: "line", x0: x, x1: x, yref: "paper", y0: 0, y1: 1, line });
  const traces = [
    line(
      "Approved",
      BLUE,
      points((each) => each.approval_rate),
      "vh",
    ),
    line(
      "Adverse among them",
      ORANGE,
      points((each) => each.adverse_rate_approved),
      "vh",
    ),
  ];
  const saved = model.scorecard?.declines_below ?? model.cutoff;
  const isMoved = at !== lineAt(lines, model.cutoff);
  const layout = {
    xaxis: model.scorecard ? axis("decline below this score") : shareAxis("decline from this risk"),
    yaxis: shareAxis("", { rangemode: "tozero" }),
    hovermode: "x",
    hoverdistance: -1,
    shapes: [
      mark(saved, { dash: "dot", color: GREY }),
      mark(isMoved ? placeOf(at) : saved, { width: 2 }),
    ],
  };
  /** @param {number} x */
  const pick = (x) => can("train") && moveTo(lines.find((each) => placeOf(each) === x) ?? at);
  return chart("Approval and adverse rates by cut-off", traces, layout, pick);
}

/** @type {(model: Model, lines: Api["Cutoff"][], cutoff: number | null) => View} */
function tradeOff(model, lines, cutoff) {
  /** @type {{ held?: number }} */
  const slider = pageState(() => ({}), "slider");
  const { cutoff: risk, min_score: score } = draft();
  const inOrder = lines.toSorted((a, b) => placeOf(a) - placeOf(b));
  const drafted = lines.find((each) => placeOf(each) === (score ?? risk));
  const at = inOrder[slider.held ?? -1] ?? drafted ?? lineAt(lines, cutoff) ?? lines[0];
  const control = h("input", {
    type: "range",
    max: lines.length - 1,
    value: String(inOrder.indexOf(at)),
    "aria-valuetext": `${cutoffText(at)}, ${percent(at.approval_rate)} approved`,
    oninput(/** @type {{ target: HTMLInputElement }} */ { target }) {
      slider.held = target.valueAsNumber;
    },
    onchange(/** @type {{ target: HTMLInputElement }} */ { target }) {
      slider.held = undefined;
      moveTo(inOrder[target.valueAsNumber]);
    },
  });
  return [
    facts(
      ["Approved", percent(at.approval_rate)],
      ["Referred", percent(at.referral_rate)],
      ["Adverse among the approved", percent(at.adverse_rate_approved)],
      ["Good cases declined", percent(at.good_declined)],
    ),
    tradeOffChart(model, lines, at),
    can("train") && [
      h("label", { class: "slider" }, "Move the cut-off", control),
      soft("Or click the chart. The dotted line is the saved cut-off."),
    ],
    folded("As a table", tradeOffTable(lines)),
  ];
}

/** @param {Model} model */
function goalCard(model) {
  const refer_from = model.refer_from == null ? "" : inPercent(model.refer_from);
  const form = pageState(() => Form.holding({ refer_from }), "goal");
  const isScorecard = !!model.scorecard;
  function work() {
    const band = form.share("refer_from") ?? null;
    const goal = form.get("goal") && { ...NO_GOAL, ...goalOf(form, isScorecard) };
    return tryChange(model, { ...goal, refer_from: band === model.refer_from ? undefined : band });
  }
  const content = fields(cutoffFields(form, isScorecard, "as on the chart"));
  return card("Or set it by a goal", formView(form, { text: "Try it", work }, content));
}

/** @param {Model} model */
export function cutoffTab(model) {
  const shown = asDrafted(model);
  const dataset = can(...ANALYSTS) && parameter("dataset");
  /** @type {Api["Cutoff"][]} */
  const all =
    dataset && (!hasDraft() || shown.model === model)
      ? study("evaluations", { model: model.id, dataset }).cutoffs
      : ownCutoffs(shown.report);
  const lines = all.filter(
    (each) => each.approval_rate != null && each.cutoff > (shown.model.refer_from ?? -1),
  );
  const basis = dataset ? "On the dataset" : "On the rows that the model was last counted on";
  return [
    card(
      "What each cut-off gives",
      can(...ANALYSTS) && datasetChoice("its own rows"),
      soft(
        `${basis}, exactly as it decides. A referral is no approval. `,
        "Rows that it was fitted to flatter it.",
      ),
      lines.length
        ? tradeOff(model, lines, shown.model.cutoff)
        : warning(
            "Its rules or meanings changed after its rows were counted, so this needs a dataset.",
          ),
    ),
    can("train") && goalCard(model),
  ];
}
