// Wording and rules, beside the checks and a letter that follow each change.
import { addressWith, parameter } from "../../core/address.js";
import { call } from "../../core/api.js";
import { noticeSettings } from "../../core/data.js";
import { h } from "../../core/dom.js";
import { need } from "../../core/resources.js";
import { can } from "../../core/session.js";
import { checkList } from "../../parts/checks.js";
import {
  bounded,
  card,
  link,
  sideBySide,
  soft,
  stack,
  table,
  whenReady,
} from "../../parts/layout.js";
import { inputsByImportance } from "../../parts/models.js";
import { sheet } from "../../parts/sheet.js";
import { asDrafted, draftQuery } from "./draft.js";
import { knockOutsCard } from "./knock_outs.js";
import { wordingCard } from "./wording.js";

const MENDED_BY_WORDING = ["no_wording", "blank_without_meaning", "inferred_special_value"];
const MOST_IN_A_LETTER = 12;

/** @type {(model: Model, check: Api["Check"]) => View} */
function wayToMend({ id }, { code, feature }) {
  if (!can("train")) return " ";
  if (MENDED_BY_WORDING.includes(code))
    return h("a", { href: addressWith({ feature }) }, "Word it");
  return code === "default_cutoff" && link("Choose it", `models/${id}/cut-off`, draftQuery());
}

/** @param {Api["Reason"][]} reasons */
function letter(reasons) {
  if (!reasons.length) return soft("The model gives no reason on this column.");
  const withThresholds = noticeSettings()?.show_thresholds;
  const sentences = distinct(reasons)
    .slice(0, MOST_IN_A_LETTER)
    .map((reason) => ({
      text: withThresholds ? reason.notice_text_with_threshold : reason.notice_text,
      code: reason.code,
    }));
  const sent = { json: { reasons: sentences }, safe: true };
  return [
    soft("With every reason on the chosen column. A real one has at most one for each column."),
    sheet(
      "A sample letter",
      need(["sample", sent], () => call("POST", "notice-samples", sent)),
    ),
  ];
}

/**
 * Without their thresholds, several read alike.
 * @param {Api["Reason"][]} reasons
 */
const distinct = (reasons) => [
  ...new Map(reasons.map((each) => [`${each.feature} ${each.notice_text}`, each])).values(),
];

/** @param {Api["Reason"][]} reasons */
const everyReason = (reasons) =>
  bounded(
    table(
      distinct(reasons),
      ["Column", ({ feature }) => h("a", { href: addressWith({ feature }) }, feature)],
      ["On a notice", ({ notice_text }) => notice_text],
      ["Code", ({ code }) => code],
    ),
  );

/** @param {Model} saved */
export function reasonsTab(saved) {
  const { model, report, checks } = asDrafted(saved);
  const inputs = inputsByImportance(model);
  const input = inputs.find(({ name }) => name === parameter("feature")) ?? inputs[0];
  const reasons = report.reasons.filter(({ feature }) => feature === input?.name);
  return sideBySide(
    stack(
      can("train") &&
        input &&
        whenReady(() => wordingCard(saved, { inputs, input, reasons: report.reasons })),
      whenReady(() => knockOutsCard(saved, model)),
      card("Every reason that it can give", everyReason(report.reasons)),
    ),
    stack(
      card("Checks", bounded(checkList(checks, (check) => wayToMend(saved, check)))),
      card(
        "A sample letter",
        whenReady(() => letter(reasons)),
      ),
    ),
  );
}
