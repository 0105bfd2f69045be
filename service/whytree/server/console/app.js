// Routes the address after # to a page.
import { get, key } from "./api.js";
import { releaseCharts } from "./charts.js";
import { fill, problem } from "./dom.js";
import { decisionPage, decisionsPage } from "./pages/decisions.js";
import { modelPage, modelsPage } from "./pages/models.js";
import { releasesPage } from "./pages/releases.js";
import { keyCard, settingsPage } from "./pages/settings.js";
import { trainPage } from "./pages/train.js";

const PAGES = {
  train: trainPage,
  models: (id, tab) => (id ? modelPage(id, tab) : modelsPage()),
  decisions: (id) => (id ? decisionPage(id) : decisionsPage()),
  releases: releasesPage,
  settings: settingsPage,
};
const main = document.querySelector("main");
let latest = 0;

async function show() {
  const turn = ++latest;
  const [name, ...rest] = location.hash.split("/").slice(1).filter((part) => /^\w[\w.-]*$/.test(part));
  const page = Object.hasOwn(PAGES, name) ? name : "train";
  let content;
  try {
    const needsKey = !key.get() && (await get("health")).needs_key;
    content = needsKey ? keyCard() : await PAGES[page](...rest);
  } catch (error) {
    content = [problem(error), [401, 403].includes(error.status) && keyCard()];
  }
  if (turn !== latest) return;
  releaseCharts(main);
  fill(main, content).focus({ preventScroll: true });
  for (const anchor of document.querySelectorAll("header nav a")) {
    anchor.ariaCurrent = anchor.hash === `#/${page}` ? "page" : null;
  }
  document.title = `${main.querySelector("h1")?.textContent ?? "Key"} · Whytree`;
}

window.addEventListener("hashchange", show);
show();
