import { get } from "../api.js";
import { action, badge, card, count, h, link, modelLink, soft, table, time } from "../dom.js";
import { applicantTab } from "./applicant.js";
import { monitoringTab } from "./monitoring.js";
import { overviewTab } from "./overview.js";
import { performanceTab } from "./performance.js";

const TABS = {
  tree: ["Tree", overviewTab],
  performance: ["Performance", performanceTab],
  applicant: ["Try an applicant", applicantTab],
  monitoring: ["Monitoring", monitoringTab],
};

async function modelList(after) {
  const page = await get("models", after && { after });
  if (!page.models.length) return soft("There is no model yet. ", link("train", "Train one"), ".");
  const rows = page.models.map((model) => [
    modelLink(model.id), model.target, model.task, count(model.rows), count(model.leaves), time(model.created_at),
    [model.aliases.map((name) => [badge(name), " "]), model.retired_at && "retired ", model.revises && ["revises ", modelLink(model.revises)]],
  ]);
  const more = page.next && action("Older", async () => more.replaceWith(await modelList(page.next)));
  return h("div", {}, table(["Model", "Target", "Task", "Rows", "Leaves", "Made", ""], rows), more);
}

export async function modelsPage() {
  return [h("h1", {}, "Models"), card(null, await modelList())];
}

export async function modelPage(id, tab) {
  const [model, report] = await Promise.all([get(`models/${id}`), get(`models/${id}/report`)]);
  const current = Object.hasOwn(TABS, tab) ? tab : "tree";
  const tabs = Object.entries(TABS).map(([name, [title]]) =>
    h("a", { href: `#/models/${model.id}/${name}`, "aria-current": name === current && "page" }, title));
  return [
    h("h1", {}, model.target, " ", h("small", {}, h("code", {}, model.id))),
    h("nav", { class: "tabs", "aria-label": "Model" }, tabs),
    await TABS[current][1](model, report),
  ];
}
