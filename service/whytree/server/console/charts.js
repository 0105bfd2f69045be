// Plotly, which is loaded when the first chart needs it.
import { card, fill, h, problem, soft } from "./dom.js";

export const BLUE = "#2456a6", ORANGE = "#d9730d", GREY = "#98a2b3", PURPLE = "#7a4fb3";
let loading;

function plotly() {
  return (loading ??= new Promise((resolve, reject) => {
    const onerror = () => reject(new Error("The charts could not be loaded."));
    document.head.append(h("script", { src: "static/plotly/plotly.min.js", onload: () => resolve(window.Plotly), onerror }));
  }));
}

// Plotly reads some HTML, and %{…} in templates, so users' text is escaped for it.
export const plain = (text) => String(text).replace(/[&<>%]/g, (sign) => `&#${sign.charCodeAt(0)};`);
export const axis = (title, more = {}) => ({ title: { text: plain(title) }, automargin: true, zeroline: false, ...more });
export const shareAxis = (title, more = {}) => axis(title, { tickformat: ".0%", ...more });

export function line(name, points, x, y, color, more = {}) {
  const mode = points.length > 40 ? "lines" : "lines+markers";
  return { name, x: points.map(x), y: points.map(y), mode, line: { color }, marker: { color, size: 6 }, ...more };
}

export const diagonal = (end) =>
  ({ x: [0, end], y: [0, end], mode: "lines", line: { color: GREY, dash: "dot", width: 1 }, showlegend: false, hoverinfo: "skip" });

export function chart(description, traces, layout) {
  const element = h("div", { class: "chart", role: "img", "aria-label": description });
  const whole = {
    margin: { t: 10, r: 10, b: 10, l: 10 },
    font: { family: "system-ui, sans-serif", size: 12 },
    legend: { orientation: "h", x: 0, y: 1, yanchor: "bottom" },
    dragmode: false,
    ...layout,
  };
  // It can only be measured once it is on the page.
  const observer = new ResizeObserver(() => {
    if (!element.clientWidth) return;
    observer.disconnect();
    plotly()
      .then((Plotly) => Plotly.newPlot(element, traces, whole, { displayModeBar: false, responsive: true }))
      .catch((error) => fill(element, problem(error)));
  });
  observer.observe(element);
  return element;
}

export const chartCard = (title, note, traces, layout) => card(title, chart(title, traces, layout), note && soft(note));

export function bars(title, note, pairs, xaxis) {
  const names = pairs.map(([name]) => plain(name.length > 34 ? `${name.slice(0, 33)}…` : name));
  const places = pairs.map((_, at) => at);
  const trace = { type: "bar", orientation: "h", x: pairs.map(([, size]) => size), y: places, marker: { color: BLUE }, hoverinfo: "x" };
  const yaxis = { automargin: true, tickvals: places, ticktext: names, ticksuffix: " ", range: [Math.max(pairs.length, 6) - 0.5, -0.5], zeroline: false };
  return chartCard(title, note, [trace], { xaxis, yaxis });
}

export function releaseCharts(root) {
  for (const element of root.querySelectorAll(".js-plotly-plot")) window.Plotly.purge(element);
}
