// The plain pieces of a page.
import { address } from "../core/address.js";
import { h } from "../core/dom.js";
import { PENDING, refresh } from "../core/resources.js";
import { count } from "../text/numbers.js";
import { plain, plainError } from "../text/plain_words.js";

const MOST_ROWS = 2000; // as many as a file may have columns
const MOST_NARROW_COLUMNS = 4;
const TONES = new Set(["approved", "referred", "declined", "stable", "shifted"]);

/** @type {(title: View, ...body: View[]) => Tag} */
export const card = (title, ...body) =>
  h("section", { class: "card" }, title && h("h2", {}, title), body);

/** @param {View[]} cards */
export const sideBySide = (...cards) => h("div", { class: "side-by-side" }, cards);

/** @param {View[]} cards */
export const stack = (...cards) => h("div", {}, cards);

/** @param {View[]} text */
export const heading = (...text) => h("h1", {}, text);

/** @param {View[]} text */
export const soft = (...text) => h("p", { class: "soft" }, text);

/** @param {View[]} text */
export const warning = (...text) => h("p", { class: "warning" }, text);

/** @param {string[]} [texts] */
export const warnings = (texts = []) => texts.map((text) => warning(plain(text)));

/** @param {View[]} text */
export const alarm = (...text) => h("p", { class: "problem" }, text);

/** @type {(text: View, to: string, query?: import("../core/address.js").Query) => View} */
export const link = (text, to, query) => h("a", { href: address(to, query) }, text);

/** @type {(text: string, tone?: string) => View} */
export const badge = (text, tone = TONES.has(text) ? text : "") =>
  h("span", { class: `badge ${tone}` }, text);

/** @type {(items: View[], kind?: "ul" | "ol") => View} */
export const list = (items, kind = "ul") =>
  h(
    kind,
    {},
    items.map((item) => h("li", {}, item)),
  );

/** @type {(title: View, ...body: View[]) => View} */
export const folded = (title, ...body) => h("details", {}, h("summary", {}, title), body);

/**
 * A fact without a value is left out.
 * @param {[string, View][]} pairs
 */
export const facts = (...pairs) =>
  h(
    "dl",
    { class: "facts" },
    pairs.map(
      ([name, value]) =>
        (value || value === 0) && h("div", {}, h("dt", {}, name), h("dd", {}, value)),
    ),
  );

/**
 * Each column is its heading and what it shows of an item. One that is false is left out.
 * @type {<Item>(items: Item[], ...columns: ([string, (item: Item, at: number) => View] | false |
 *   null | undefined)[]) => View}
 */
export function table(items, ...columns) {
  const shown = columns.filter((column) => !!column);
  const head = shown.map(([title]) => h("th", { scope: "col" }, title));
  const rows = items.slice(0, MOST_ROWS).map((item, at) =>
    h(
      "tr",
      {},
      shown.map(([title, cell]) => h("td", { "data-title": title }, cell(item, at))),
    ),
  );
  const kind = { class: shown.length > MOST_NARROW_COLUMNS && "many-columns" };
  const whole = h("table", kind, h("thead", {}, h("tr", {}, head)), h("tbody", {}, rows));
  return [
    h("div", { class: "scroll", tabindex: 0 }, whole),
    items.length > MOST_ROWS && soft(`The first ${MOST_ROWS} of ${count(items.length)}.`),
  ];
}

/** @param {View[]} body */
export const bounded = (...body) => h("div", { class: "bounded" }, body);

export const loading = (text = "Loading…") => h("p", { class: "loading", role: "status" }, text);

/** @type {(error: Error, labels?: Map<string, string>) => View} */
export const problem = (error, labels) =>
  h("p", { class: "problem", role: "alert" }, plainError(error, labels));

/**
 * A part of a page that waits, or fails, without the rest.
 * @type {(describe: () => View, labels?: Map<string, string>) => View}
 */
export function whenReady(describe, labels) {
  try {
    return describe();
  } catch (error) {
    if (error === PENDING) return loading();
    if (!(error instanceof Error && "status" in error)) console.error(error);
    const again = h("button", { type: "button", class: "plain", onclick: refresh }, "Try again");
    return h("div", { class: "failed" }, problem(/** @type {Error} */ (error), labels), again);
  }
}

/**
 * For an extra that a page can do without.
 * @type {<Value>(find: () => Value) => Value | undefined}
 */
export function ifReady(find) {
  try {
    return find();
  } catch (error) {
    if (error !== PENDING && !(error instanceof Error && "status" in error)) throw error;
  }
}
