// Which columns are used, and what is declared of each.
import { parameter, replaceQuery } from "../../core/address.js";
import { h } from "../../core/dom.js";
import { actions, button } from "../../forms/actions.js";
import { checkField, fields, linesField, selectField, textField } from "../../forms/fields.js";
import { dialog } from "../../parts/dialogs.js";
import { card, soft, table } from "../../parts/layout.js";
import { count, range } from "../../text/numbers.js";
import { plain } from "../../text/plain_words.js";
import { splitColumn } from "./options.js";

/** @typedef {import("./inspection.js").Inspected} Inspected */
/** @typedef {Api["InspectedColumn"]} Column */

const SHOWN_VALUES = 4;
const SETTINGS = ["type", "special", "order"];
const DECISION_SETTINGS = ["direction", "label", "blank_means", "source", "fixed"];
/** @type {Choice[]} */
const DIRECTIONS = [
  ["", "as inferred"],
  ["risk_rises", "risk rises"],
  ["risk_falls", "risk falls"],
  ["free", "either way"],
];

/** @type {(column: string, setting: string) => string} */
const nameOf = (column, setting) => `columns.${column}.${setting}`;

/** @type {(form: Form, column: Column) => boolean} */
function isUsed(form, { name, role }) {
  const chosen = form.get(nameOf(name, "use"));
  return chosen ? chosen === "yes" : role === "feature";
}

/** @type {(form: Form, name: string, setting: string) => unknown} */
function chosenValue(form, name, setting) {
  const field = nameOf(name, setting);
  if (!form.text(field)) return undefined;
  if (setting === "order") return form.lines(field);
  if (setting === "fixed") return true;
  if (setting === "source") return "bureau";
  if (setting !== "special") return form.text(field);
  const pairs = form.lines(field).map((line) => line.split(/\s*=\s*(.*)/));
  return Object.fromEntries(pairs.map(([code, meaning]) => [code, meaning || code]));
}

/**
 * As the API's `columns`; empty if nothing is declared.
 * @type {(form: Form, names: string[], settings: string[]) => string}
 */
export function declaredColumns(form, names, settings) {
  const declared = names.flatMap((name) => {
    const values = settings.map((setting) => [setting, chosenValue(form, name, setting)]);
    return values.some(([, value]) => value) ? [[name, Object.fromEntries(values)]] : [];
  });
  return declared.length ? JSON.stringify(Object.fromEntries(declared)) : "";
}

/** @type {(form: Form, file: Inspected) => Column[]} */
const offered = (form, { columns, target }) =>
  columns.filter(({ name }) => ![target, form.get("weight"), splitColumn(form)].includes(name));

/** @type {(form: Form, file: Inspected) => Fields} */
export function columnChoices(form, file) {
  const columns = offered(form, file);
  const used = columns.filter((column) => isUsed(form, column));
  const settings = [...SETTINGS, ...(file.task === "decision" ? DECISION_SETTINGS : [])];
  /** @param {Column[]} some */
  const names = (some) => some.map(({ name }) => name);
  return {
    exclude: names(columns.filter((each) => !isUsed(form, each) && each.role !== "excluded")),
    allow: names(used.filter(({ role }) => role === "excluded")),
    columns: declaredColumns(form, names(used), settings),
  };
}

/** @param {Column} column */
function valuesOf({ minimum, maximum, categories, special }) {
  const more = categories.length - SHOWN_VALUES;
  return [
    minimum == null ? [] : range(minimum, maximum),
    Object.keys(special).map((code) => `code ${code}`),
    categories.slice(0, SHOWN_VALUES),
    more > 0 ? `and ${count(more)} more` : [],
  ]
    .flat()
    .join(", ");
}

/** @type {(form: Form, column: Column, isDecision: boolean) => View} */
function detailsDialog(form, column, isDecision) {
  const close = () => replaceQuery({ column: null });
  /** @param {string} setting */
  const field = (setting) => nameOf(column.name, setting);
  const special = { hint: "Numbers that are no amounts, one on each line: -9 = no credit file" };
  const order = {
    hint: "Every value, one on each line",
    placeholder: column.categories.join("\n"),
  };
  const blank = { hint: "Only a blank with a meaning can earn an approval" };
  return dialog(
    column.name,
    close,
    soft(valuesOf(column)),
    fields(
      linesField(form, field("special"), "Special values", { ...special, wide: true }),
      isDecision && [
        column.type === "category" &&
          linesField(form, field("order"), "Order, from best to worst", { ...order, wide: true }),
        textField(form, field("label"), "Its name on a notice"),
        textField(form, field("blank_means"), "What a blank means", blank),
        checkField(form, field("source"), "It comes from a credit bureau"),
        checkField(form, field("fixed"), "The applicant cannot change it"),
      ],
    ),
    actions(button("Done", close)),
  );
}

/** @type {(form: Form, column: Column) => View} */
const useBox = (form, column) =>
  h("input", {
    type: "checkbox",
    "aria-label": `Use ${column.name}`,
    checked: isUsed(form, column),
    onchange: () => form.set(nameOf(column.name, "use"), isUsed(form, column) ? "no" : "yes"),
  });

/** @type {(form: Form, column: Column) => View} */
function detailsButton(form, { name }) {
  const settings = ["special", "order", "label", "blank_means", "source", "fixed"];
  const text = declaredColumns(form, [name], settings) ? "More ✓" : "More";
  return button(text, () => replaceQuery({ column: name }), { "aria-label": `More on ${name}` });
}

/** @type {(form: Form, file: Inspected) => View} */
export function columnsCard(form, file) {
  const [columns, isDecision] = [offered(form, file), file.task === "decision"];
  const open = columns.find(({ name }) => name === parameter("column"));
  /** @type {(column: Column, setting: string, label: string, choices: Choice[]) => View} */
  const choice = ({ name }, setting, label, choices) =>
    selectField(form, nameOf(name, setting), `${label} of ${name}`, choices, { bare: true });
  /** @param {Column} column */
  function typeChoice(column) {
    const found = !form.get(nameOf(column.name, "type")) && column.type;
    return choice(column, "type", "Type", [
      ["", found ? `${found}, as found` : "as found"],
      "number",
      "category",
    ]);
  }
  /** @param {Column} column */
  const directionChoice = (column) =>
    column.type === "number" && choice(column, "direction", "Direction", DIRECTIONS);
  /** @param {Column} column */
  const remarks = ({ why, warnings }) => plain([why, ...warnings].filter(Boolean).join(" "));
  const rows = table(
    columns,
    ["Use", (column) => useBox(form, column)],
    ["Column", ({ name }) => name],
    ["Type", typeChoice],
    isDecision && ["As it rises", directionChoice],
    ["Values", valuesOf],
    ["Blanks", ({ blanks }) => count(blanks)],
    ["Remarks", remarks],
    ["", (column) => detailsButton(form, column)],
  );
  const note = soft(
    "A column that a guard leaves out can be ticked anyway. The model records that.",
  );
  return card("3. The columns", note, rows, open && detailsDialog(form, open, isDecision));
}
