// Which of the target's labels mean a decline, and which are left out.
import { pageState, query } from "../../core/address.js";
import { h } from "../../core/dom.js";
import { fields, selectField } from "../../forms/fields.js";
import { Form } from "../../forms/form.js";
import { soft } from "../../parts/layout.js";

const MOST_LABELS = 30;
/** @type {Choice[]} */
const MEANINGS = [
  ["good", "good"],
  ["adverse", "adverse: decline"],
  ["ignored", "leave its rows out"],
];

/** @param {string} target */
const prefixOf = (target) => `label.${target}.`;

/** @type {(target: string, meaning: string) => string[]} */
const labelsThatMean = (target, meaning) =>
  [...query()]
    .filter(([name, value]) => name.startsWith(prefixOf(target)) && value === meaning)
    .map(([name]) => name.slice(prefixOf(target).length));

/** @param {Form} form */
const isDecision = (form) => ["", "decision"].includes(form.get("task"));

/** @type {(form: Form, target: string) => Fields} */
export const labelChoices = (form, target) =>
  isDecision(form)
    ? {
        adverse: labelsThatMean(target, "adverse"),
        ignore_labels: labelsThatMean(target, "ignored"),
      }
    : {};

/** @type {(form: Form, file: import("./inspection.js").Inspected) => View} */
export function labelFields(form, { columns, target, task, adverse_labels: inferred }) {
  const found = columns.find(({ name, role }) => name === target && role === "target")?.categories;
  const labels = [...new Set([...(found ?? []), ...labelsThatMean(target, "ignored")])].sort();
  if (!found?.length || !isDecision(form) || task === "regression" || labels.length > MOST_LABELS) {
    return null;
  }
  /** @param {string} label */
  const get = (label) =>
    form.get(prefixOf(target) + label) || (inferred.includes(label) ? "adverse" : "good");

  /** @type {(label: string, meaning: string) => void} */
  function set(label, meaning) {
    // What is on show becomes the choice. Of two labels, the other takes the other meaning.
    const meanings = new Map(labels.map((each) => [each, get(each)]));
    if (labels.length === 2 && meaning !== "ignored") {
      for (const each of labels) meanings.set(each, meaning === "good" ? "adverse" : "good");
    }
    for (const [each, chosen] of meanings.set(label, meaning)) {
      form.set(prefixOf(target) + each, chosen);
    }
  }
  const byLabel = pageState(() => new Form(), "labels");
  byLabel.store = { get, set };
  return [
    h("h3", {}, "What each label means"),
    task === "classification" && soft("Mark a label as adverse to get decisions."),
    fields(labels.map((label) => selectField(byLabel, label, label, MEANINGS))),
  ];
}
