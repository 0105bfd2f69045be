// The CSV that the service takes and gives.

const CELL = /(?:"((?:[^"]+|"")*)"|([^,\r\n]*))(,|\r?\n|$)/g;

/** @param {unknown[][]} rows */
export const toCsv = (rows) =>
  rows.map((row) => row.map((cell) => `"${String(cell ?? "").replaceAll('"', '""')}"`)).join("\n");

/**
 * Rows by column name, without the apostrophe that keeps a spreadsheet from running a cell.
 * @type {(text: string) => Record<string, string>[]}
 */
export function fromCsv(text) {
  /** @type {string[][]} */
  const rows = [[]];
  for (const [, quoted, bare, end] of text.matchAll(CELL)) {
    rows[rows.length - 1].push((quoted?.replaceAll('""', '"') ?? bare).replace(/^'(?=[=+@-])/, ""));
    if (end !== ",") rows.push([]);
  }
  const [names, ...cells] = rows.filter((row) => row.length > 1);
  return cells.map((row) => Object.fromEntries(names.map((name, at) => [name, row[at]])));
}
