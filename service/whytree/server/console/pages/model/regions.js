// The answer by two features. The service scores one what-if applicant for each cell.
import { pageState } from "../../core/address.js";
import { call } from "../../core/api.js";
import { entry } from "../../core/data.js";
import { h } from "../../core/dom.js";
import { FOR_GOOD, need } from "../../core/resources.js";
import { fields, selectField } from "../../forms/fields.js";
import { Form } from "../../forms/form.js";
import { badge, card, soft, table, whenReady } from "../../parts/layout.js";
import { inputsByImportance } from "../../parts/models.js";
import { fromCsv, toCsv } from "../../text/csv.js";
import { significant } from "../../text/numbers.js";

/** @typedef {{ title: string, value: unknown }} Band */

const MOST_BANDS = 20;

/** @type {(input: Api["Input"], report: ModelReport) => Band[]} */
function amountBands({ name, minimum, typical }, { nodes }) {
  const asked = nodes.filter(({ feature, threshold }) => feature === name && threshold != null);
  const busiestFirst = asked
    .toSorted((a, b) => b.rows - a.rows)
    .map(({ threshold }) => Number(threshold));
  const cuts = [...new Set(busiestFirst)].slice(0, MOST_BANDS).sort((a, b) => a - b);
  if (!cuts.length)
    return [{ title: "any amount", value: typeof typical === "number" ? typical : minimum }];
  const lowest = {
    title: `under ${cuts[0]}`,
    value: minimum != null && minimum < cuts[0] ? minimum : cuts[0] - 1,
  };
  return [lowest, ...cuts.map((cut) => ({ title: `from ${cut}`, value: cut }))];
}

/** @type {(input: Api["Input"], report: ModelReport) => Band[]} */
function bandsOf(input, report) {
  const named =
    input.type === "category" ? input.categories.slice(0, MOST_BANDS) : Object.keys(input.special);
  return [
    ...(input.type === "number" ? amountBands(input, report) : []),
    ...named.map((value) => ({ title: entry(input.special, value) ?? value, value })),
    ...(input.blanks ? [{ title: "blank", value: null }] : []),
  ];
}

/**
 * @type {(model: Model, applicants: Map<Api["Input"] | undefined, unknown>[]) =>
 *   Promise<Record<string, string>[]>}
 */
async function answersFor({ id, inputs }, applicants) {
  // The reference keeps a row of blanks from being an empty line.
  const rows = applicants.map((own, at) => [
    at,
    ...inputs.map((input) => (own.has(input) ? own.get(input) : input.typical)),
  ]);
  const file = new Blob([
    toCsv([["cell of the regions", ...inputs.map(({ name }) => name)], ...rows]),
  ]);
  const form = { file, model: id, record: false, separator: ",", decimal: ".", header_line: 1 };
  return fromCsv(await call("POST", "predict/batch", { form, safe: true }));
}

/** @type {(model: Model, answer: Record<string, string>) => View} */
function cell({ task }, { decision, prediction }) {
  if (!(decision || prediction)) return "–";
  return task === "regression" ? significant(Number(prediction)) : badge(decision || prediction);
}

/**
 * @type {(model: Model, report: ModelReport, down: Api["Input"], across?: Api["Input"]) => View}
 */
function regions(model, report, down, across) {
  const rows = bandsOf(down, report);
  const columns = across ? bandsOf(across, report) : [{ title: "Answer", value: null }];
  const applicants = rows.flatMap((row) =>
    columns.map(
      (column) =>
        new Map([
          [down, row.value],
          [across, column.value],
        ]),
    ),
  );
  const answers = need(
    ["regions", model.id, down.name, across?.name],
    () => answersFor(model, applicants),
    FOR_GOOD,
  );
  /** @type {[string, (row: Band, at: number) => View][]} */
  const cells = columns.map(({ title }, column) => [
    title,
    (_, row) => cell(model, answers[row * columns.length + column]),
  ]);
  const corner = across ? `${down.name} ↓  ${across.name} →` : down.name;
  return h("div", { class: "regions" }, table(rows, [corner, ({ title }) => title], ...cells));
}

/** @type {(model: Model, report: ModelReport) => View} */
export function regionsCard(model, report) {
  const form = pageState(() => Form.inAddress());
  const inputs = inputsByImportance(model);
  const down = inputs.find(({ name }) => name === form.get("down")) ?? inputs[0];
  const others = inputs.filter((input) => input !== down);
  const across = others.find(({ name }) => name === form.get("across")) ?? others[0];
  return card(
    "Regions",
    fields(
      selectField(
        form,
        "down",
        "Down",
        inputs.map(({ name }) => name),
      ),
      across &&
        selectField(
          form,
          "across",
          "Across",
          others.map(({ name }) => name),
        ),
    ),
    whenReady(() => regions(model, report, down, across)),
    soft(
      "Each cell is the answer at the start of its bands.",
      inputs.length > 2 && " Other features have typical values.",
    ),
  );
}
