// A page that the service wrote: a notice, or a model's document. No script can run in it.
import { save } from "../core/api.js";
import { h } from "../core/dom.js";
import { actions, button } from "../forms/actions.js";

/** @param {HTMLIFrameElement} frame */
function fitHeight(frame) {
  const page = frame.contentDocument?.documentElement;
  if (page) frame.style.height = `${page.offsetHeight + 4}px`;
}

/** @type {(title: string, html: string) => View} */
export const sheet = (title, html) =>
  h("iframe", {
    key: html, // a new frame, as a changed one would add to the browser's history
    title,
    sandbox: "allow-same-origin allow-modals",
    srcdoc: html,
    onload: (/** @type {{ target: HTMLIFrameElement }} */ { target }) => fitHeight(target),
    updated: fitHeight,
  });

/** @type {(title: string, html: string, fileName: string) => View} */
export function printableSheet(title, html, fileName) {
  const print = () => document.querySelector("iframe")?.contentWindow?.print();
  const keep = () => save(new Blob([html], { type: "text/html" }), fileName);
  return [actions(button("Print", print), button("Download", keep)), sheet(title, html)];
}
