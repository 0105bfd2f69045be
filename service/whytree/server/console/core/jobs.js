// Jobs go on in view through a change of page, a reload and a lost connection.
import { call, get, isPassing, pause, Refusal } from "./api.js";
import { redraw } from "./dom.js";

/** @typedef {{ title: string, job: Api["Job"], isOutOfReach?: boolean }} Followed */

const STORED = "whytree-jobs";
/** @type {Set<Followed>} */
export const followed = new Set(JSON.parse(sessionStorage.getItem(STORED) ?? "[]"));

/** @param {Api["Job"]} job */
export const isRunning = (job) => job.state === "queued" || job.state === "running";

function remember() {
  sessionStorage.setItem(STORED, JSON.stringify([...followed]));
  redraw();
}

/** @param {Followed} one */
export function dismiss(one) {
  followed.delete(one);
  remember();
}

/** @param {Followed} one */
async function follow(one) {
  for (let wait = 100; isRunning(one.job); wait = Math.min(wait * 1.3, 700)) {
    await pause(wait);
    try {
      one.job = await get(`jobs/${one.job.id}`);
      one.isOutOfReach = false;
    } catch (error) {
      one.isOutOfReach = isPassing(error);
      if (!one.isOutOfReach) one.job.state = "failed";
    }
    remember();
  }
}

export function resumeJobs() {
  for (const one of followed) follow(one);
}

/**
 * The finished job; or null if its page has been left, as the job's own line then tells of it.
 * Sending it twice must do no harm.
 * @type {(title: string, path: string, form: Fields, headers?: Record<string, string>) =>
 *   Promise<Api["Job"] | null>}
 */
export async function runJob(title, path, form, headers) {
  const page = () => location.hash.split("?")[0];
  const startedOn = page();
  const sent = { form, headers: { Prefer: "respond-async", ...headers }, safe: true };
  /** @type {Followed} */
  const one = { title, job: await call("POST", path, sent) };
  followed.add(one);
  remember();
  await follow(one);
  if (page() !== startedOn) return null;
  dismiss(one);
  if (one.job.state !== "done") throw jobFailure(one.job);
  return one.job;
}

/** @param {Api["Job"]} job */
export const jobFailure = ({ state, error }) =>
  new Refusal(error ?? { detail: state === "cancelled" ? "It was cancelled." : "It was lost." });
