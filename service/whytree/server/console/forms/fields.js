// A form's controls, each with its label, its hint and its fault.
import { h } from "../core/dom.js";

/**
 * What is not named here goes to the control as an attribute.
 * @typedef {{ hint?: View, wide?: boolean, bare?: boolean } & Tag["properties"]} Options
 */
/** @typedef {(form: Form, name: string, label: string, options?: Options) => View} Field */
/** @typedef {{ target: HTMLInputElement }} Change */

/** @type {(form: Form, name: string) => string} */
const idOf = (form, name) => `form${form.number}-${encodeURIComponent(name)}`;

/** @param {Element} element */
function unfoldAround(element) {
  element.closest("details")?.setAttribute("open", "");
}

/** @param {HTMLElement} fault */
function leadTo(fault) {
  unfoldAround(fault);
  const first = (fault.closest("form") ?? fault.parentElement)?.querySelector("[aria-invalid]");
  if (first instanceof HTMLElement) first.focus();
}

/** @type {(form: Form, name: string, label: string, control: Tag, options: Options) => View} */
function labelled(form, name, label, control, { hint, wide, bare, ...attributes }) {
  const id = idOf(form, name);
  const fault = form.faults.get(name);
  form.labels.set(name, label);
  Object.assign(control.properties, attributes, {
    id,
    "aria-label": bare && label,
    "aria-invalid": fault && "true",
    "aria-describedby": (fault || hint) && `${id}-note`,
    oninvalid: (/** @type {Change} */ { target }) => unfoldAround(target),
  });
  const caption = !bare && h("label", { for: id }, label);
  const isBox = control.properties.type === "checkbox";
  return h(
    "div",
    { key: id, class: `field ${isBox ? "box" : ""} ${wide ? "wide" : ""}` },
    isBox ? [control, caption] : [caption, control],
    fault
      ? h("p", { id: `${id}-note`, class: "fault", role: "alert", mounted: leadTo }, fault)
      : hint && h("small", { id: `${id}-note` }, hint),
  );
}

/**
 * A value in the address may start a call, so it waits until the typing is over.
 * @type {(form: Form, name: string) => Tag["properties"]}
 */
const typed = (form, name) => ({
  value: form.get(name),
  autocomplete: "off",
  [form.store instanceof Map ? "oninput" : "onchange"]: (/** @type {Change} */ { target }) =>
    form.set(name, target.value),
});

/** @type {Field} */
export const textField = (form, name, label, options = {}) =>
  labelled(form, name, label, h("input", typed(form, name)), options);

/** @type {Field} */
export const numberField = (form, name, label, options) =>
  textField(form, name, label, { type: "number", step: "any", ...options });

/** @type {Field} */
export const wholeField = (form, name, label, options) =>
  numberField(form, name, label, { step: 1, min: 0, ...options });

/** @type {Field} */
export const percentField = (form, name, label, options) =>
  numberField(form, name, `${label} (%)`, { min: 0, max: 100, ...options });

/** @type {Field} */
export const linesField = (form, name, label, options = {}) =>
  labelled(form, name, label, h("textarea", { rows: 2, ...typed(form, name) }), options);

/** @type {Field} */
export function checkField(form, name, label, options = {}) {
  const control = h("input", {
    type: "checkbox",
    checked: form.get(name) === "on",
    onchange: (/** @type {Change} */ { target }) => form.set(name, target.checked ? "on" : ""),
  });
  return labelled(form, name, label, control, options);
}

/**
 * @type {(form: Form, name: string, label: string, choices: Choice[], options?: Options) => View}
 */
export function selectField(form, name, label, choices, options = {}) {
  const pairs = choices.map((choice) => (Array.isArray(choice) ? choice : [choice, choice]));
  const chosen = options.value ?? form.get(name);
  // An address may name what is gone. It is shown, as it would be sent.
  if (chosen && !pairs.some(([value]) => value === chosen))
    pairs.push([chosen, `${chosen} (not found)`]);
  const control = h(
    "select",
    {
      value: chosen || pairs[0]?.[0],
      onchange: (/** @type {Change} */ { target }) => form.set(name, target.value),
    },
    pairs.map(([value, text]) => h("option", { value }, text)),
  );
  return labelled(form, name, label, control, options);
}

/** @type {Field} */
export function fileField(form, name, label, options = {}) {
  /** @param {FileList | null | undefined} files */
  const take = (files) => files?.[0] && form.setFile(name, files[0]);
  const control = h("input", {
    type: "file",
    onchange(/** @type {Change} */ { target }) {
      take(target.files);
      target.value = ""; // so that a mended file can be chosen again
    },
  });
  const chosen = form.files.get(name);
  const zone = h(
    "label",
    { for: idOf(form, name), class: "zone" },
    chosen ? [h("b", {}, chosen.name), " · choose another"] : "Drop a file here, or choose one",
  );
  const dropping = {
    class: "drop",
    ondragover: (/** @type {DragEvent} */ event) => event.preventDefault(),
    ondrop(/** @type {DragEvent} */ event) {
      event.preventDefault();
      take(event.dataTransfer?.files);
    },
  };
  const field = /** @type {Tag} */ (labelled(form, name, label, control, options));
  field.children.splice(1, 0, zone);
  return h("div", dropping, field);
}

/** @param {View[]} children */
export const fields = (...children) => h("div", { class: "fields" }, children);
