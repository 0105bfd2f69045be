// The service words its messages for programs. These functions say them for a person.
import { entry } from "../core/data.js";

const NAMES_A_ROUTE = /\b(GET|POST|PUT|PATCH|DELETE) \/| at \/decisions\//;
/** @type {Record<string, string>} */
const PHRASES = {
  columns: "the column's settings",
  exclude: "the columns that are left out",
  allow: "the columns that are ticked",
  knock_outs: "the rules",
  adverse: "the adverse labels",
  ignore_labels: "the labels that are left out",
  as_decided: "The cut-off page",
  cutoff: "the cut-off",
};
/** @type {Record<string, string>} */
const WAYS_OUT = {
  creditor_details_needed: "The role release can enter them under Settings.",
  bureau_needed: "Give the bureau's details here.",
  incomplete_disclosure: "Complete the bureau's details, or choose that none was consulted.",
};
/** @type {Record<string, string>} */
const IN_OTHER_WORDS = {
  alias_moved: "Someone has moved this alias meanwhile, so nothing was changed. Look again.",
  model_retired: "This model is retired, and makes no new decision.",
};

/**
 * `labels` are those of the form's fields, by their names in the API.
 * @type {(text: string, labels?: Map<string, string>) => string}
 */
export function plain(text, labels = new Map()) {
  /** @param {string} name */
  const named = (name) => {
    const label = labels.get(name);
    return label ? `“${label}”` : (entry(PHRASES, name) ?? `“${name.replace(/[_.]/g, " ")}”`);
  };
  return text
    .split(/(?<=\.) (?=[A-Z`])/)
    .filter((sentence) => !NAMES_A_ROUTE.test(sentence))
    .join(" ")
    .replace(/String should match pattern '.*'/, "It holds a character that is not allowed")
    .replace(/\b(Input|String|List|Tuple) should/g, "It should")
    .replace(/\bField required/g, "It is needed")
    .replace(/\b([Ss])end(?= `)/g, "$1et")
    .replace(/`([\w.]+)=([^`]+)`/g, (_, name, value) => `${named(name)} as ${value}`)
    .replace(/`([a-z][\w.]*)`/g, (_, name) => named(name))
    .replace(/`([^`]+)`/g, "$1")
    .replace(/(^|\. )the /g, "$1The ");
}

/** @type {(error: Error & { code?: string }, labels?: Map<string, string>) => string} */
export const plainError = ({ message, code = "" }, labels) =>
  entry(IN_OTHER_WORDS, code) ?? `${plain(message, labels)} ${entry(WAYS_OUT, code) ?? ""}`.trim();
