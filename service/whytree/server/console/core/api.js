// Calls to the public API. The key lasts as long as the browser tab.

const KEY = "whytree-key";
const PAUSES = [300, 1000, 2500];
const UNREACHABLE = 0;
const PASSING_FAULTS = [UNREACHABLE, 429, 502, 503, 504];

/**
 * @typedef {object} Sent
 * @property {Fields} [query]
 * @property {object} [json]
 * @property {Blob} [file] The whole body.
 * @property {Fields} [form] A list is a repeated field.
 * @property {Record<string, string>} [headers]
 * @property {boolean} [safe] Doing it twice does no harm, so it may be tried again.
 */

export class Refusal extends Error {
  /** @param {Partial<Api["Problem"]>} problem */
  constructor({ detail, status, code, field }) {
    super(detail);
    this.status = status;
    this.code = code;
    this.field = field;
  }
}

/** @param {unknown} error */
export const isPassing = (error) =>
  error instanceof Refusal && PASSING_FAULTS.includes(error.status ?? -1);

export const storedKey = () => sessionStorage.getItem(KEY);

/** @param {string} key */
export const storeKey = (key) => sessionStorage.setItem(KEY, key);

/** A reload drops all that the tab knew of applicants. */
export function forgetKey() {
  sessionStorage.clear();
  location.reload();
}

/** @param {number} milliseconds */
export const pause = (milliseconds) => new Promise((wake) => setTimeout(wake, milliseconds));

export const newIdempotencyKey = () => crypto.getRandomValues(new Uint32Array(4)).join("-");

/** @type {(method: string, path: string, sent?: Sent) => Promise<Response>} */
export async function respond(method, path, sent = {}) {
  for (const wait of method === "GET" || sent.safe ? PAUSES : []) {
    try {
      return await respondOnce(method, path, sent);
    } catch (error) {
      if (!isPassing(error)) throw error;
    }
    await pause(wait);
  }
  return respondOnce(method, path, sent);
}

/** @type {(method: string, path: string, sent: Sent) => Promise<Response>} */
async function respondOnce(method, path, { query, json, file, form, headers }) {
  const key = storedKey();
  const search = query ? `?${filled(new URLSearchParams(), query)}` : "";
  const response = await fetch(path + search, {
    method,
    cache: "no-store",
    body: form ? filled(new FormData(), form) : json ? JSON.stringify(json) : file,
    headers: {
      ...(key && { Authorization: `Bearer ${key}` }),
      ...(json && { "Content-Type": "application/json" }),
      ...headers,
    },
  }).catch(() => {
    throw unreachable(form);
  });
  if (response.ok) return response;
  if (response.status === 401 && key) forgetKey();
  const isProblem = response.headers.get("Content-Type")?.includes("problem+json");
  const detail = `The service answered with the error ${response.status}.`;
  throw new Refusal(isProblem ? await response.json() : { status: response.status, detail });
}

/** @param {Fields} [form] */
function unreachable(form) {
  // A browser refuses to send a file that has changed since it was chosen, and does not say why.
  const also = form?.file instanceof File ? " If the file has changed, choose it again." : "";
  const detail = `The service cannot be reached. Check the connection, and try again.${also}`;
  return new Refusal({ status: UNREACHABLE, detail });
}

/** @type {<Body extends FormData | URLSearchParams>(body: Body, fields: Fields) => Body} */
function filled(body, fields) {
  for (const [name, values] of Object.entries(fields)) {
    for (const value of [values].flat()) {
      if (value != null && value !== "") body.append(name, /** @type {string} */ (value));
    }
  }
  return body;
}

/**
 * The answer's JSON, or else its text.
 * @type {(method: string, path: string, sent?: Sent) => Promise<any>}
 */
export async function call(method, path, sent) {
  const response = await respond(method, path, sent);
  const text = await response.text().catch(() => {
    throw unreachable();
  });
  const isJson = response.headers.get("Content-Type")?.startsWith("application/json");
  return isJson && text ? JSON.parse(text) : text;
}

/** @type {(path: string, query?: Fields) => Promise<any>} */
export const get = (path, query) => call("GET", path, { query });

/**
 * Null where there is no such thing.
 * @param {string} path
 */
export const getIfThere = (path) =>
  get(path).catch((error) => (error.status === 404 ? null : Promise.reject(error)));

/** @type {(content: Blob, name: string) => void} */
export function save(content, name) {
  const anchor = document.createElement("a");
  Object.assign(anchor, { href: URL.createObjectURL(content), download: name }).click();
  URL.revokeObjectURL(anchor.href);
}

/** @type {(name: string, path: string, query?: Fields) => Promise<void>} */
export async function download(name, path, query) {
  save(await (await respond("GET", path, { query })).blob(), name);
}
