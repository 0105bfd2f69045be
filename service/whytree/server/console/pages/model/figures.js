// The few figures by which one version of a model is set against another.

/**
 * @typedef {Pick<Api["Evaluation"], "approval_rate" | "adverse_rate_approved" | "metrics">}
 *   Figures
 */

/** @param {ModelReport} report */
export const ownCutoffs = (report) => (report.as_decided ?? report.train).cutoffs ?? [];

/**
 * The line of a trade-off that decides as this cut-off does.
 * @type {(lines: Api["Cutoff"][], cutoff: number | null) => Api["Cutoff"] | undefined}
 */
export const lineAt = (lines, cutoff) => lines.find((line) => line.cutoff >= (cutoff ?? 0));

/**
 * On the rows that it was last counted on.
 * @type {(model: Model, report: ModelReport) => Figures}
 */
export function ownFigures(model, report) {
  const line = lineAt(ownCutoffs(report), model.cutoff);
  const { approval_rate = null, adverse_rate_approved = null } = line ?? {};
  return (
    report.as_decided ?? { approval_rate, adverse_rate_approved, metrics: report.train.metrics }
  );
}
