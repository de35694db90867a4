"use strict";
// Panels on one time axis, with one cursor and one zoom.

/** @typedef {Key & {group: string, times: number[], values: (?number)[], notes: number[], texts: string[], moves?: Move[], unlisted?: number}} Series */
/** @typedef {{title: string, unit: Unit, series: Series[]}} Panel */
/** @typedef {{title: string, panels: Panel[]}} Timeline */

const REACH = 8; // how many pixels beyond its ends a series still answers the pointer

/** @type {(parent: HTMLElement, timeline: Timeline, id: string) => void} */
function drawTimeline(parent, timeline, id) {
  const panels = (timeline.panels ?? [])
    .map((p) => ({ ...p, series: (p.series ?? []).filter((s) => s.values.some((v) => v !== null)) }))
    .filter((p) => p.series.length > 0);
  if (panels.length === 0) return;
  assignColours(panels);
  const all = panels.flatMap((p) => p.series);
  const min = Math.min(...all.map((s) => s.times[0])), last = Math.max(...all.map((s) => s.times.at(-1)));
  const whole = { min, max: last > min ? last : min + 1 };

  const hint = element("span", "hint", "Drag to zoom"), reset = element("button", "", "Show all");
  const section = element("section", "", element("div", "heading", element("h2", "", timeline.title || "Timeline"), hint, reset));
  parent.append(section);

  /** @type {(span: {min: number, max: number}) => void} */
  const zoom = (span) => {
    charts.forEach((u) => u.setScale("x", span));
    lists.forEach((show) => show(span));
    hint.hidden = !(reset.hidden = span === whole);
  };
  const charts = [], lists = [];
  for (const p of panels) {
    charts.push(drawPanel(section, p, all.filter((s) => s.notes.length > 0), id, zoom));
    if (p.series.some((s) => s.moves)) lists.push(listMoves(section, p.series.filter((s) => s.moves), whole));
  }
  reset.onclick = section.ondblclick = () => zoom(whole);
  zoom(whole);
}

/** @type {(panels: Panel[]) => void} */
function assignColours(panels) {
  const groups = [...new Set(panels.flatMap((p) => p.series.map((s) => s.group)).filter(Boolean))];
  for (const { series } of panels) {
    let next = Math.max(-1, ...series.map((s) => groups.indexOf(s.group))) + 1;
    for (const s of series) s.colour = s.group ? groups.indexOf(s.group) : next++;
  }
}

/**
 * @param {HTMLElement} parent
 * @param {Panel} panel
 * @param {Series[]} noted those of any panel that have notes
 * @param {string} id
 * @param {(span: {min: number, max: number}) => void} zoom
 * @returns {uPlot}
 */
function drawPanel(parent, { title, unit, series }, noted, id, zoom) {
  /** @type {(time: number) => HTMLElement[]} */
  const describe = (time) => {
    const rows = [element("strong", "", clock(time, secondsPerPixel(u)))];
    for (const s of series) {
      const value = s.values[sampleAt(u, s, time)];
      if (value != null) rows.push(legend(s, format(value, unit)));
    }
    for (const s of noted) {
      const note = s.texts[s.notes[sampleAt(u, s, time)]];
      if (note) rows.push(element("div", "note", noted.length > 1 ? `${s.group || s.name}: ${note}` : note));
    }
    return rows;
  };

  /** @type {(u: uPlot) => void} */
  const setSelect = (u) => {
    const { left, width } = u.select;
    u.setSelect({ width: 0, height: 0 }, false);
    if (width > 0 && u.cursor.event) zoom({ min: u.posToVal(left, "x"), max: u.posToVal(left + width, "x") });
  };

  /** @type {uPlot.Cursor.DataIdxRefiner} */
  const dataIdx = (u, i, closest, time) => {
    const s = series[i - 1], sample = s && sampleAt(u, s, time);
    if (!s) return closest;
    return sample < 0 ? null : u.valToIdx(s.times[sample]);
  };

  const u = chart(parent, { title: element("h3", "", title), keys: series, describe }, {
    height: 124,
    padding: [8, 14, 0, 0],
    cursor: { y: false, sync: { key: id }, drag: { setScale: false, dist: 4 }, bind: { dblclick: () => null }, dataIdx },
    scales: { x: { time: false }, y: { range: (_, low, high) => [Math.min(0, low), Math.max(unit === "share" ? 1 : 0, high * 1.08) || 1] } },
    axes: [
      axis({ size: 24, gap: 8, space: parent.clientWidth < 500 ? 56 : 72, incrs: TIME_STEPS, values: (_, all, _axis, _space, step) => all.map((t) => clock(t, step)) }),
      axis({ size: 58, space: 26, incrs: valueSteps(unit, series), values: (_, all) => all.map((v) => format(v, unit)) }),
    ],
    series: [{}, ...series.map(styleOf)],
    hooks: { setSelect: [setSelect] },
  }, uPlot.join(series.map((s) => [s.times, s.values])));
  return u;
}

/** @type {(series: Series) => uPlot.Series} */
function styleOf(s) {
  const stroke = paint(s.colour), dots = s.style === "dots" || s.times.length === 1;
  const line = { stroke, width: 1.5, points: { show: dots, size: 4, fill: stroke } };
  switch (s.style) {
    case "area": return { ...line, stroke: paint(s.colour, "66"), width: 1, fill: paint(s.colour, "26") };
    case "steps": return { ...line, width: 2, paths: uPlot.paths.stepped({ align: 1 }) };
    case "dashes": return { ...line, dash: [5 * uPlot.pxRatio, 4 * uPlot.pxRatio], paths: uPlot.paths.stepped({ align: 1 }) };
    case "dots": return { ...line, paths: () => null };
    default: return line;
  }
}

/** @type {(u: uPlot) => number} */
const secondsPerPixel = (u) => u.posToVal(1, "x") - u.posToVal(0, "x");

/**
 * Returns the index of the sample that applies at a time, or -1: for a setting the
 * one in force, and otherwise the nearest.
 * @type {(u: uPlot, series: Series, time: number) => number}
 */
function sampleAt(u, { times, style }, time) {
  const reach = REACH * secondsPerPixel(u);
  if (!(time >= times[0] - reach && time <= times.at(-1) + reach)) return -1;
  const before = Math.max(0, times.findLastIndex((t) => t <= time));
  if (style === "steps" || style === "dashes") return before;
  const nearest = times[before + 1] - time < time - times[before] ? before + 1 : before;
  return style === "dots" && Math.abs(times[nearest] - time) > reach ? -1 : nearest;
}

/** @type {(from: number, to: number) => number[]} */
function roundSteps(from, to) {
  return Array.from({ length: to - from + 1 }, (_, i) => [1, 2, 5].map((m) => Number(`${m}e${from + i}`))).flat();
}

const TIME_STEPS = [...roundSteps(-6, 0), 10, 15, 30, ...[1, 2, 5, 10, 15, 30].map((m) => m * 60), ...[1, 2, 3, 6, 12].map((h) => h * 3600), ...roundSteps(0, 4).map((d) => d * 86400)];

/** @type {(unit: Unit, series: Series[]) => number[]} */
function valueSteps(unit, series) {
  if (unit === "bytes") return Array.from({ length: 60 }, (_, i) => 2 ** i);
  const whole = unit === "" && series.every((s) => s.values.every((v) => v === null || Number.isInteger(v)));
  return roundSteps(whole ? 0 : -10, 15);
}

/**
 * Writes a time finely enough to tell it from one a step away.
 * @type {(seconds: number, step: number) => string}
 */
function clock(seconds, step) {
  const places = Math.min(6, Math.max(0, Math.ceil(-Math.log10(step) - 1e-9)));
  const [whole, fraction] = seconds.toFixed(places).split("."), s = Number(whole);
  const tail = fraction ? `.${fraction}` : "";
  if (s < 60 && step < 10) return `${whole}${tail} s`;
  const parts = [Math.floor(s / 3600), Math.floor(s / 60) % 60, s % 60].slice(s < 3600 && step < 600 ? 1 : 0);
  return parts.map((n, i) => String(n).padStart(i ? 2 : 1, "0")).join(":") + tail;
}
