// A credit bureau's part in a notice.
import { fields, linesField, selectField, textField } from "../../forms/fields.js";

/** @type {Choice[]} */
export const FORMS = [
  ["us", "US"],
  ["eu", "EU"],
];
const SCORE = "bureau.credit_score";

/**
 * As a form holds them: {a: {b: 1}} becomes {"a.b": "1"}.
 * @type {(values: object | null | undefined, prefix?: string) => Record<string, string>}
 */
export function flattened(values, prefix = "") {
  const parts = Object.entries(values ?? {}).map(([name, value]) => {
    if (Array.isArray(value)) return { [prefix + name]: value.join("\n") };
    if (typeof value === "object") return flattened(value, `${prefix}${name}.`);
    return { [prefix + name]: value === true ? "on" : String(value || "") };
  });
  return Object.assign({}, ...parts);
}

/** @type {(form: Form, prefix: string, names: string[]) => Fields} */
const group = (form, prefix, names) =>
  Object.fromEntries(names.map((name) => [name, form.text(`${prefix}.${name}`) ?? null]));

/** @param {Form} form */
export const bureauContact = (form) => ({
  name: form.text("bureau.name"),
  address: form.text("bureau.address"),
  phone: form.text("bureau.phone"),
});

/** @param {Form} form */
export const bureauContactFields = (form) => [
  textField(form, "bureau.name", "Bureau's name"),
  linesField(form, "bureau.address", "Bureau's address"),
  textField(form, "bureau.phone", "Bureau's phone"),
];

/**
 * Undefined leaves it to the settings. Each empty field is sent as null, which removes an earlier
 * value.
 * @param {Form} form
 */
export function bureauOf(form) {
  if (form.get("consulted") !== "yes") return form.get("consulted") ? null : undefined;
  const score = group(form, SCORE, ["score", "date", "range", "provider"]);
  const key_factors = form.lines(`${SCORE}.key_factors`);
  const hasScore = Object.values(score).some(Boolean) || key_factors.length > 0;
  return {
    ...group(form, "bureau", ["name", "address", "phone", "result"]),
    credit_score: hasScore ? { ...score, key_factors } : null,
  };
}

/** @type {(form: Form, wasChosen: boolean) => View} */
export function bureauFields(form, wasChosen) {
  /** @type {Choice[]} */
  const choices = [
    ["", "as the settings say"],
    ["yes", "give its details or a score"],
    ["no", "none was consulted"],
  ];
  const factors = { wide: true, hint: "Up to four, one on each line; five if one is inquiries" };
  const result = { wide: true };
  return [
    fields(
      selectField(form, "consulted", "Credit bureau", choices.slice(wasChosen ? 1 : 0), {
        wide: true,
      }),
    ),
    form.get("consulted") === "yes" &&
      fields(
        bureauContactFields(form),
        textField(form, `${SCORE}.score`, "Credit score", { hint: "If one was used" }),
        textField(form, `${SCORE}.date`, "Date of the score"),
        textField(form, `${SCORE}.range`, "Range of scores", { hint: "Such as 300 to 850" }),
        textField(form, `${SCORE}.provider`, "Score's provider", { hint: "If not the bureau" }),
        linesField(form, `${SCORE}.key_factors`, "Key factors", factors),
        form.get("form") === "eu" &&
          linesField(form, "bureau.result", "What the check showed", result),
      ),
  ];
}
