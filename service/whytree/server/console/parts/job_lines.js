// A line for each job of this tab, above whatever page is open.
import { call } from "../core/api.js";
import { h } from "../core/dom.js";
import { dismiss, followed, isRunning, jobFailure } from "../core/jobs.js";
import { button } from "../forms/actions.js";
import { plainError } from "../text/plain_words.js";
import { announce } from "./dialogs.js";
import { link } from "./layout.js";

/** @param {import("../core/jobs.js").Followed} one */
function progress({ title, job, isOutOfReach }) {
  const cancel = () =>
    call("DELETE", `jobs/${job.id}`, { safe: true }).catch((error) => announce(plainError(error)));
  return [
    h("progress", { value: job.progress, "aria-label": title }),
    h("span", {}, isOutOfReach ? "The connection is lost. The job goes on." : job.stage),
    button("Cancel", cancel),
  ];
}

/** @param {Api["Job"]} job */
function outcome(job) {
  if (job.state !== "done") return h("span", { role: "alert" }, plainError(jobFailure(job)));
  return job.kind === "training"
    ? link("Open the model", `models/${job.model}`)
    : link("Open the answers", "score", { job: job.id });
}

export const jobLines = () =>
  [...followed].map((one) =>
    h(
      "div",
      { key: one.job.id, class: "job" },
      h("b", {}, one.title),
      isRunning(one.job)
        ? progress(one)
        : [outcome(one.job), button("Dismiss", () => dismiss(one))],
    ),
  );
