// What needs attention, and what is live.
import { allModels, liveModels, noticeSettings, read } from "../core/data.js";
import { h } from "../core/dom.js";
import { can } from "../core/session.js";
import { liveAlarms } from "../parts/alarms.js";
import { alarm, card, heading, link, list, soft, whenReady } from "../parts/layout.js";
import { modelName } from "../parts/models.js";
import { modelTable } from "./models.js";

const MOST_COUNTED = 100;

function alarms() {
  const lines = liveAlarms().map(({ model, text }) =>
    alarm(link(modelName(model), `models/${model.id}/monitoring`), `: ${text}`),
  );
  return lines.length ? lines : soft("None, on the latest 30 days of decisions and all outcomes.");
}

function referrals() {
  /** @type {Api["RecordPage"]} */
  const { decisions, next } = read("decisions", {
    final_decision: "referred",
    limit: MOST_COUNTED,
  });
  const { length } = decisions;
  const who = length === 1 ? "1 referral waits" : `${next ? "Over " : ""}${length} referrals wait`;
  return length > 0 && link(`${who} for a review`, "referrals");
}

function nextSteps() {
  const [hasModel, isLive] = [allModels().length > 0, liveModels().length > 0];
  return [
    can("review", "audit") && referrals(),
    can("train") && link(hasModel ? "Train another model" : "Train the first model", "train"),
    can("release") && hasModel && !isLive && link("Release a model", "releases"),
    can("release") && !noticeSettings() && link("Enter the details that notices need", "settings"),
    can("decide") && isLive && link("Decide an application", "decide"),
    hasModel && link("Look at the models", "models"),
  ].filter(Boolean);
}

export function homePage() {
  const [live, steps] = [liveModels(), nextSteps()];
  return [
    heading("Overview"),
    can("audit") && live.length > 0 && card("Alarms", whenReady(alarms)),
    steps.length > 0 && card("What to do", list(steps)),
    card("Live models", live.length ? modelTable(live) : soft("No model has been released yet.")),
    soft("For programs: ", h("a", { href: "docs" }, "the API's reference"), "."),
  ];
}
