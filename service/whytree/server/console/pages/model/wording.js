// One column's wording, codes and meanings.
import { pageState, replaceQuery } from "../../core/address.js";
import { entry, storedPolicyOf } from "../../core/data.js";
import { h } from "../../core/dom.js";
import { checkField, fields, selectField, textField } from "../../forms/fields.js";
import { Form } from "../../forms/form.js";
import { card } from "../../parts/layout.js";
import { changeDraft, draft } from "./draft.js";

/** @type {Record<string, string>} */
const CASES = {
  low: "When it is too low",
  high: "When it is too high",
  missing: "When it is blank",
  amount: "When no amount would pass",
};
/**
 * @type {Record<string, [unknown, unknown]>} What a box stands for when it is ticked, and when
 *   not.
 */
const BOXES = { fixed: [true, false], source: ["bureau", null] };

/**
 * A field's name is its way into the wording, such as ["values", "rent", "code"].
 * @param {string[]} way
 */
const nameOf = (...way) => JSON.stringify(way);

/** @type {(whole: any, way: string[], value: unknown) => any} */
const withValue = (whole, [first, ...rest], value) => ({
  ...whole,
  [first]: rest.length ? withValue(entry(whole ?? undefined, first), rest, value) : value,
});

/** @type {(saved: Model, input: Api["Input"]) => import("../../forms/form.js").Store} */
function wordingStore(saved, { name: column, special }) {
  const stored = entry(storedPolicyOf(saved.id).wording, column);
  const meanings = Object.fromEntries(
    Object.entries(special).filter(([code, meaning]) => code !== meaning),
  );
  /** @type {() => any} */
  const wording = () => ({ ...stored, special: meanings, ...entry(draft().columns, column) });
  return {
    get(name) {
      /** @type {string[]} */
      const way = JSON.parse(name);
      const value = way.reduce((part, step) => entry(part ?? undefined, step), wording());
      if (way[0] === "special" && value === way[1]) return "";
      return way[0] in BOXES ? (value ? "on" : "") : value;
    },
    set(name, text) {
      /** @type {string[]} */
      const way = JSON.parse(name);
      // A code without a meaning stands for itself.
      const empty = way[0] === "special" ? way[1] : null;
      const value = way[0] in BOXES ? BOXES[way[0]][text ? 0 : 1] : text.trim() || empty;
      const changed = {
        ...entry(draft().columns, column),
        [way[0]]: withValue(wording(), way, value)[way[0]],
      };
      changeDraft({ columns: { ...draft().columns, [column]: changed } });
    },
  };
}

/** @type {(form: Form, reasons: Api["Reason"][]) => View} */
function sentenceFields(form, reasons) {
  const worded = reasons.filter(({ kind }) => kind === "value" || kind in CASES);
  const byCase = new Map(worded.map((reason) => [`${reason.kind} ${reason.level}`, reason]));
  return [...byCase.values()].map(({ kind, level, notice_text }) => {
    const way = kind === "value" ? ["values", String(level)] : [kind];
    const label = CASES[kind] ?? `When it is ${level}`;
    return h(
      "div",
      { class: "sentence" },
      textField(form, nameOf(...way, "reason"), label, { placeholder: notice_text }),
      textField(form, nameOf(...way, "code"), "Code", { title: label }),
    );
  });
}

/**
 * @type {(saved: Model, shown: { inputs: Api["Input"][], input: Api["Input"],
 *   reasons: Api["Reason"][] }) => View}
 */
export function wordingCard(saved, { inputs, input, reasons }) {
  const choice = pageState(() => Form.inAddress({}, replaceQuery), "feature");
  const form = pageState(() => new Form(), `wording ${input.name}`);
  form.store = wordingStore(saved, input);
  /** @param {string} name */
  const reasonsOn = (name) => reasons.filter(({ feature }) => feature === name);
  /** @type {Choice[]} */
  const columns = inputs.map(({ name }) => [
    name,
    reasonsOn(name).some((reason) => reason.needs_wording) ? `${name} (needs wording)` : name,
  ]);
  return card(
    "Wording",
    fields(selectField(choice, "feature", "Column", columns, { wide: true })),
    fields(
      textField(form, nameOf("label"), "Its name on a notice"),
      textField(form, nameOf("code"), "Code of its reasons"),
      input.blanks &&
        textField(form, nameOf("blank_means"), "What a blank means", {
          hint: "It may then earn an approval",
        }),
      Object.keys(input.special).map((code) =>
        textField(form, nameOf("special", code), `What ${code} means`),
      ),
      checkField(form, nameOf("source"), "It comes from a credit bureau"),
      checkField(form, nameOf("fixed"), "The applicant cannot change it"),
    ),
    h("h3", {}, "Your own sentences"),
    sentenceFields(form, reasonsOn(input.name)),
  );
}
