import { call, get, upload } from "../api.js";
import { action, card, count, fill, form, h, input, labelled, problem, select, soft, table, warnings } from "../dom.js";

const DIRECTIONS = [["", "inferred"], ["risk_rises", "risk rises"], ["risk_falls", "risk falls"], ["free", "free"]];

export function trainPage() {
  const body = h("div"), reading = {};
  const chooser = h("input", { type: "file", accept: ".csv,.tsv,.txt,.xlsx,.parquet,.gz,.zip", onchange: () => choose(chooser.files[0]) });
  const drop = h("label", {
    class: "drop",
    ondragover(event) { event.preventDefault(); drop.classList.add("over"); },
    ondragleave: () => drop.classList.remove("over"),
    ondrop(event) {
      event.preventDefault();
      drop.classList.remove("over");
      chooser.files = event.dataTransfer.files;
      choose(chooser.files[0]);
    },
  }, h("span", {}, "Drop a CSV, workbook or Parquet file of past applications here, or choose one."), chooser);
  let latest = 0;

  function choose(file) {
    for (const name of Object.keys(reading)) delete reading[name];
    if (file) reread({ file });
  }

  async function reread(changes) {
    const turn = ++latest, focused = document.activeElement.name;
    Object.assign(reading, changes);
    body.inert = true;
    if (changes.file) fill(body, soft("Reading the file…"));
    let content;
    try {
      content = inspected(await upload("datasets/inspect", reading), reading, reread);
    } catch (error) {
      content = card("The file cannot be read", problem(error), h("div", { class: "fields" }, fileOptions(reading, reread)));
    }
    if (turn !== latest) return;
    fill(body, content).inert = false;
    if (focused) body.querySelector(`[name="${focused}"]`)?.focus();
  }
  return [h("h1", {}, "Train a tree"), card(null, drop), body];
}

function option(text, name, choices, reading, reread, resets = {}) {
  const onchange = (event) => reread({ ...resets, [name]: event.target.value || null });
  return labelled(text, select(choices, { name, onchange }, reading[name]));
}

function fileOptions(reading, reread) {
  const typed = (text, name, more = {}) =>
    input(text, name, { ...more, value: reading[name], onchange: (event) => reread({ [name]: event.target.value || null }) });
  return [
    option("Separator", "separator", [["", "found"], ",", ";", "tab", "|"], reading, reread),
    option("Decimal mark", "decimal", [["", "found"], ".", ","], reading, reread),
    typed("Header line (0 for none)", "header_line", { type: "number", min: 0 }),
    typed("Encoding", "encoding"),
    typed("Sheet", "sheet"),
  ];
}

function inspected(file, reading, reread) {
  const target = file.columns.find((column) => column.role === "target");
  const labels = target?.categories.length === 2 && (reading.task ?? "decision") === "decision" ? target.categories : [];
  const choices = file.columns.filter((column) => column !== target).map((column) => ({
    column,
    use: h("input", { type: "checkbox", checked: column.role === "feature", "aria-label": `Use ${column.name}` }),
    direction: file.task === "decision" && column.type === "number" && select(DIRECTIONS, { "aria-label": `Direction of ${column.name}` }),
  }));
  const progress = h("div", { class: "actions", role: "status" });
  const fields = [
    option("Target", "target", [["", "choose…"], ...file.columns.map(({ name }) => name)], reading, reread, { adverse: null, task: null }),
    option("Task", "task", [["", file.task ? `inferred: ${file.task}` : "inferred"], "decision", "classification", "regression"], reading, reread, { adverse: null }),
    labels.length > 0 && option("Label that means decline", "adverse", [["", file.adverse ?? "choose…"], ...labels], reading, reread),
    labelled("Method", select([["auto", "auto (best small)"], ["cart", "cart (textbook)"]], { name: "method" })),
    input("Most leaves", "max_leaves", { type: "number", min: 2 }),
    input("Most depth", "max_depth", { type: "number", min: 1, max: 100 }),
  ];
  const settings = form(fields, "Train", (values) => {
    if (!target) throw new Error("Choose the target: the column that holds the outcome.");
    const names = (test) => choices.filter(test).map(({ column }) => column.name);
    const directed = choices.filter(({ use, direction }) => use.checked && direction.value);
    return train(progress, {
      ...reading,
      ...values,
      exclude: names(({ column, use }) => !use.checked && column.role !== "excluded"),
      allow: names(({ column, use }) => use.checked && column.role === "excluded"),
      columns: JSON.stringify(Object.fromEntries(directed.map(({ column, direction }) => [column.name, { direction: direction.value }]))),
    });
  });
  const rows = choices.map(({ column, use, direction }) =>
    [use, column.name, column.type ?? "–", column.blanks == null ? "–" : count(column.blanks), values(column), direction || "", [column.why, ...column.warnings].filter(Boolean).join(" ")]);
  return [
    card(`${count(file.rows)} rows, ${file.columns.length} columns`, warnings([...file.problems, ...file.warnings]), settings, progress),
    card("Columns and guards",
      soft("A column that a guard leaves out can be ticked anyway. The model records that."),
      table(["Use", "Column", "Type", "Blanks", "Values", "As it rises", "Guard"], rows)),
  ];
}

function values({ minimum, maximum, categories, special }) {
  const more = categories.length > 4 ? [`and ${count(categories.length - 4)} more`] : [];
  return [minimum == null ? [] : `${minimum} to ${maximum}`, Object.keys(special), categories.slice(0, 4), more].flat().join(", ");
}

async function train(place, fields) {
  let job = await upload("models", fields, { Prefer: "respond-async" });
  const bar = h("progress", { "aria-label": "Training" }), stage = h("span");
  fill(place, bar, stage, action("Cancel", () => call("DELETE", `jobs/${job.id}`)));
  try {
    while (["queued", "running"].includes(job.state)) {
      [bar.value, stage.textContent] = [job.progress, job.stage];
      await new Promise((resolve) => setTimeout(resolve, 250));
      job = await get(`jobs/${job.id}`);
    }
  } finally {
    fill(place);
  }
  if (job.state !== "done") throw new Error(job.error?.detail ?? "The training was cancelled.");
  if (place.isConnected) location.hash = `#/models/${job.model}`;
}
