// The ways to set a cut-off, in a training or a revision.
import { numberField, percentField, selectField, wholeField } from "./fields.js";

/** @type {Record<string, { way: string, label: string, field: import("./fields.js").Field }>} */
const GOALS = {
  cutoff: { way: "by risk", label: "Decline from this risk", field: percentField },
  min_score: { way: "by score", label: "Decline below this score", field: wholeField },
  approval_rate: { way: "by approval rate", label: "Approval rate", field: percentField },
  max_adverse_rate: {
    way: "by adverse rate",
    label: "Most adverse among the approved",
    field: percentField,
  },
  loss_ratio: {
    way: "at break-even",
    label: "A bad loan's loss over a good one's gain",
    field: numberField,
  },
};
export const GOAL_NAMES = Object.keys(GOALS);

/** @type {(form: Form, isScorecard: boolean) => string | undefined} */
const goalName = (form, isScorecard) =>
  GOAL_NAMES.find((name) => name === form.get("goal") && (isScorecard || name !== "min_score"));

/** @type {(form: Form, isScorecard: boolean, unchosen: string) => View} */
export function cutoffFields(form, isScorecard, unchosen) {
  const names = GOAL_NAMES.filter((name) => isScorecard || name !== "min_score");
  /** @type {Choice[]} */
  const ways = names.map((name) => [name, GOALS[name].way]);
  const name = goalName(form, isScorecard);
  const band = { hint: "Up to the cut-off, a person decides" };
  return [
    selectField(form, "goal", "Cut-off", [["", unchosen], ...ways]),
    name && GOALS[name].field(form, name, GOALS[name].label, { required: true }),
    percentField(form, "refer_from", "Refer from this risk", band),
  ];
}

/** @type {(form: Form, isScorecard: boolean) => Revision} */
export function goalOf(form, isScorecard) {
  const name = goalName(form, isScorecard);
  if (!name) return {};
  return { [name]: GOALS[name].field === percentField ? form.share(name) : form.amount(name) };
}
