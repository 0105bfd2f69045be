// The resources that several pages read.
import { call, get } from "./api.js";
import { FOR_GOOD, need } from "./resources.js";

/** @type {(path: string, query?: Fields) => any} */
export const read = (path, query) => need([path, query], () => get(path, query));

/** @type {(path: string, query?: Fields) => any} */
export const readOnce = (path, query) => need([path, query], () => get(path, query), FOR_GOOD);

/**
 * A call that stores nothing, such as an evaluation.
 * @type {(path: string, form: Fields) => any}
 */
export const study = (path, form) =>
  need([path, form], () => call("POST", path, { form, safe: true }), FOR_GOOD);

/** @type {(name: string) => Model} */
export const modelNamed = (name) => read(`models/${encodeURIComponent(name)}`);

/** @type {(id: string) => ModelReport} */
export const reportOf = (id) => readOnce(`models/${id}/report`);

/** @type {(id: string) => Api["Check"][]} */
export const checksOf = (id) => readOnce(`models/${id}/checks`);

/** @type {(id: string) => { knock_outs?: Rule[], wording?: Record<string, Wording> }} */
export const storedPolicyOf = (id) => readOnce(`models/${id}/export`).policy;

/** @type {() => Api["ListedModel"][]} */
export const allModels = () =>
  need("all models", async () => {
    const models = [];
    let after;
    do {
      /** @type {Api["ModelPage"]} */
      const page = await get("models", { limit: 1000, after });
      models.push(...page.models);
      after = page.next;
    } while (after);
    return models;
  });

/** @param {string} id */
export const listedModel = (id) => allModels().find((model) => model.id === id);

export const liveModels = () => allModels().filter((model) => model.aliases.length);

/** @type {() => Api["Dataset"][]} */
export const datasets = () => read("datasets");

/** @type {() => Api["NoticeSettings"] | null} */
export const noticeSettings = () => read("notice-settings");

/**
 * A column may be named `constructor`.
 * @type {<Value>(table: Record<string, Value> | undefined, name: string) => Value | undefined}
 */
export const entry = (table, name) =>
  table && Object.hasOwn(table, name) ? table[name] : undefined;
