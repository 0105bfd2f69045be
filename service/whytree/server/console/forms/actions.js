// Buttons, and the forms that they send.
import { h } from "../core/dom.js";

/**
 * The second click of a double click would repeat quick work.
 * @param {MouseEvent} event
 */
function isRepeat(event) {
  if (event.detail > 1) event.preventDefault();
  return event.detail > 1;
}

/** @param {Form} form */
export const failureOf = (form) =>
  form.failure && h("p", { class: "problem", role: "alert" }, form.failure);

/** @param {View[]} children */
export const actions = (...children) => h("div", { class: "actions" }, children);

/** @type {(text: View, onclick: () => unknown, attributes?: Tag["properties"]) => View} */
export const button = (text, onclick, attributes) =>
  h("button", { type: "button", class: "plain", onclick, ...attributes }, text);

/**
 * A busy button is not disabled, as it would lose the keyboard's focus.
 * @type {(form: Form, text: string, work: () => unknown, attributes?: Tag["properties"]) => View}
 */
export const workButton = (form, text, work, attributes) =>
  button(text, () => {}, {
    "aria-busy": form.isBusy && "true",
    onclick: (/** @type {MouseEvent} */ event) => isRepeat(event) || form.run(work),
    ...attributes,
  });

/**
 * `more` stands beside the button.
 * @type {(form: Form, submit: { text: string, work: () => unknown, more?: View },
 *   ...children: View[]) => View}
 */
export function formView(form, { text, work, more }, ...children) {
  /** @param {SubmitEvent} event */
  function onsubmit(event) {
    event.preventDefault();
    form.run(work);
  }
  const send = h("button", { "aria-busy": form.isBusy && "true", onclick: isRepeat }, text);
  return h("form", { key: form.number, onsubmit }, children, failureOf(form), actions(send, more));
}
