// Each move of an alias is confirmed beside what it changes, and names the move that was seen.
import { replaceQuery } from "../../core/address.js";
import { call, Refusal } from "../../core/api.js";
import { checksOf, listedModel, modelNamed, reportOf } from "../../core/data.js";
import { h } from "../../core/dom.js";
import { checkField, textField } from "../../forms/fields.js";
import { checkList } from "../../parts/checks.js";
import { confirm } from "../../parts/dialogs.js";
import { folded, link, soft, table, warning } from "../../parts/layout.js";
import { cutoffText, methodText, modelLink, targetText } from "../../parts/models.js";
import { decimals, percent } from "../../text/numbers.js";
import { ownFigures } from "../model/figures.js";

/** @param {string} id */
function profileOf(id) {
  const [listed, model] = [listedModel(id), modelNamed(id)];
  const figures = ownFigures(model, reportOf(id));
  return {
    Model: modelLink(id),
    Method: listed && methodText(listed),
    Target: targetText(model),
    "Held-out AUC": decimals(listed?.auc),
    "Cut-off": listed && cutoffText(listed),
    "Approved, of its own rows": percent(figures.approval_rate),
    "Adverse among them": percent(figures.adverse_rate_approved),
  };
}

/** @type {(one: string, other: string) => string} */
function inputsBeyond(one, other) {
  const [own, others] = [one, other].map((id) => modelNamed(id).inputs.map(({ name }) => name));
  return own.filter((name) => !others.includes(name)).join(", ");
}

/** @type {(live: string | null | undefined, next: string) => View} */
function changes(live, next) {
  const before = live ? Object.values(profileOf(live)) : [];
  const checks = checksOf(next).filter(({ severity }) => severity !== "info");
  const [errors, others] = [true, false].map((is) =>
    checks.filter((each) => (each.severity === "error") === is),
  );
  return [
    table(
      Object.entries(profileOf(next)),
      ["", ([name]) => name],
      !!live && ["Live now", (_, at) => before[at]],
      ["After", ([, value]) => value],
    ),
    live && [
      inputsBeyond(next, live) && warning(`Programs must also send: ${inputsBeyond(next, live)}.`),
      inputsBeyond(live, next) && soft(`No longer read: ${inputsBeyond(live, next)}.`),
      h(
        "p",
        {},
        link("Who would get another decision?", `models/${live}/compare`, { other: next }),
      ),
    ],
    errors.length > 0 && checkList(errors),
    others.length > 0 && folded(`Warnings from its checks: ${others.length}`, checkList(others)),
  ];
}

/**
 * @type {(release: { alias: string, model: string, why?: string }, last?: Api["Release"]) => void}
 */
export function askToRelease({ alias, model, why }, last) {
  let doesNotFit = false;
  /** @param {Form} form */
  async function work(form) {
    const json = { model, why, from_number: last?.number ?? 0, force: !!form.get("force") };
    await call("PUT", `aliases/${alias}`, { json }).catch((error) => {
      if (error.code !== "release_does_not_fit") throw error;
      doesNotFit = true;
      throw new Refusal({ detail: error.message.replace(/ Send `force`.*/, "") });
    });
    replaceQuery({ model: null, why: null });
    return `The model is live as ${alias}.`;
  }
  const force = "Release it anyway: the programs that use the alias are ready";
  confirm({
    title: `Release to ${alias}?`,
    body: (form) => [
      soft(
        last?.model
          ? "From this moment, new applicants get the new model."
          : "This makes a new alias.",
      ),
      changes(last?.model, model),
      doesNotFit && checkField(form, "force", force, { required: true }),
    ],
    action: "Release",
    work,
  });
}

/** @param {Api["Release"]} last */
export const askToRollBack = ({ alias, number, model, previous }) =>
  confirm({
    title: `Roll ${alias} back?`,
    body: (form) => [previous && changes(model, previous), textField(form, "why", "Why")],
    action: "Roll back",
    async work(form) {
      const json = { why: form.text("why"), from_number: number };
      await call("POST", `aliases/${alias}/rollback`, { json });
      return `The alias ${alias} is rolled back.`;
    },
  });

/** @param {Api["Release"]} last */
export const askToRemove = ({ alias, number }) =>
  confirm({
    title: `Remove ${alias}?`,
    body: () =>
      warning("Programs that use it will get errors in place of decisions. Its history stays."),
    action: "Remove",
    async work() {
      await call("DELETE", `aliases/${alias}`, { query: { from_number: number } });
      return `The alias ${alias} is removed.`;
    },
  });
