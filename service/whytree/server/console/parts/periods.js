// Periods of whole days, in UTC.
import { textField } from "../forms/fields.js";

const DAY = 86_400_000;

/** @type {(day: string, days: number) => string} */
export const daysAfter = (day, days) =>
  new Date(Date.parse(day) + days * DAY).toISOString().slice(0, 10);

/** @param {Form} form */
export const periodFields = (form) => [
  textField(form, "since", "From (UTC)", { type: "date", max: "9998-12-31" }),
  textField(form, "through", "Through (UTC)", { type: "date", max: "9998-12-31" }),
];

/**
 * As the API takes it, where `until` is no longer part of it.
 * @param {{ since?: string, through?: string }} days
 */
export const period = ({ since, through }) => ({
  since: since || undefined,
  until: through && Date.parse(through) ? daysAfter(through, 1) : undefined,
});

/** @param {Form} form */
export const periodOf = (form) => period(form.texts(["since", "through"]));
