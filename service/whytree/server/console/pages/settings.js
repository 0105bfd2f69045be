import { pageState } from "../core/address.js";
import { call } from "../core/api.js";
import { noticeSettings } from "../core/data.js";
import { h } from "../core/dom.js";
import { refreshAll } from "../core/resources.js";
import { formView } from "../forms/actions.js";
import { checkField, fields, linesField, selectField, textField } from "../forms/fields.js";
import { Form } from "../forms/form.js";
import { announce } from "../parts/dialogs.js";
import { card, heading, soft } from "../parts/layout.js";
import { bureauContact, bureauContactFields, FORMS, flattened } from "./records/bureau.js";

const TEXTS = [
  "form",
  "creditor_name",
  "creditor_address",
  "creditor_contact",
  "agency_name",
  "agency_address",
  "debt_advice",
];
const SWITCHES = {
  show_thresholds: "Thresholds in reasons",
  show_recourse: "What would be approved",
  show_reason_codes: "Reason codes",
};

/** @param {Form} form */
async function saveSettings(form) {
  const contact = bureauContact(form);
  const json = {
    ...form.texts(TEXTS),
    ...Object.fromEntries(Object.keys(SWITCHES).map((name) => [name, form.get(name) === "on"])),
    bureau: Object.values(contact).some(Boolean) ? contact : null,
  };
  await call("PUT", "notice-settings", { json, safe: true });
  refreshAll();
  announce("The settings are saved.");
}

export function settingsPage() {
  const stored = noticeSettings();
  const values = flattened(stored);
  const form = pageState(() => Form.holding(values), JSON.stringify(stored));
  const isEuropean = form.get("form") === "eu";
  const content = formView(
    form,
    { text: "Save", work: () => saveSettings(form) },
    fields(
      selectField(form, "form", "Form", FORMS),
      textField(form, "creditor_name", "Creditor's name", { required: true }),
      linesField(form, "creditor_address", "Creditor's address", { required: true }),
      textField(form, "creditor_contact", "Phone or email"),
    ),
    fields(
      textField(form, "agency_name", "Federal agency", { hint: "The US form needs it" }),
      linesField(form, "agency_address", "Agency's address"),
      isEuropean && linesField(form, "debt_advice", "Where to get debt advice"),
    ),
    h("h3", {}, "The credit bureau, if one is consulted"),
    fields(bureauContactFields(form)),
    h("h3", {}, "Also print"),
    fields(Object.entries(SWITCHES).map(([name, label]) => checkField(form, name, label))),
  );
  const note = soft("Notices that were already issued do not change.");
  return [heading("Settings"), card("Notices", note, content)];
}
