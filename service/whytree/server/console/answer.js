// An answer, and its notice.
import { get } from "./api.js";
import { action, badge, card, figure, h, link, list, percent, shown, soft, table, warnings } from "./dom.js";

export function answerCard(answer, ...more) {
  const reasons = answer.principal_reasons ?? [], offers = answer.recourse ?? [];
  const outcome = answer.decision ?? (typeof answer.prediction === "number" ? figure(answer.prediction) : answer.prediction);
  const steps = answer.path.map((step) =>
    [step.question, answer.erasure ? "erased" : shown(step.value), [step.answer === null ? "unknown" : step.answer ? "yes" : "no", step.note && h("small", {}, ` ${step.note}`)]]);
  return card(null,
    h("p", { class: "verdict" }, badge(outcome), answer.risk != null && ` risk ${percent(answer.risk)}`),
    answer.probabilities && soft(Object.entries(answer.probabilities).map(([label, share]) => `${label}: ${percent(share)}`).join(", ")),
    warnings(answer.warnings),
    reasons.length > 0 && [h("h3", {}, "Principal reasons"), list(reasons.map((reason) => [reason.text, reason.code && h("small", {}, ` (${reason.code})`)]), "ol")],
    offers.length > 0 && [
      h("h3", {}, "What would be approved"),
      list(offers.map(({ changes, labels = {} }) => Object.entries(changes).map(([name, value]) => `${Object.hasOwn(labels, name) ? labels[name] : name}: ${value}`).join(", and "))),
    ],
    h("h3", {}, "Path"),
    table(["Question", "Value", "Answer"], steps),
    more);
}

export async function noticeCard(id) {
  const settings = await get("notice-settings");
  const issued = await get(`decisions/${id}/notices`);
  if (!settings && !issued.length) {
    return card("Notice", soft("A notice needs the creditor's details. Enter them under ", link("settings", "Settings"), "."));
  }
  const place = h("div");
  // Fetching a notice issues it, so that waits until someone asks.
  place.append(action(issued.length ? "Show the notice" : "Issue the notice", async () => {
    const page = await get(`decisions/${id}/notice`, { format: "html" });
    const frame = h("iframe", { title: "Notice", sandbox: "allow-same-origin allow-modals", srcdoc: page });
    place.replaceChildren(frame, h("div", { class: "actions" }, action("Print", () => frame.contentWindow.print())));
  }));
  return card("Notice", place);
}
