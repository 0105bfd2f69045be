import { call, get } from "../api.js";
import { action, card, form, h, input, labelled, modelLink, refresh, select, soft, table, time } from "../dom.js";

async function release(name, fields, seen) {
  const path = `aliases/${encodeURIComponent(name)}`;
  try {
    await call("PUT", path, { ...fields, from_number: seen });
  } catch (error) {
    // An alias that was removed is not on this page, but keeps its history.
    const [last] = error.code === "alias_moved" && seen === 0 ? await get(`${path}/history`) : [];
    if (!last || last.model) throw error;
    await release(name, fields, last.number);
  }
}

function aliasCard([name, moves]) {
  const rollBack = async () => {
    if (!confirm(`Send new applicants of ${name} back to model ${moves[0].previous}?`)) return;
    await call("POST", `aliases/${name}/rollback`, { from_number: moves[0].number });
    refresh();
  };
  return card(name,
    table(["Time", "Model", "Before", "By", "Why"], moves.map((move) => [time(move.at), modelLink(move.model), modelLink(move.previous), move.by, move.why ?? ""]), true),
    moves[0].previous && h("div", { class: "actions" }, action("Roll back", rollBack)));
}

export async function releasesPage() {
  const [aliases, { models }] = await Promise.all([get("aliases"), get("models", { limit: 1000 })]);
  const histories = new Map(await Promise.all(aliases.map(async ({ name }) => [name, await get(`aliases/${name}/history`)])));
  const choices = models.filter((model) => !model.retired_at).map(({ id, target, leaves }) => [id, `${id.slice(0, 10)}: ${target}, ${leaves} leaves`]);
  const fields = [
    input("Alias", "name", { required: true, list: "aliases", placeholder: "production" }),
    labelled("Model", select([["", "choose…"], ...choices], { name: "model", required: true })),
    input("Why", "why"),
    labelled("If it does not fit", select([["false", "refuse"], ["true", "force"]], { name: "force" })),
    h("datalist", { id: "aliases" }, aliases.map(({ name }) => h("option", { value: name }))),
  ];
  const move = form(fields, "Release", async ({ name, ...values }) => {
    await release(name, values, histories.get(name)?.[0].number ?? 0);
    refresh();
  });
  return [
    h("h1", {}, "Releases"),
    card("Move an alias", soft("Programs decide through an alias. From the moment it moves, they use the new model."), move),
    [...histories].map(aliasCard),
  ];
}
