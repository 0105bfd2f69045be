// Rules that decline or refer, whatever the model says.
import { pageState } from "../../core/address.js";
import { storedPolicyOf } from "../../core/data.js";
import { h } from "../../core/dom.js";
import { can } from "../../core/session.js";
import { actions, button, formView } from "../../forms/actions.js";
import {
  checkField,
  fields,
  linesField,
  numberField,
  selectField,
  textField,
} from "../../forms/fields.js";
import { Form } from "../../forms/form.js";
import { badge, card, folded, soft, table } from "../../parts/layout.js";
import { changeDraft, draft, tryChange } from "./draft.js";

/** @type {Choice[]} */
const ON_A_BLANK = [
  ["refer", "refers"],
  ["decline", "declines"],
  ["pass", "passes"],
];

/**
 * As a revision takes them. A saved rule no longer lists the values that pass, but its input does.
 * @type {(saved: Model) => Rule[]}
 */
function rulesOf(saved) {
  const stored = (storedPolicyOf(saved.id).knock_outs ?? []).map((rule) => {
    const values = saved.inputs.find(({ name }) => name === rule.feature)?.categories ?? [];
    return { ...rule, otherwise: values.filter((value) => !rule.one_of?.includes(value)) };
  });
  return draft().knock_outs ?? stored;
}

/** @param {Rule} rule */
const conditionOf = ({ feature, below, at_least, one_of = [], missing }) =>
  `${feature} is ${[
    below == null ? [] : `below ${below}`,
    at_least == null ? [] : `at least ${at_least}`,
    one_of,
    missing === "decline" ? "blank" : [],
  ]
    .flat()
    .join(" or ")}`;

/** @type {(form: Form) => Rule} */
const ruleOf = (form) => ({
  feature: form.get("feature").trim(),
  below: form.amount("below"),
  at_least: form.amount("at_least"),
  one_of: form.lines("one_of"),
  otherwise: form.lines("otherwise"),
  ...form.texts(["missing", "action", "reason", "code"]),
});

/** @type {(saved: Model, drafted: Model) => View} */
function ruleForm(saved, { features }) {
  const form = pageState(() => new Form(), "rule");
  const known = features.find(({ name }) => name === form.get("feature").trim());
  async function work() {
    const rule = ruleOf(form);
    const allow = form.get("allow") ? [...(draft().allow ?? []), rule.feature] : draft().allow;
    await tryChange(saved, { knock_outs: [...rulesOf(saved), rule], allow });
    form.store = new Map();
  }
  const each = { hint: "One on each line" };
  return formView(
    form,
    { text: "Add the rule", work },
    fields(
      textField(form, "feature", "On the column", { required: true, list: "features" }),
      selectField(form, "action", "It", [
        ["decline", "declines"],
        ["refer", "refers to a person"],
      ]),
      known?.type !== "category" && [
        numberField(form, "below", "If below"),
        numberField(form, "at_least", "If at least"),
      ],
      linesField(form, "one_of", "If it is one of", each),
      !known &&
        linesField(form, "otherwise", "Values that pass", {
          hint: "For a category that the model lacks",
        }),
      selectField(form, "missing", "A blank", ON_A_BLANK),
      textField(form, "code", "Code of the rule"),
      textField(form, "reason", "Its sentence on a notice", { wide: true }),
      !known &&
        checkField(form, "allow", "The law permits it on a protected attribute", { wide: true }),
    ),
    h(
      "datalist",
      { id: "features" },
      features.map(({ name }) => h("option", { value: name })),
    ),
  );
}

/** @type {(saved: Model, drafted: Model) => View} */
export function knockOutsCard(saved, drafted) {
  const rules = rulesOf(saved);
  /** @param {number} at */
  function removal(at) {
    const knock_outs = rules.toSpliced(at, 1);
    const stays = [
      ...saved.features.map(({ name }) => name),
      ...knock_outs.map(({ feature }) => feature),
    ];
    const worded = Object.entries(draft().columns ?? {}).filter(([name]) => stays.includes(name));
    const columns = worded.length ? Object.fromEntries(worded) : undefined;
    return actions(button("Remove", () => changeDraft({ knock_outs, columns })));
  }
  const listed = table(
    rules,
    ["Gives", ({ action }) => badge(action === "refer" ? "referred" : "declined")],
    ["If", conditionOf],
    ["Sentence", ({ reason, code }) => [reason, code && ` (${code})`]],
    can("train") && ["", (_, at) => removal(at)],
  );
  return card(
    "Knock-out rules",
    rules.length ? listed : soft("It has none."),
    can("train") && folded("Add a rule", ruleForm(saved, drafted)),
  );
}
