// The address after # names the page and holds what matters of its state.
import { redraw } from "./dom.js";

/** @typedef {Record<string, string | number | null | undefined>} Query */

/** @type {Map<string, unknown>} */
const states = new Map();

export const path = () => location.hash.replace(/^#\/?/, "").split("?")[0];
export const query = () => new URLSearchParams(location.hash.split("?").slice(1).join("?"));

/** @param {string} name */
export const parameter = (name) => query().get(name) ?? "";

/** @type {(to: string, parameters?: Query) => string} */
export function address(to, parameters = {}) {
  const given = Object.entries(parameters).filter(([, value]) => value != null && value !== "");
  const text = new URLSearchParams(given.map(([name, value]) => [name, String(value)]));
  return `#/${to}${given.length ? `?${text}` : ""}`;
}

/** @param {Query} changes */
export const addressWith = (changes) =>
  address(path(), { ...Object.fromEntries(query()), ...changes });

/** @type {(to: string, parameters?: Query) => void} */
export function go(to, parameters) {
  location.hash = address(to, parameters);
}

/**
 * A step that Back undoes.
 * @param {Query} changes
 */
export function pushQuery(changes) {
  history.pushState(null, "", addressWith(changes));
  redraw();
}

/** @param {Query} changes */
export function replaceQuery(changes) {
  history.replaceState(null, "", addressWith(changes));
  redraw();
}

/**
 * What cannot or must not be in the address: files, applicants, and work under way.
 * It lasts until the tab is reloaded, so a visit to another page loses nothing.
 * @type {<State>(create: () => State, part?: string) => State}
 */
export function pageState(create, part = "") {
  const key = `${path()} ${part}`;
  if (!states.has(key)) states.set(key, create());
  return /** @type {any} */ (states.get(key));
}
