// Issuing a declined applicant's notice, and reading those that were issued.
import { pageState } from "../../core/address.js";
import { call } from "../../core/api.js";
import { noticeSettings, read, reportOf } from "../../core/data.js";
import { refresh } from "../../core/resources.js";
import { can } from "../../core/session.js";
import { formView } from "../../forms/actions.js";
import { checkField, fields, linesField, selectField, textField } from "../../forms/fields.js";
import { Form } from "../../forms/form.js";
import { announce } from "../../parts/dialogs.js";
import { card, folded, link, list, soft, warning } from "../../parts/layout.js";
import { printableSheet } from "../../parts/sheet.js";
import { time } from "../../text/numbers.js";
import { bureauFields, bureauOf, FORMS, flattened } from "./bureau.js";

/**
 * Those that would go out with a column's raw name, or a code that means nothing.
 * @param {Api["Record"]} record
 */
function rawReasons({ model, principal_reasons: given, path, decision }) {
  const wasNotAssessed = decision === "referred" && path.some((step) => step.answer === null);
  if (wasNotAssessed) return []; // so its reasons are not printed
  const raw = reportOf(model).reasons.filter((reason) => reason.needs_wording);
  const printed = raw.filter(({ text }) => given.some((reason) => reason.text === text));
  return [...new Set(printed.map((reason) => reason.notice_text))];
}

/** @type {(settings: Api["NoticeSettings"], last?: Api["Notice"]) => Form} */
function startingFrom(settings, last) {
  const bureau = last?.details.bureau;
  return Form.holding({
    ...flattened({ bureau: settings.bureau }),
    ...flattened(last?.details),
    form: last?.form ?? settings.form,
    consulted: bureau === undefined ? "" : bureau ? "yes" : "no",
  });
}

/** @type {(record: Api["Record"], form: Form) => Promise<void>} */
async function issue({ id }, form) {
  const json = {
    form: form.get("form"),
    applicant_name: form.text("applicant_name") ?? null,
    applicant_address: form.text("applicant_address") ?? null,
    bureau: bureauOf(form),
  };
  // Even a failure is followed by a look, as only its answer may have been lost.
  await call("POST", `decisions/${id}/notices`, { json }).finally(refresh);
  announce("The notice is issued.");
}

/** @type {(record: Api["Record"], issued: Api["Notice"][]) => View} */
function noticeForm(record, issued) {
  const [settings, last] = [noticeSettings(), issued.at(-1)];
  if (!settings) {
    const where = can("release")
      ? link("Enter them.", "settings")
      : "The role release can enter them.";
    return warning("A notice needs the creditor's details. ", where);
  }
  const form = pageState(
    () => startingFrom(settings, last),
    `notice ${record.id} ${issued.length}`,
  );
  const raw = rawReasons(record);
  return formView(
    form,
    { text: last ? "Issue a new notice" : "Issue the notice", work: () => issue(record, form) },
    fields(
      textField(form, "applicant_name", "Applicant's name"),
      linesField(form, "applicant_address", "Applicant's address"),
      selectField(form, "form", "Form", FORMS),
    ),
    bureauFields(form, last?.details.bureau !== undefined),
    raw.length > 0 && [
      warning(
        "The model has no wording of your own for these, ",
        "so the notice would print its raw column names:",
      ),
      list(raw),
      checkField(form, "accepted", "An applicant will understand them", { required: true }),
    ],
  );
}

/** @type {(record: Api["Record"], issued: Api["Notice"][]) => View} */
function versions(record, issued) {
  const form = pageState(() => new Form(), `versions ${record.id} ${issued.length}`);
  const newestFirst = issued.toReversed();
  const shown =
    newestFirst.find(({ number }) => String(number) === form.get("version")) ?? newestFirst[0];
  /** @type {Choice[]} */
  const choices = newestFirst.map(({ number, at, by }) => [
    String(number),
    `${number}: ${time(at)}, by ${by}`,
  ]);
  return [
    fields(selectField(form, "version", "Version", choices, { wide: true })),
    shown !== newestFirst[0] && warning("A later notice has replaced this one."),
    shown.review < record.reviews.length && warning("This notice is older than the last review."),
    printableSheet("Notice", shown.html, `notice-${record.id}-${shown.number}.html`),
  ];
}

/** @param {Api["Record"]} record */
export function noticeCard(record) {
  /** @type {Api["Notice"][]} */
  const issued = read(`decisions/${record.id}/notices`);
  const isDeclined = record.final_decision === "declined";
  if (!isDeclined && !issued.length) return null;
  const isOwed = isDeclined && issued.at(-1)?.review !== record.reviews.length;
  const form = isDeclined && can("decide", "review") && noticeForm(record, issued);
  return card(
    "Notice",
    isOwed
      ? form || soft("None has been issued for this decline.")
      : form && folded("Correct it", form),
    issued.length > 0 && versions(record, issued),
  );
}
