import { call, get, key } from "../api.js";
import { card, fill, form, h, input, labelled, refresh, select, soft } from "../dom.js";

const TEXTS = {
  creditor_name: "Creditor's name", creditor_address: "Creditor's address", creditor_contact: "Phone or email",
  agency_name: "Federal agency (US)", agency_address: "Agency's address (US)", debt_advice: "Debt advice (EU)",
};
const BUREAU = { name: "Credit bureau", address: "Bureau's address", phone: "Bureau's phone" };
const SWITCHES = { show_thresholds: "Thresholds on notices", show_recourse: "Recourse on notices", show_reason_codes: "Reason codes on notices" };

export function keyCard() {
  const field = input("API key", "key", { type: "password", autocomplete: "off" });
  return card("Key", soft("It is kept in this tab only. Leave it empty to forget it."), form([field], "Use this key", (values) => {
    key.set(values.key?.trim());
    refresh();
  }));
}

export async function settingsPage() {
  const settings = (await get("notice-settings")) ?? {}, saved = h("div", { role: "status" });
  const fields = [
    Object.entries(TEXTS).map(([name, title]) => input(title, name, { value: settings[name] })),
    Object.entries(BUREAU).map(([name, title]) => input(title, name, { value: settings.bureau?.[name] })),
    labelled("Form", select([["us", "US"], ["eu", "EU"]], { name: "form" }, settings.form)),
    Object.entries(SWITCHES).map(([name, title]) => labelled(title, select([["false", "off"], ["true", "on"]], { name }, String(settings[name])))),
  ];
  const notices = form(fields, "Save", async ({ name, address, phone, ...values }) => {
    fill(saved);
    const bureau = name || address || phone ? { name, address, phone } : null;
    await call("PUT", "notice-settings", { ...values, bureau });
    fill(saved, soft("Saved."));
  });
  return [h("h1", {}, "Settings"), card("Notices", notices, saved), key.get() && keyCard()];
}
