// Settling a referral, or overruling a decision.
import { pageState } from "../../core/address.js";
import { call, get, Refusal } from "../../core/api.js";
import { h } from "../../core/dom.js";
import { refresh } from "../../core/resources.js";
import { can, identity } from "../../core/session.js";
import { formView } from "../../forms/actions.js";
import { fields, linesField, selectField, textField } from "../../forms/fields.js";
import { Form } from "../../forms/form.js";
import { announce } from "../../parts/dialogs.js";
import { badge, card, folded, link, list, soft } from "../../parts/layout.js";
import { time } from "../../text/numbers.js";

/** @type {(record: Api["Record"], form: Form) => Promise<void>} */
async function review({ id, reviews }, form) {
  const decision = form.get("decision");
  const reasons = decision === "declined" ? form.lines("reasons") : [];
  const json = {
    decision,
    reasons,
    ...form.texts(["reviewer", "note"]),
    after_review: reviews.length,
  };
  try {
    // `after_review` lets only one try succeed.
    await call("POST", `decisions/${id}/reviews`, { json, safe: true });
  } catch (error) {
    if (!(error instanceof Refusal && error.status === 409)) throw error;
    /** @type {Api["Review"] | undefined} */
    const next = (await get(`decisions/${id}`)).reviews[reviews.length];
    if (!next) throw error;
    const said = [next.by, next.decision, next.reasons.map(({ text }) => text)];
    if (JSON.stringify(said) !== JSON.stringify([identity()?.name, decision, reasons])) {
      await refresh();
      throw new Refusal({
        detail: `${next.by} has reviewed it meanwhile. Yours was not recorded.`,
      });
    }
  }
  await refresh();
  form.store = new Map();
  announce(`The review is recorded: ${decision}.`);
}

/** @param {Api["Record"]} record */
function reviewForm(record) {
  const form = pageState(() => new Form(), "review");
  const onNotice = { wide: true, required: true, hint: "One on each line. They go on the notice." };
  return formView(
    form,
    { text: "Record the review", work: () => review(record, form) },
    fields(
      selectField(form, "decision", "Your decision", [["", "choose…"], "approved", "declined"], {
        required: true,
      }),
      textField(form, "reviewer", "Reviewer", { hint: "If several people share your key" }),
      form.get("decision") === "declined" && linesField(form, "reasons", "Your reasons", onNotice),
      textField(form, "note", "Note for the file", { wide: true, hint: "Never on a notice" }),
    ),
  );
}

/** @param {Api["Review"]} review */
const reviewLine = ({ decision, reviewer, by, at, reasons, note }) => [
  badge(decision),
  ` by ${reviewer ? `${reviewer} (${by})` : by}, ${time(at)}. `,
  reasons.map(({ text }) => text).join("; "),
  note && h("small", {}, ` Note: ${note}`),
];

/** @param {Api["Record"]} record */
export function reviewCard(record) {
  const { reviews, decision } = record;
  const isWaiting = record.final_decision === "referred";
  const form = can("decide", "review") && reviewForm(record);
  const wasRefused = !!pageState(() => new Form(), "review").failure;
  return card(
    "Review",
    reviews.length
      ? list(reviews.map(reviewLine), "ol")
      : !isWaiting && soft("Nobody has reviewed it."),
    isWaiting || wasRefused
      ? form || soft("It waits for a review.")
      : form && folded("Overrule it", form),
    decision === "referred" &&
      !isWaiting &&
      can("review") &&
      soft(link("Back to the referrals", "referrals")),
  );
}
