// Plotly, which is loaded when the first chart needs it.
import { Refusal } from "../core/api.js";
import { h } from "../core/dom.js";
import { FOR_GOOD, need } from "../core/resources.js";
import { card, soft, whenReady } from "./layout.js";

export const BLUE = "#2456a6";
export const ORANGE = "#c2600a";
export const GREY = "#98a2b3";
export const PURPLE = "#7a4fb3";
const LAYOUT = {
  margin: { t: 10, r: 10, b: 10, l: 10 },
  font: { family: "system-ui, sans-serif", size: 12 },
  legend: { orientation: "h", x: 0, y: 1, yanchor: "bottom" },
  dragmode: false,
};
/** @type {WeakMap<HTMLElement, string>} */
const plotted = new WeakMap();

const loadPlotly = () =>
  new Promise((resolve, reject) => {
    const script = Object.assign(document.createElement("script"), {
      src: "static/plotly/plotly.min.js",
      onload: () => resolve(window.Plotly),
      onerror: () => reject(new Refusal({ detail: "The charts could not be loaded." })),
    });
    document.head.append(script);
  });

/**
 * Plotly reads some HTML, and %{…} in templates, so users' text is escaped for it.
 * @param {string} text
 */
const escaped = (text) => text.replace(/[&<>%]/g, (sign) => `&#${sign.charCodeAt(0)};`);

/** @type {(title: string, more?: object) => object} */
export const axis = (title, more) => ({
  title: { text: escaped(title) },
  automargin: true,
  zeroline: false,
  fixedrange: true,
  ...more,
});

/** @type {(title: string, more?: object) => object} */
export const shareAxis = (title, more) =>
  axis(title, { tickformat: ".0%", hoverformat: ".1%", ...more });

/** @type {(name: string, color: string, points: unknown[][], shape?: string) => object} */
export const line = (name, color, points, shape) => ({
  name,
  x: points.map(([x]) => x),
  y: points.map(([, y]) => y),
  mode: points.length > 20 || shape ? "lines" : "lines+markers",
  line: { color, shape },
});

/** @param {number} end */
export const diagonal = (end) => ({
  x: [0, end],
  y: [0, end],
  mode: "lines",
  line: { color: GREY, dash: "dot", width: 1 },
  showlegend: false,
  hoverinfo: "skip",
});

/**
 * `pick` is called with the x of a point that is clicked.
 * @type {(description: string, traces: object[], layout: object, pick?: (x: number) => void) =>
 *   View}
 */
export const chart = (description, traces, layout, pick) =>
  whenReady(() => {
    const Plotly = window.Plotly ?? need("plotly", loadPlotly, FOR_GOOD);

    /** @param {HTMLElement & { on: Function, removeAllListeners: Function }} element */
    function updated(element) {
      const whole = { ...LAYOUT, ...layout, width: element.clientWidth };
      const figure = JSON.stringify([traces, whole]);
      if (plotted.get(element) !== figure) {
        Plotly.react(element, ...JSON.parse(figure), { displayModeBar: false });
        plotted.set(element, figure);
      }
      element.removeAllListeners("plotly_click");
      element.on("plotly_click", (/** @type {any} */ { points }) => pick?.(points[0].x));
    }
    const mounted = (/** @type {HTMLElement} */ element) => () => Plotly.purge(element);
    const properties = { role: "img", "aria-label": description, mounted, updated };
    return h("div", { key: description, class: "chart", ...properties });
  });

/** @type {(title: string, note: View, traces: object[], layout: object) => View} */
export const chartCard = (title, note, traces, layout) =>
  card(title, chart(title, traces, layout), note && soft(note));

/**
 * Plain HTML, in which a long name wraps.
 * @type {(pairs: [string, number][], write: (size: number) => string) => View}
 */
export function bars(pairs, write) {
  const most = Math.max(...pairs.map(([, size]) => size));
  const rows = pairs.map(([name, size]) => [
    h("span", {}, name),
    h("span", { class: "bar", style: `width: ${(100 * size) / most}%` }),
    h("span", {}, write(size)),
  ]);
  return h("div", { class: "bars" }, rows);
}
