// An applicant's values, as fields and as the API's `features`.
import { h } from "../../core/dom.js";
import { checkField, selectField, textField } from "../../forms/fields.js";
import { range } from "../../text/numbers.js";

// No category can be one of these, as categories are trimmed.
const BLANK = " blank";
const OTHER = " other";
const PLAIN_NUMBER = /^-?\d{1,15}(\.\d+)?$/;
const MAY_BE_THOUSANDS = /^-?[1-9]\d{0,2}\.\d{3}$/;

/** @param {Api["Input"]} input */
const nameOf = ({ name }) => `features.${name}`;

/** @param {Api["Input"]} input */
const blankText = ({ blank_means }) => blank_means ?? "not given";

/** @param {Api["Input"]} input */
function rangeText({ minimum, maximum, special }) {
  const codes = Object.entries(special).map(([code, meaning]) =>
    code === meaning ? code : `${code} for ${meaning}`,
  );
  return [...(minimum == null ? [] : [`Seen: ${range(minimum, maximum)}`]), ...codes].join("; ");
}

/** @type {(form: Form, input: Api["Input"]) => View} */
function categoryField(form, input) {
  const [name, label] = [nameOf(input), input.label ?? input.name];
  /** @type {Choice[]} */
  const choices = [
    ["", "choose…"],
    ...input.categories,
    [BLANK, `(${blankText(input)})`],
    [OTHER, "(another value)"],
  ];
  return [
    selectField(form, name, label, choices),
    form.get(name) === OTHER && textField(form, `other.${name}`, `Other ${label}`, { bare: true }),
  ];
}

/** @type {(form: Form, input: Api["Input"]) => View} */
function amountField(form, input) {
  const [name, label] = [nameOf(input), input.label ?? input.name];
  const isBlank = !!form.get(`blank.${name}`);
  const text = { hint: rangeText(input), disabled: isBlank, ...(isBlank && { value: "" }) };
  return [
    textField(form, name, label, text),
    checkField(form, `blank.${name}`, blankText(input), { title: label }),
  ];
}

/** @type {(form: Form, inputs: Api["Input"][]) => View} */
export const applicantFields = (form, inputs) =>
  inputs.map((input) =>
    h(
      "div",
      { key: input.name },
      (input.type === "category" ? categoryField : amountField)(form, input),
    ),
  );

/** @param {Api["Input"][]} inputs */
export const typicalValues = (inputs) =>
  Object.fromEntries(inputs.map((input) => [nameOf(input), String(input.typical ?? "")]));

/**
 * Null for a blank that was chosen, and undefined for a field that was left alone.
 * @type {(form: Form, input: Api["Input"]) => string | number | null | undefined}
 */
function chosenValue(form, input) {
  const name = nameOf(input);
  if (input.type === "category") {
    if (form.get(name) === OTHER) return form.text(`other.${name}`);
    return form.get(name) === BLANK
      ? null
      : input.categories.find((each) => each === form.get(name));
  }
  if (form.get(`blank.${name}`)) return null;
  const text = form.text(name);
  // All but a plain decimal goes as typed, for the service to judge.
  return text && PLAIN_NUMBER.test(text) && !MAY_BE_THOUSANDS.test(text) ? Number(text) : text;
}

/**
 * Null if some are lacking. The form then asks for each of those.
 * @type {(form: Form, inputs: Api["Input"][]) => Fields | null}
 */
export function featuresOf(form, inputs) {
  const lacking = inputs.filter((input) => chosenValue(form, input) === undefined);
  for (const input of lacking) {
    form.faults.set(nameOf(input), `Give a value, or choose “${blankText(input)}”.`);
  }
  if (lacking.length) return null;
  return Object.fromEntries(inputs.map((input) => [input.name, chosenValue(form, input)]));
}
