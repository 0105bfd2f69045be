// The alarms of the live models, for whoever may monitor them.

import { get } from "../core/api.js";
import { liveModels, read } from "../core/data.js";
import { need } from "../core/resources.js";
import { daysAfter, period } from "./periods.js";

const FRESH_FOR = 120_000; // milliseconds, as each look costs the service a job

/** @type {(model: string, days: { since?: string, through?: string }) => Api["Monitoring"]} */
export const monitoringOf = (model, days) =>
  need(
    ["monitoring", model, days],
    () => get(`models/${model}/monitoring`, period(days)),
    FRESH_FOR,
  );

/**
 * The day of the last decision before `until`, if there is one.
 * @type {(model: string, until?: string) => string | undefined}
 */
export const lastDay = (model, until) =>
  read("decisions", { model, until, limit: 1 }).decisions[0]?.at.slice(0, 10);

/**
 * Over all time, a recent shift would be lost among the months before it.
 * @param {string} model
 */
export function latestDays(model) {
  const through = lastDay(model);
  return through ? { since: daysAfter(through, -29), through } : null;
}

/**
 * Drift is judged on the latest 30 days, and outcomes, which come late, on all time.
 * @type {(model: string) => string[]}
 */
function alarmsOf(model) {
  const days = latestDays(model);
  if (!days) return [];
  const [recent, ever] = [monitoringOf(model, days), monitoringOf(model, {})];
  return recent.total === ever.total ? ever.alarms : [...recent.alarms, ...ever.outcome_alarms];
}

export const liveAlarms = () =>
  liveModels().flatMap((model) => alarmsOf(model.id).map((text) => ({ model, text })));
