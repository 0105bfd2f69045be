// Numbers, times and values as the console writes them.

/** @typedef {number | null | undefined} Figure */

const NONE = "–";
const SIGNIFICANT = new Intl.NumberFormat("en", {
  maximumSignificantDigits: 4,
  maximumFractionDigits: 0,
  roundingPriority: "morePrecision",
});

/** @param {Figure} share */
export const percent = (share) => (share == null ? NONE : `${(100 * share).toFixed(1)}%`);

/**
 * As it was set, for a limit that decides.
 * @param {number} share
 */
export const inPercent = (share) => String(Number((100 * share).toPrecision(10)));

/** @param {Figure} number */
export const count = (number) => (number == null ? NONE : Math.round(number).toLocaleString("en"));

/** @type {(number: number, thing: string) => string} */
export const counted = (number, thing) => `${count(number)} ${thing}${number === 1 ? "" : "s"}`;

/**
 * For a figure between about 0 and 1, such as an AUC.
 * @param {Figure} number
 */
export const decimals = (number) => (number == null ? NONE : number.toFixed(3));

/**
 * For a figure of any size.
 * @param {Figure} number
 */
export const significant = (number) => (number == null ? NONE : SIGNIFICANT.format(number));

/** @type {(limits: unknown[] | null | undefined, write?: (figure: Figure) => string) => string} */
export const interval = (limits, write = percent) =>
  limits ? limits.map((each) => write(Number(each))).join("\u00a0to\u00a0") : NONE;

/** @type {(least: number, most?: number | null) => string} */
export const range = (least, most) => `${significant(least)} to ${significant(most)}`;

/** @param {string} iso */
export const time = (iso) => `${iso.slice(0, 10)} ${iso.slice(11, 16)}\u00a0UTC`;

/** @param {unknown} value */
export const valueText = (value) => (value == null ? "blank" : String(value));

/** @param {string | number | null | undefined} outcome */
export const outcomeText = (outcome) =>
  typeof outcome === "string" ? outcome : significant(outcome);

/** @type {Record<string, string>} */
export const METRICS = {
  auc: "AUC",
  ks: "KS",
  log_loss: "Log loss",
  brier: "Brier score",
  accuracy: "Accuracy",
  precision: "Precision",
  recall: "Recall",
  mse: "MSE",
  r2: "R²",
};

/** @type {(name: string, value: Figure) => string} */
export const metricText = (name, value) => (name === "mse" ? significant : decimals)(value);
