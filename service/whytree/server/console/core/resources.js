// What a page reads from the service. A view asks for it as if it were there already:
// `need` throws PENDING until it is, and the page is drawn again when it arrives.
import { redraw } from "./dom.js";

/**
 * @template Value
 * @typedef {object} Resource
 * @property {Value} [value]
 * @property {Error} [error]
 * @property {Promise<void>} [loading]
 * @property {() => Promise<Value>} fetch
 * @property {number} keepFor Milliseconds for which `refresh` leaves it alone.
 * @property {number} [loadedAt]
 * @property {number} lastDrawing
 */

export const PENDING = Symbol("pending");
export const FOR_GOOD = Infinity;
const MOST_KEPT = 60;
/** @type {Map<string, Resource<any>>} */
const resources = new Map();
/** @type {WeakMap<Blob, number>} */
const fileNumbers = new WeakMap();
let drawing = 0;
let files = 0;

export function startDrawing() {
  drawing++;
}

/**
 * Two choices of a file differ, even if it has the same name.
 * @param {unknown} name
 */
export const keyOf = (name) =>
  JSON.stringify(name, (_, value) => {
    if (!(value instanceof Blob)) return value;
    if (!fileNumbers.has(value)) fileNumbers.set(value, ++files);
    return { file: fileNumbers.get(value) };
  });

/**
 * @type {<Value>(name: unknown, fetch: () => Promise<Value>, keepFor?: number) => Resource<Value>}
 */
export function watch(name, fetch, keepFor = 0) {
  const key = keyOf(name);
  const resource = resources.get(key) ?? load({ fetch, keepFor, lastDrawing: drawing });
  resources.set(key, resource);
  resource.lastDrawing = drawing;
  return resource;
}

/** @type {<Value>(name: unknown, fetch: () => Promise<Value>, keepFor?: number) => Value} */
export function need(name, fetch, keepFor) {
  const { value, error } = watch(name, fetch, keepFor);
  if (error) throw error;
  if (value === undefined) throw PENDING;
  return value;
}

/** @type {<Value>(resource: Resource<Value>) => Resource<Value>} */
function load(resource) {
  /** @param {Partial<Resource<any>>} outcome */
  function settle(outcome) {
    if (resource.loading !== loading) return; // a later load has taken its place
    Object.assign(resource, { error: undefined, loading: undefined }, outcome);
    redraw();
  }
  /** @type {Promise<void>} */
  const loading = resource.fetch().then(
    (value) => settle({ value }),
    (error) => settle({ error }),
  );
  Object.assign(resource, { loading, loadedAt: Date.now() });
  return resource;
}

/** Loads anew what is on the page, and forgets the rest. After a change, or on another page. */
export async function refresh() {
  const loads = [];
  let spare = resources.size - MOST_KEPT;
  for (const [key, resource] of resources) {
    const isGood = Date.now() - (resource.loadedAt ?? 0) < resource.keepFor && !resource.error;
    if (resource.lastDrawing !== drawing) {
      if (!isGood || spare-- > 0) resources.delete(key);
    } else if (!isGood) loads.push(load(resource).loading);
  }
  redraw();
  await Promise.all(loads);
}

/** Also what is costly. */
export function refreshAll() {
  resources.clear();
  redraw();
}
