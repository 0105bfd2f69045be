// The state of a form: its values, whether it is at work, and what was refused.
import { parameter, replaceQuery } from "../core/address.js";
import { Refusal } from "../core/api.js";
import { redraw } from "../core/dom.js";
import { plainError } from "../text/plain_words.js";

/**
 * @typedef {{ get(name: string): string | undefined, set(name: string, value: string): unknown }}
 *   Store
 */

let forms = 0;

export class Form {
  /** @type {Map<string, string>} Of the fields that have been drawn, by name. */
  labels = new Map();
  /** @type {Map<string, string>} */
  faults = new Map();
  /** @type {Map<string, File>} */
  files = new Map();
  /** What was refused, where no field is at fault. */
  failure = "";
  isBusy = false;
  onChange = () => {};
  number = ++forms;

  /** @param {Store} store */
  constructor(store = new Map()) {
    this.store = store;
  }

  /** @param {Record<string, string | null | undefined>} values */
  static holding(values) {
    return new Form(new Map(Object.entries(values).map(([name, value]) => [name, value ?? ""])));
  }

  /**
   * Its values are the address's parameters.
   * @param {import("../core/address.js").Query} resets Go with each change.
   */
  static inAddress(resets = {}, change = replaceQuery) {
    return new Form({ get: parameter, set: (name, value) => change({ ...resets, [name]: value }) });
  }

  /** @param {string} name */
  get(name) {
    return this.store.get(name) ?? "";
  }

  /** @type {(name: string, value: string) => void} */
  set(name, value) {
    this.store.set(name, value);
    this.#changed(name);
  }

  /** @type {(name: string, file: File) => void} */
  setFile(name, file) {
    this.files.set(name, file);
    this.#changed(name);
  }

  /** @param {string} name */
  #changed(name) {
    this.faults.delete(name);
    this.failure = "";
    this.onChange();
  }

  /** @param {string} name */
  text(name) {
    return this.get(name).trim() || undefined;
  }

  /** @param {string} name */
  amount(name) {
    return this.text(name) === undefined ? undefined : Number(this.get(name));
  }

  /**
   * From a field in percent.
   * @param {string} name
   */
  share(name) {
    const amount = this.amount(name);
    return amount && Number((amount / 100).toPrecision(12));
  }

  /** @param {string} name */
  lines(name) {
    const lines = this.get(name).split("\n");
    return lines.map((line) => line.trim()).filter(Boolean);
  }

  /** @param {string} detail What is asked of someone who has chosen none. */
  neededFile(detail) {
    const file = this.files.get("file");
    if (!file) throw new Refusal({ detail, field: "file" });
    return file;
  }

  /** @param {string[]} names */
  texts(names) {
    return Object.fromEntries(names.map((name) => [name, this.text(name)]));
  }

  /**
   * It does nothing while earlier work is under way.
   * @param {() => unknown} work
   */
  async run(work) {
    if (this.isBusy) return;
    Object.assign(this, { isBusy: true, failure: "", faults: new Map() });
    redraw();
    try {
      await work();
    } catch (error) {
      this.refuse(/** @type {Error} */ (error));
    }
    this.isBusy = false;
    redraw();
  }

  /** @param {Error & { field?: string | null, code?: string }} error */
  refuse({ name, message, field, code }) {
    const mentioned = [...message.matchAll(/`([\w.]+)[`=]/g)].map((match) => match[1]);
    const atFault = [field, ...mentioned].find((each) => each && this.labels.has(each));
    const rest = message.replace(`\`${atFault}\`: `, "");
    const words = plainError({ name, message: rest, code }, this.labels);
    if (atFault) this.faults.set(atFault, words);
    else this.failure = words;
  }
}
