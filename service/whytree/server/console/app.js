// The frame around every page, and which page an address stands for.
import { address, path } from "./core/address.js";
import { forgetKey, storedKey } from "./core/api.js";
import { h, keepDrawn, redraw } from "./core/dom.js";
import { resumeJobs } from "./core/jobs.js";
import { refresh, startDrawing } from "./core/resources.js";
import { ANALYSTS, can, identity } from "./core/session.js";
import { button } from "./forms/actions.js";
import { datasetsPage } from "./pages/datasets.js";
import { decidePage } from "./pages/deciding/decide.js";
import { scorePage } from "./pages/deciding/score_file.js";
import { homePage } from "./pages/home.js";
import { modelPage } from "./pages/model/page.js";
import { modelsPage } from "./pages/models.js";
import { recordPage } from "./pages/records/record.js";
import { decisionsPage, referralsPage } from "./pages/records/search.js";
import { releasesPage } from "./pages/releases/page.js";
import { settingsPage } from "./pages/settings.js";
import { signInPage } from "./pages/sign_in.js";
import { trainPage } from "./pages/train/page.js";
import { liveAlarms } from "./parts/alarms.js";
import { closeQuestion, overlays } from "./parts/dialogs.js";
import { jobLines } from "./parts/job_lines.js";
import { heading, ifReady, link, soft, whenReady } from "./parts/layout.js";
import { counted } from "./text/numbers.js";

/**
 * @typedef {object} Section
 * @property {string} name The first part of its address.
 * @property {string} title
 * @property {() => View} page
 * @property {string[]} [roles] Any one of them opens `page`.
 * @property {(id: string, tab?: string) => View} [itemPage]
 */

/** @type {Section[]} */
const SECTIONS = [
  { name: "train", title: "Train", page: trainPage, roles: ["train"] },
  { name: "models", title: "Models", page: modelsPage, itemPage: modelPage },
  { name: "datasets", title: "Datasets", page: datasetsPage, roles: ANALYSTS },
  { name: "decide", title: "Decide", page: decidePage, roles: ["decide"] },
  { name: "score", title: "Score a file", page: scorePage },
  { name: "referrals", title: "Referrals", page: referralsPage, roles: ["review", "audit"] },
  {
    name: "decisions",
    title: "Decisions",
    page: decisionsPage,
    roles: ["review", "audit"],
    itemPage: recordPage,
  },
  { name: "releases", title: "Releases", page: releasesPage },
  { name: "settings", title: "Settings", page: settingsPage, roles: ["release"] },
];

/** @param {Section} section */
const isOpen = ({ roles }) => !roles || can(...roles);

function page() {
  if (!identity()) return signInPage();
  const [name, id, tab] = path().split("/");
  const section = SECTIONS.find((each) => each.name === name);
  if (!name) return homePage();
  if (section?.itemPage && /^\w[\w.-]*$/.test(id ?? "")) return section.itemPage(id, tab);
  if (!section || id) return [heading("There is no such page"), link("Start again", "")];
  if (isOpen(section)) return section.page();
  return [heading(section.title), soft(`This needs the role ${section.roles?.join(" or ")}.`)];
}

/** @param {Section} section */
function sectionLink({ name, title }) {
  const isCurrent = path().split("/")[0] === name;
  return h("a", { href: address(name), "aria-current": isCurrent && "page" }, title);
}

/** @param {Api["Identity"]} who */
function signedIn({ name, roles }) {
  const alarms = (can("audit") && ifReady(liveAlarms)) || [];
  return [
    h("nav", { "aria-label": "Main" }, SECTIONS.filter(isOpen).map(sectionLink)),
    h(
      "div",
      { class: "who" },
      alarms.length > 0 &&
        h("a", { class: "badge declined", href: address("") }, counted(alarms.length, "alarm")),
      h("span", { title: `Roles: ${roles.join(", ")}` }, storedKey() ? name : "no keys in use"),
      storedKey() && button("Sign out", forgetKey),
    ),
  ];
}

function nameTheTab() {
  const title = document.querySelector("h1")?.firstChild?.textContent;
  document.title = title ? `${title} · Whytree` : "Whytree";
}

/** @param {HTMLElement} main */
function startAtTheTop(main) {
  scrollTo(0, 0);
  main.focus({ preventScroll: true });
}

function frame() {
  startDrawing();
  const who = ifReady(identity);
  const main = { key: path(), tabindex: -1, mounted: startAtTheTop, updated: nameTheTab };
  return [
    h("header", {}, h("a", { class: "brand", href: address("") }, "Whytree"), who && signedIn(who)),
    h("div", { class: "jobs" }, jobLines()),
    h("main", main, whenReady(page)),
    overlays(),
  ];
}

let shownPath = path();
addEventListener("hashchange", () => {
  closeQuestion();
  if (path() !== shownPath) refresh();
  shownPath = path();
  redraw();
});
addEventListener("resize", redraw);
addEventListener("toggle", redraw, true); // what was folded away could not be measured
// A file that misses its zone would take the page's place.
for (const kind of ["dragover", "drop"]) addEventListener(kind, (event) => event.preventDefault());
resumeJobs();
keepDrawn(document.body, frame);
