// A file of applicants, as a what-if or on record.
import { pageState, parameter, pushQuery } from "../../core/address.js";
import { newIdempotencyKey, respond, save } from "../../core/api.js";
import { runJob } from "../../core/jobs.js";
import { keyOf, need } from "../../core/resources.js";
import { can } from "../../core/session.js";
import { actions, button, formView } from "../../forms/actions.js";
import { checkField, fields, fileField, textField } from "../../forms/fields.js";
import { Form } from "../../forms/form.js";
import { readingFields, readingOf } from "../../forms/tables.js";
import { announce } from "../../parts/dialogs.js";
import {
  badge,
  card,
  facts,
  heading,
  link,
  soft,
  table,
  warnings,
  whenReady,
} from "../../parts/layout.js";
import { fromCsv } from "../../text/csv.js";
import { count, percent } from "../../text/numbers.js";
import { plain } from "../../text/plain_words.js";
import { chosenModel, modelChoice, notLiveWarning } from "./model_choice.js";

const MOST_BYTES_READ = 60 << 20;
const SHOWN_ROWS = 20;

/** @type {(form: Form, keys: Map<string, string>) => Promise<void>} */
async function score(form, keys) {
  const file = form.neededFile("Choose a file of applicants.");
  const record = can("decide") && !!form.get("record");
  const options = { ...readingOf(form), reference_column: form.text("reference_column") };
  const sent = { file, model: chosenModel(form)?.name, record, ...options };
  // Sending the same file again gives the same records.
  const key = keys.get(keyOf(sent)) ?? newIdempotencyKey();
  keys.set(keyOf(sent), key);
  const job = await runJob(`Scoring ${file.name}`, "predict/batch", sent, {
    "Idempotency-Key": key,
  });
  if (!job) return;
  announce(record ? "The decisions are recorded." : "The file is scored. Nothing was recorded.");
  pushQuery({ job: job.id });
}

/** @param {string} job */
async function answersOf(job) {
  const file = await (await respond("GET", `jobs/${encodeURIComponent(job)}/result`)).blob();
  return { file, rows: file.size <= MOST_BYTES_READ ? fromCsv(await file.text()) : null };
}

/** @param {Record<string, string>[]} rows */
function summary(rows) {
  const byDecision = Map.groupBy(rows, (row) => (row.error ? "with an error" : row.decision));
  /** @type {[string, View][]} */
  const counts = [...byDecision].map(([name, some]) => [name ?? "predicted", count(some.length)]);
  const errorsFirst = [
    ...(byDecision.get("with an error") ?? []),
    ...rows.filter((row) => !row.error),
  ];
  const [first = {}] = rows;
  return [
    facts(["Rows", count(rows.length)], ...counts),
    warnings(first.warnings ? [`Row 1: ${first.warnings}`] : []),
    soft("id" in first ? "These are on record." : "A what-if: nothing was recorded."),
    table(
      errorsFirst.slice(0, SHOWN_ROWS),
      ["Row", (row) => (row.id ? link(row.row, `decisions/${row.id}`) : row.row)],
      "reference" in first && ["Reference", (row) => row.reference],
      ["Answer", (row) => badge(row.decision || row.prediction || "error")],
      "score" in first && ["Score", (row) => row.score],
      "risk" in first && ["Risk", (row) => percent(row.risk ? Number(row.risk) : null)],
      ["Reasons", (row) => plain(row.error) || row.principal_reasons?.replaceAll(" | ", "; ")],
    ),
    rows.length > SHOWN_ROWS && soft(`The first ${SHOWN_ROWS}, with errors first.`),
  ];
}

function answers() {
  const job = parameter("job");
  const { file, rows } = need(["answers", job], () => answersOf(job));
  const download = button("Download the answers", () => save(file, "answers.csv"));
  return [actions(download), rows ? summary(rows) : soft("They are too many to show here.")];
}

export function scorePage() {
  const { form, keys } = pageState(() => ({
    form: Form.inAddress({ job: null }),
    keys: new Map(),
  }));
  form.onChange = () => parameter("job") && pushQuery({ job: null });
  const isRecorded = can("decide") && !!form.get("record");
  const content = formView(
    form,
    { text: isRecorded ? "Decide and record" : "Score", work: () => score(form, keys) },
    modelChoice(form),
    fileField(form, "file", "Applicants, as CSV, xlsx or Parquet"),
    fields(
      textField(form, "reference_column", "Column of references", { placeholder: "as found" }),
      can("decide") && checkField(form, "record", "Record them as real decisions"),
    ),
    readingFields(form),
    isRecorded && notLiveWarning(chosenModel(form)),
  );
  return [
    heading("Score a file"),
    card(null, content),
    parameter("job") && card("The answers", whenReady(answers)),
  ];
}
