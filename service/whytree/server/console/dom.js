// Elements are only ever built from nodes and text, so users' text cannot become markup.

export function h(tag, attributes = {}, ...children) {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (value !== false && value != null) element.setAttribute(name, value === true ? "" : value);
  }
  return fill(element, children);
}

export function fill(element, ...children) {
  element.replaceChildren(...children.flat(Infinity).filter((child) => child !== false && child != null));
  return element;
}

export const card = (title, ...body) => h("section", { class: "card" }, title && h("h2", {}, title), body);
export const soft = (...text) => h("p", { class: "soft" }, text);
export const link = (path, ...text) => h("a", { href: `#/${path}` }, text);
export const badge = (text) => h("span", { class: `badge ${/^[a-z]+$/.test(text) ? text : ""}` }, text);
export const warnings = (texts) => texts.map((text) => h("p", { class: "warning" }, text));
export const problem = (error) => h("p", { class: "problem", role: "alert" }, error.message ?? error);
export const list = (items, tag = "ul") => h(tag, {}, items.map((item) => h("li", {}, item)));
export const modelLink = (id) => (id ? link(`models/${id}`, h("code", {}, id.slice(0, 10))) : "–");

export const percent = (share) => (share == null ? "–" : `${(100 * share).toFixed(1)}%`);
export const count = (number) => number.toLocaleString("en");
export const figure = (number) =>
  number == null ? "–" : Math.abs(number) >= 1000 ? count(Math.round(number)) : number.toFixed(3);
export const time = (iso) => `${iso.slice(0, 10)} ${iso.slice(11, 16)} UTC`;
export const shown = (value) => (value === null ? "blank" : String(value));

export const facts = (pairs) =>
  h("dl", { class: "facts" }, pairs.filter(Boolean).map(([name, value]) => h("div", {}, h("dt", {}, name), h("dd", {}, value))));

export function table(headings, rows, tall = false) {
  const cells = (tag, row) => h("tr", {}, row.map((cell) => h(tag, tag === "th" ? { scope: "col" } : {}, cell)));
  return h("div", { class: tall ? "scroll tall" : "scroll", tabindex: 0 },
    h("table", {}, h("thead", {}, cells("th", headings)), h("tbody", {}, rows.map((row) => cells("td", row)))));
}

export const labelled = (text, control, wide = false) => h("label", { class: wide && "wide" }, h("span", {}, text), control);
export const input = (text, name, attributes = {}) => labelled(text, h("input", { name, ...attributes }));

// `choices` are texts, or [value, text] pairs.
export function select(choices, attributes = {}, chosen = null) {
  return h("select", attributes, choices.map((choice) => {
    const [value, text] = Array.isArray(choice) ? choice : [choice, choice];
    return h("option", { value, selected: value === chosen }, text);
  }));
}

// Runs `work`, and shows its failure in `place`. The button cannot be pressed twice meanwhile.
async function attempt(button, place, work) {
  fill(place);
  button.disabled = true;
  try {
    await work();
  } catch (error) {
    fill(place, problem(error));
  } finally {
    button.disabled = false;
    if (document.activeElement === document.body) button.focus({ preventScroll: true });
  }
}

// `submit` gets the fields that are not empty, and the button that was pressed.
export function form(fields, buttons, submit) {
  const errors = h("div");
  const element = h("form", {
    onsubmit(event) {
      event.preventDefault();
      const values = Object.fromEntries([...new FormData(element)].filter(([, value]) => value !== ""));
      const pressed = event.submitter ?? element.querySelector("button");
      attempt(pressed, errors, () => submit(values, pressed.textContent));
    },
  },
  h("div", { class: "fields" }, fields),
  h("div", { class: "actions" }, [buttons].flat().map((text, at) => h("button", { class: at > 0 && "plain" }, text))),
  errors);
  return element;
}

export function action(text, work) {
  const errors = h("span");
  const button = h("button", { type: "button", class: "plain", onclick: () => attempt(button, errors, work) }, text);
  return h("span", {}, button, errors);
}

export function refresh() {
  window.dispatchEvent(new HashChangeEvent("hashchange"));
}
