// The dataset on which a draft is counted.
import { pageState, replaceQuery } from "../../core/address.js";
import { actions, failureOf, workButton } from "../../forms/actions.js";
import { fields, fileField, selectField } from "../../forms/fields.js";
import { Form } from "../../forms/form.js";
import { datasetChoices } from "../../forms/tables.js";
import { soft } from "../../parts/layout.js";
import { keepDataset } from "../datasets.js";

/** @param {string} none */
export function datasetChoice(none) {
  const form = pageState(() => Form.inAddress(), "dataset");
  const choices = datasetChoices();
  return (
    choices.length > 0 && fields(selectField(form, "dataset", "Count on", [["", none], ...choices]))
  );
}

export function datasetNeeded() {
  const form = pageState(() => new Form(), "new dataset");
  const keep = async () => replaceQuery({ dataset: (await keepDataset(form)).id });
  return [
    soft("An edit is counted on a dataset, which stays in the store until it is deleted."),
    datasetChoice("choose a dataset…"),
    fileField(form, "file", "Past applications"),
    failureOf(form),
    actions(workButton(form, "Keep it as a dataset", keep)),
  ];
}
