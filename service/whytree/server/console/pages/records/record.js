// One recorded decision, and all that followed it.
import { pageState } from "../../core/address.js";
import { call, get } from "../../core/api.js";
import { read } from "../../core/data.js";
import { h } from "../../core/dom.js";
import { can } from "../../core/session.js";
import { actions, button, failureOf, workButton } from "../../forms/actions.js";
import { textField } from "../../forms/fields.js";
import { Form } from "../../forms/form.js";
import { answerCard, pathCard, reasonList } from "../../parts/answer.js";
import { confirm } from "../../parts/dialogs.js";
import {
  alarm,
  badge,
  card,
  facts,
  heading,
  sideBySide,
  soft,
  stack,
  table,
  whenReady,
} from "../../parts/layout.js";
import { modelLink } from "../../parts/models.js";
import { time, valueText } from "../../text/numbers.js";
import { noticeCard } from "./notice.js";
import { reviewCard } from "./review.js";

/** @param {Api["Record"]} record */
const askToErase = ({ id }) =>
  confirm({
    title: "Erase this applicant's data?",
    body: (form) => [
      soft(
        "The values, and the name and address on each notice, go for good. The decision and its ",
        "reasons stay. Regulation B asks a creditor to keep records for 25 months.",
      ),
      textField(form, "why", "Why", { required: true }),
    ],
    action: "Erase for good",
    async work(form) {
      await call("POST", `decisions/${id}/erasure`, { json: form.texts(["why"]), safe: true });
      return "The applicant's data is erased.";
    },
  });

/** @param {Api["Replay"]} replay */
function replayed({ matches, differences, reasons_then: then, reasons_now: now }) {
  if (!matches) return alarm(`The replay differs in: ${differences.join(", ")}.`);
  return [
    h("p", { role: "status" }, "The stored model gives the same decision, risk and path."),
    JSON.stringify(then) !== JSON.stringify(now) && [
      soft("Today's reasons would be:"),
      reasonList(now),
    ],
  ];
}

/** @param {Api["Record"]} record */
function inputsCard(record) {
  const { erasure, inputs } = record;
  if (erasure) {
    const pending =
      !erasure.completed_at && " The store's files still hold them, until a backup ends.";
    return card(
      "Values",
      soft(`Erased by ${erasure.by}, ${time(erasure.at)}: ${erasure.why}.`, pending),
    );
  }
  const state = pageState(() => ({ form: new Form(), replay: null }), "replay");
  const replay = async () =>
    Object.assign(state, { replay: await get(`decisions/${record.id}/replay`) });
  return card(
    "Values",
    table(
      Object.entries(inputs ?? {}),
      ["Feature", ([name]) => name],
      ["Value", ([, value]) => valueText(value)],
    ),
    actions(
      can("review", "audit") && workButton(state.form, "Replay", replay),
      can("audit") && button("Erase…", () => askToErase(record)),
    ),
    failureOf(state.form),
    state.replay && replayed(state.replay),
  );
}

/** @param {string} id */
export function recordPage(id) {
  /** @type {Api["Record"]} */
  const record = read(`decisions/${id}`);
  const { final_decision: final, release } = record;
  const released = release ? `${record.alias}, by ${release.by}` : "not through an alias";
  return [
    heading(`Decision ${record.reference ?? ""}`, h("small", {}, record.id)),
    card(
      null,
      facts(
        ["Now", final && badge(final)],
        ["Time", time(record.at)],
        ["Asked by", record.caller],
        ["Model", modelLink(record.model)],
        ["Release", released],
      ),
    ),
    sideBySide(
      stack(answerCard(record), inputsCard(record)),
      record.decision &&
        stack(
          reviewCard(record),
          whenReady(() => noticeCard(record)),
        ),
    ),
    pathCard(record),
  ];
}
