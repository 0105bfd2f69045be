import { answerCard, noticeCard } from "../answer.js";
import { call, download, get } from "../api.js";
import { action, badge, card, facts, fill, form, h, input, labelled, link, list, modelLink, percent, refresh, select, shown, soft, table, time } from "../dom.js";
import { treeCard } from "../tree.js";

const KINDS = [["", "all"], ["referred", "waiting for review"], "declined", "approved"];

export const periodFields = () => [input("From (UTC)", "since", { type: "date" }), input("Through (UTC)", "through", { type: "date" })];

export function periodQuery({ since, through }) {
  const until = through && new Date(Date.parse(through) + 86_400_000).toISOString();
  return { ...(since && { since }), ...(until && { until }) };
}

async function results(query) {
  const page = await get("decisions", { ...query, limit: 50 });
  if (!page.decisions.length) return soft("No decision matches.");
  const rows = page.decisions.map((record) => [
    link(`decisions/${record.id}`, time(record.at)), record.reference ?? "",
    [badge(record.decision ?? String(record.prediction)), record.reviews.length > 0 && [" then ", badge(record.final_decision)]],
    percent(record.risk), record.principal_reasons.map(({ text }) => text).join("; "), modelLink(record.model),
  ]);
  const more = page.next && action("Older", async () => more.replaceWith(await results({ ...query, after: page.next })));
  return h("div", {}, table(["Time", "Reference", "Decision", "Risk", "Reasons", "Model"], rows), more);
}

export async function decisionsPage() {
  const place = h("div", {}, await results({}));
  const fields = [input("Reference", "reference"), labelled("Final decision", select(KINDS, { name: "kind" })), periodFields()];
  const search = form(fields, ["Find", "Export CSV"], async ({ reference, kind, ...period }, pressed) => {
    const decision = kind && { final_decision: kind };
    const query = { ...(reference && { reference }), ...decision, ...periodQuery(period) };
    if (pressed === "Find") fill(place, await results(query));
    else await download(`decisions/export?${new URLSearchParams(query)}`, "decisions.csv");
  });
  return [h("h1", {}, "Decisions"), card(null, search), card(null, place)];
}

function reviewCard(record) {
  const fields = [
    labelled("Decision", select([["", "choose…"], "approved", "declined"], { name: "decision", required: true })),
    input("Reviewer", "reviewer"),
    labelled("Reasons for the notice, one on each line", h("textarea", { name: "reasons", rows: 2 }), true),
    labelled("Note for the file", h("input", { name: "note" }), true),
  ];
  const past = record.reviews.map((review) =>
    [badge(review.decision), ` by ${review.reviewer ?? review.by}, ${time(review.at)}. `, review.reasons.map(({ text }) => text).join("; "), review.note && h("small", {}, ` ${review.note}`)]);
  return card("Review", past.length > 0 && list(past, "ol"), form(fields, "Record the review", async ({ reasons = "", ...rest }) => {
    await call("POST", `decisions/${record.id}/reviews`, { ...rest, after_review: record.reviews.length, reasons: reasons.split("\n").filter((line) => line.trim()) });
    refresh();
  }));
}

export async function decisionPage(id) {
  const record = await get(`decisions/${id}`);
  const tree = await treeCard(...(await Promise.all([get(`models/${record.model}`), get(`models/${record.model}/report`)])));
  tree.light(record);
  const replayed = h("span", { role: "status" });
  const replay = action("Replay", async () => {
    const { matches, differences } = await get(`decisions/${id}/replay`);
    fill(replayed, matches ? "The stored model gives the same answer." : `The replay differs in: ${differences.join(", ")}.`);
  });
  return [
    h("h1", {}, `Decision ${record.reference ?? record.id}`),
    card(null, facts([
      record.final_decision && ["Now", badge(record.final_decision)], ["Time", time(record.at)], ["Caller", record.caller], ["Model", modelLink(record.model)],
      record.release && [`Released to ${record.alias}`, `by ${record.release.by}, ${time(record.release.at)}`],
    ])),
    h("div", { class: "pair" },
      h("div", {}, answerCard(record), record.erasure
        ? card("Inputs", soft(`Erased by ${record.erasure.by}, ${time(record.erasure.at)}: ${record.erasure.why}`))
        : card("Inputs", table(["Feature", "Value"], Object.entries(record.inputs).map(([name, value]) => [name, shown(value)])), h("div", { class: "actions" }, replay, replayed))),
      record.decision && h("div", {}, reviewCard(record), record.final_decision === "declined" && (await noticeCard(id)))),
    tree.element,
  ];
}
