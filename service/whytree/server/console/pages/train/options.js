// The method, and how it is validated.
import { cutoffFields, goalOf } from "../../forms/cutoff.js";
import {
  fields,
  fileField,
  numberField,
  percentField,
  selectField,
  textField,
  wholeField,
} from "../../forms/fields.js";
import { folded } from "../../parts/layout.js";

const COMMON = ["name", "method", "min_leaf_rows", "thresholds", "weight", "folds"];
const OF_A_TREE = ["max_leaves", "max_depth", "ccp_alpha", "criterion"];
const OF_A_SCORECARD = [
  "max_questions",
  "max_features",
  "base_score",
  "base_odds",
  "points_to_double",
];
/** @type {Record<string, [string, string]>} */
const METHODS = {
  "": ["small tree", "The best small tree. Its reasons carry the strongest guarantees."],
  scorecard: ["scorecard", "Points that add up. It usually ranks risk better."],
  cart: ["textbook tree (CART)", "Greedy, with nothing that was not asked for."],
};

/** @param {Form} form */
const isScorecard = (form) => form.get("method") === "scorecard";

/** @param {Form} form */
export const splitColumn = (form) => (form.get("test") === "holdout" ? form.get("split_by") : "");

/** @param {Form} form */
const holdoutOf = (form) => ({
  holdout: form.share("holdout"),
  ...(splitColumn(form) && form.texts(["split_by", "date_format"])),
});

/** @type {(form: Form, task?: string | null) => Fields} */
export const optionsOf = (form, task) => ({
  ...form.texts([...COMMON, ...(isScorecard(form) ? OF_A_SCORECARD : OF_A_TREE)]),
  ...(task === "decision" && goalOf(form, isScorecard(form))),
  refer_from: task === "decision" ? form.share("refer_from") : undefined,
  ...(form.get("test") === "holdout" && holdoutOf(form)),
  test_file: form.get("test") === "file" ? form.files.get("test_file") : undefined,
});

/** @param {Form} form */
const treeFields = (form) => [
  wholeField(form, "max_leaves", "Most leaves", {
    min: 2,
    placeholder: form.get("method") ? "" : 32,
  }),
  wholeField(form, "max_depth", "Most questions in a row", { min: 1, max: 100 }),
  numberField(form, "ccp_alpha", "Pruning (alpha)", { min: 0, placeholder: 0 }),
  selectField(form, "criterion", "Impurity", [["", "the usual"], "gini", "entropy"]),
];

/** @param {Form} form */
const scorecardFields = (form) => [
  wholeField(form, "max_questions", "Most questions", { min: 1, max: 40, placeholder: 40 }),
  wholeField(form, "max_features", "Most features", { min: 1, max: 15, placeholder: 15 }),
  wholeField(form, "base_score", "Base score", { placeholder: 600 }),
  numberField(form, "base_odds", "Odds at the base score", { min: 0, placeholder: 50 }),
  wholeField(form, "points_to_double", "Points to double the odds", { placeholder: 20 }),
];

/** @type {(form: Form, columns: string[]) => View} */
function validationFields(form, columns) {
  /** @type {Choice[]} */
  const tests = [
    ["", "none"],
    ["holdout", "held out of this table"],
    ["file", "another file"],
  ];
  return [
    fields(
      wholeField(form, "folds", "Folds", { max: 20, placeholder: 5, hint: "0 skips validation" }),
      selectField(form, "test", "Test rows", tests),
      form.get("test") === "holdout" && [
        percentField(form, "holdout", "Share held out", { required: true }),
        selectField(form, "split_by", "The latest by", [["", "at random"], ...columns]),
        form.get("split_by") &&
          textField(form, "date_format", "Date format", { hint: "Such as %d/%m/%Y" }),
      ],
    ),
    form.get("test") === "file" && fileField(form, "test_file", "The test file"),
  ];
}

/** @type {(form: Form, file: import("./inspection.js").Inspected) => View} */
export function optionFields(form, file) {
  const columns = file.columns.map(({ name }) => name).filter((name) => name !== file.target);
  /** @type {Choice[]} */
  const methods = Object.entries(METHODS).map(([name, [title]]) => [name, title]);
  /** @type {Choice[]} */
  const thresholds = [
    ["", "round numbers"],
    ["data", "values in the table"],
    ["midpoint", "midpoints"],
  ];
  return [
    fields(
      textField(form, "name", "Name of the model"),
      selectField(form, "method", "Method", methods, { hint: METHODS[form.get("method")]?.[1] }),
      file.task === "decision" && cutoffFields(form, isScorecard(form), "by default"),
    ),
    folded(
      "Size and shape",
      fields(
        isScorecard(form) ? scorecardFields(form) : treeFields(form),
        wholeField(form, "min_leaf_rows", "Fewest rows in a leaf", { min: 1 }),
        selectField(form, "thresholds", "Thresholds", thresholds),
        selectField(form, "weight", "Row weights", [["", "none"], ...columns]),
      ),
    ),
    folded("Validation and test rows", validationFields(form, columns)),
  ];
}
