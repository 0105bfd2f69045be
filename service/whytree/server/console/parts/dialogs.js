// What stands above a page: questions before a grave step, and word that one has succeeded.
import { h, redraw } from "../core/dom.js";
import { refresh } from "../core/resources.js";
import { button, formView } from "../forms/actions.js";
import { Form } from "../forms/form.js";
import { whenReady } from "./layout.js";

/**
 * @typedef {object} Question
 * @property {string} title
 * @property {(form: Form) => View} body
 * @property {string} action The button's text.
 * @property {(form: Form) => Promise<string>} work Gives the words that tell of its success.
 * @property {Form} [form]
 */

const SHOWN_FOR = 7000;
/** @type {(Question & { form: Form }) | null} */
let asked = null;
let news = "";
let timer = 0;

/** @param {string} text */
export function announce(text) {
  news = text;
  clearTimeout(timer);
  if (text) timer = setTimeout(announce, SHOWN_FOR, "");
  redraw();
}

/** @param {Question} question */
export function confirm(question) {
  asked = { form: new Form(), ...question };
  redraw();
}

export function closeQuestion() {
  asked = null;
}

/** @param {HTMLDialogElement} element */
function showModal(element) {
  element.showModal();
  return () => element.close(); // which gives the focus back
}

/** @type {(title: string, close: () => void, ...body: View[]) => View} */
export const dialog = (title, close, ...body) =>
  h(
    "dialog",
    { "aria-label": title, mounted: showModal, oncancel: close },
    h("h2", {}, title),
    body,
  );

/** @param {Question & { form: Form }} question */
function questionView({ title, body, action, work, form }) {
  async function answer() {
    const done = await work(form).finally(refresh);
    closeQuestion();
    announce(done);
  }
  const submit = { text: action, work: answer, more: button("Cancel", closeQuestion) };
  const content = whenReady(() => formView(form, submit, body(form)));
  return dialog(title, closeQuestion, content);
}

export const overlays = () => [
  asked && questionView(asked),
  h("div", { class: "news", role: "status" }, news && h("p", {}, news)),
];
