// A model's recorded decisions: month by month, and in one period.
import { addressWith, pageState, pushQuery } from "../../core/address.js";
import { h } from "../../core/dom.js";
import { fields } from "../../forms/fields.js";
import { Form } from "../../forms/form.js";
import { lastDay, latestDays, monitoringOf } from "../../parts/alarms.js";
import {
  alarm,
  badge,
  card,
  ifReady,
  loading,
  sideBySide,
  soft,
  table,
  whenReady,
} from "../../parts/layout.js";
import { daysAfter, periodFields } from "../../parts/periods.js";
import { count, percent } from "../../text/numbers.js";
import { findings } from "./findings.js";
import { outcomesCard } from "./outcomes.js";

/**
 * @typedef {{ name: string, days: { since: string, through: string }, found: Api["Monitoring"] }}
 *   Month
 */

const MOST_MONTHS = 12;

/**
 * The latest that have decisions. They load one after another, to spare the service.
 * @type {(model: string) => { months: Month[], isComplete: boolean }}
 */
function monthsOf(model) {
  /** @type {Month[]} */
  const months = [];
  const isComplete = ifReady(() => {
    for (let day = lastDay(model); day && months.length < MOST_MONTHS;) {
      const name = day.slice(0, 7);
      const since = `${name}-01`;
      const days = { since, through: daysAfter(`${daysAfter(since, 31).slice(0, 7)}-01`, -1) };
      months.push({ name, days, found: monitoringOf(model, days) });
      day = lastDay(model, since);
    }
    return true;
  });
  return { months, isComplete: !!isComplete };
}

/** @param {Month} month */
const monthLink = ({ name, days }) => h("a", { href: addressWith(days) }, name);

/** @param {Month} month */
function verdict({ found }) {
  if (found.alarms.length) return badge("alarm", "declined");
  return badge(found.leaf_stability.status === "too_few" ? "too few" : "stable");
}

/** @param {Model} model */
function monthsCard({ id, task }) {
  const { months, isComplete } = monthsOf(id);
  const byMonth = table(
    months,
    ["Month", monthLink],
    ["Decisions", ({ found }) => count(found.total)],
    task === "decision" && [
      "Approved",
      ({ found }) => percent((found.decisions.approved ?? 0) / found.total),
    ],
    ["", verdict],
  );
  return card("Month by month", months.length > 0 && byMonth, !isComplete && loading());
}

/** @param {Model} model */
function alarmsCard({ id }) {
  const { months, isComplete } = monthsOf(id);
  const days = latestDays(id);
  const recent = days ? monitoringOf(id, days).alarms : [];
  const ofOutcomes = monitoringOf(id, {}).outcome_alarms;
  const told = new Set([...recent, ...ofOutcomes]);
  const lines = [
    ...recent
      .filter((text) => !ofOutcomes.includes(text))
      .map((text) => alarm(h("b", {}, "Latest 30 days"), `: ${text}`)),
    ...ofOutcomes.map((text) => alarm(h("b", {}, "All outcomes"), `: ${text}`)),
    ...months.flatMap((month) =>
      month.found.alarms
        .filter((text) => !told.has(text))
        .map((text) => alarm(monthLink(month), `: ${text}`)),
    ),
  ];
  const none = isComplete ? soft("None, in any month or in the outcomes.") : loading();
  return card("Alarms", lines.length ? lines : none);
}

/** @param {Model} model */
export function monitoringTab(model) {
  const latest = latestDays(model.id);
  if (!latest) return card(null, soft("The model has no recorded decision yet."));
  const form = pageState(() => Form.inAddress({}, pushQuery));
  const chosen = form.texts(["since", "through"]);
  const isChosen = chosen.since || chosen.through;
  const days = isChosen ? chosen : latest;
  const span = `${days.since ?? "The start"} to ${days.through ?? "now"}`;
  const title = isChosen ? span : `The latest 30 days: ${span}`;
  return [
    whenReady(() => alarmsCard(model)),
    sideBySide(monthsCard(model), model.task === "decision" && outcomesCard(model)),
    card(
      title,
      fields(periodFields(form)),
      h("a", { href: addressWith({ since: null, through: latest.through }) }, "All time"),
    ),
    whenReady(() => findings(model, monitoringOf(model.id, days)), form.labels),
  ];
}
