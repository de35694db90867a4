"use strict";
// What the curves and the timelines share. Users' strings only ever become text nodes.

/** @typedef {"" | "rate" | "seconds" | "bytes" | "share"} Unit */
/** @typedef {{name: string, colour: number, style: string}} Key */

const COLOURS = 8; // --c0 and on, in page.css
const FONT = "11px system-ui, sans-serif";

/** @type {(tag: string, className: string, ...children: (Node | string)[]) => HTMLElement} */
function element(tag, className, ...children) {
  const e = document.createElement(tag);
  e.className = className;
  e.append(...children);
  return e;
}

/**
 * Returns a function, so that each redraw follows the light or dark theme.
 * @type {(name: string | number, opacity?: string) => () => string}
 */
function paint(name, opacity = "") {
  const property = typeof name === "number" ? `--c${name % COLOURS}` : `--${name}`;
  return () => getComputedStyle(document.body).getPropertyValue(property).trim() + opacity;
}

/** @type {(key: Key, value?: string) => HTMLElement} */
function legend({ name, colour, style }, value) {
  const e = element("span", `key ${style}`, name);
  e.style.setProperty("--colour", `var(--c${colour % COLOURS})`);
  if (value) e.append(" ", element("strong", "", value));
  return e;
}

/** @type {Record<Unit, [number, string][]>} */
const SCALES = {
  "": [[1, ""], [1e6, "M"], [1e9, "G"]],
  rate: [[1, "/s"], [1e3, "k/s"], [1e6, "M/s"], [1e9, "G/s"]],
  seconds: [[1e-9, " ns"], [1e-6, " µs"], [1e-3, " ms"], [1, " s"]],
  bytes: [[1, " B"], [2 ** 10, " KiB"], [2 ** 20, " MiB"], [2 ** 30, " GiB"], [2 ** 40, " TiB"]],
  share: [[0.01, "%"]],
};

/** @type {(value: number, unit?: Unit) => string} */
function format(value, unit = "") {
  if (value === 0) return "0";
  const [size, suffix] = SCALES[unit].findLast(([size]) => Math.abs(value) >= size) ?? SCALES[unit][0];
  const scaled = value / size;
  return (Math.abs(scaled) >= 100 ? Math.round(scaled) : Number(scaled.toPrecision(3))) + suffix;
}

/** @type {(options: uPlot.Axis) => uPlot.Axis} */
function axis(options) {
  return { font: FONT, stroke: paint("dim"), grid: { stroke: paint("rule"), width: 1 }, ticks: { show: false }, ...options };
}

/**
 * Draws a captioned chart in parent, as wide as that is. Under the pointer it shows
 * what describe says of that x.
 * @param {HTMLElement} parent
 * @param {{title: HTMLElement, keys: Key[], describe: (x: number) => HTMLElement[]}} figure
 * @param {Partial<uPlot.Options>} options
 * @param {uPlot.AlignedData} data
 * @returns {uPlot}
 */
function chart(parent, { title, keys, describe }, options, data) {
  const tip = element("div", "tip");
  const caption = element("figcaption", "", title, element("span", "keys", ...keys.map((k) => legend(k))));
  const figure = element("figure", "", caption, tip);
  tip.hidden = true;
  parent.append(figure);

  /** @type {(u: uPlot) => void} */
  const setCursor = (u) => {
    tip.hidden = u.cursor.left < 0 || !u.over.matches(":hover");
    if (tip.hidden) return;
    tip.replaceChildren(...describe(u.posToVal(u.cursor.left, "x")));
    const gap = 14, x = u.over.offsetLeft + u.cursor.left;
    const fitsRight = x + gap + tip.offsetWidth <= figure.clientWidth;
    tip.style.left = `${fitsRight ? x + gap : Math.max(0, x - gap - tip.offsetWidth)}px`;
    tip.style.top = `${u.root.offsetTop + u.cursor.top + gap}px`;
  };
  const plugins = [{ hooks: { setCursor } }];
  const u = new uPlot({ width: figure.clientWidth, legend: { show: false }, plugins, ...options }, data, figure);

  new ResizeObserver(() => {
    // A frame later, since a resize within the callback is reported as a loop.
    requestAnimationFrame(() => u.setSize({ width: figure.clientWidth, height: u.height }));
  }).observe(figure);
  matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () => u.redraw(false));
  return u;
}
