// A model's checks, each with the way to mend it.
import { h } from "../core/dom.js";
import { plain } from "../text/plain_words.js";
import { badge, soft } from "./layout.js";

const TONES = { error: "declined", warning: "referred", info: "" };

/** @type {(checks: Api["Check"][], remedyOf?: (check: Api["Check"]) => View) => View} */
export function checkList(checks, remedyOf) {
  if (!checks.length) return soft("The checks found nothing, which proves nothing.");
  const items = checks.map((check) =>
    h(
      "li",
      {},
      badge(check.severity, TONES[check.severity]),
      ` ${plain(check.message)} `,
      remedyOf && (remedyOf(check) || h("small", {}, plain(check.remedy))),
    ),
  );
  return h("ul", { class: "checks" }, items);
}
