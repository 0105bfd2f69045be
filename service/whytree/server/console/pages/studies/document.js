// The page for a committee or a validator.
import { pageState, parameter } from "../../core/address.js";
import { read } from "../../core/data.js";
import { ANALYSTS, can } from "../../core/session.js";
import { fields, linesField } from "../../forms/fields.js";
import { Form } from "../../forms/form.js";
import { card, whenReady } from "../../parts/layout.js";
import { printableSheet } from "../../parts/sheet.js";
import { datasetChoice } from "../model/dataset_choice.js";
import { breakdownFields, breakdownOf } from "./evaluate.js";
import { outcomeFields } from "./study.js";

/** @param {Model} model */
export function documentTab(model) {
  const form = pageState(() => Form.inAddress());
  const dataset = can(...ANALYSTS) && parameter("dataset");
  const options = {
    purpose: form.text("purpose"),
    ...(dataset && { dataset, ...breakdownOf(form) }),
  };
  const page = () =>
    printableSheet(
      "The model's document",
      read(`models/${model.id}/document`, options),
      `${model.id}.html`,
    );
  return [
    card(
      null,
      fields(linesField(form, "purpose", "Its purpose, in your words", { wide: true })),
      can(...ANALYSTS) && datasetChoice("its own rows"),
      dataset && [breakdownFields(form, model), outcomeFields(form, model)],
    ),
    card(null, whenReady(page, form.labels)),
  ];
}
