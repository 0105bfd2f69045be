import { pageState } from "../core/address.js";
import { h } from "../core/dom.js";
import { signIn } from "../core/session.js";
import { formView } from "../forms/actions.js";
import { textField } from "../forms/fields.js";
import { Form } from "../forms/form.js";
import { card, heading } from "../parts/layout.js";

export function signInPage() {
  const form = pageState(() => new Form(), "sign in");
  const hint = "It is kept in this tab only. Whoever runs the service can make you one.";
  const key = textField(form, "key", "API key", { type: "password", required: true, hint });
  const submit = { text: "Sign in", work: () => signIn(form.get("key").trim()) };
  return h("div", { class: "narrow" }, heading("Sign in"), card(null, formView(form, submit, key)));
}
