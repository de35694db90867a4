"use strict";
// Speed-up against the count, on a log axis.

/** @typedef {[count: number, speedup: number, low: ?number, high: ?number]} Point */
/** @typedef {{name: string, points: Point[], knee: number, adaptive: ?Point}} Curve */
/** @typedef {Key & {points: Point[], knee?: number}} Trace */

const MARGIN = 1.25; // as a factor, beyond the first and last counts

/** @type {(parent: HTMLElement, curves: Curve[]) => void} */
function drawCurves(parent, curves) {
  const counts = [...new Set(curves.flatMap((c) => c.points.map(([count]) => count)))].sort((a, b) => a - b);
  if (counts.length === 0) return;
  const range = [counts[0] / MARGIN, counts.at(-1) * MARGIN];
  const traces = curves.flatMap((c, i) => tracesOf(c, i, curves.length === 1, range));
  const highest = Math.max(...traces.flatMap((t) => t.points.map(([, speedup]) => speedup)));

  /** @type {(x: number) => number} */
  const nearest = (x) => counts.reduce((a, b) => (Math.abs(Math.log(a / x)) <= Math.abs(Math.log(b / x)) ? a : b));
  /** @type {(x: number) => HTMLElement[]} */
  const describe = (x) => [
    element("strong", "", `${nearest(x)} at once`),
    ...traces.flatMap((t) => {
      const point = t.style === "dashes" ? t.points[0] : t.points.find(([count]) => count === nearest(x));
      return point ? [legend(t, describePoint(point))] : [];
    }),
  ];

  // Each trace is three series: its line, and the edges of its band.
  const edge = { width: 0, points: { show: false } };
  chart(parent, { title: element("h2", "", "Speed-up"), keys: traces, describe }, {
    height: 320,
    padding: [12, 8, 0, 0],
    cursor: { y: false, drag: { x: false }, points: { show: false }, move: (u, left, top) => [left < 0 ? left : u.valToPos(nearest(u.posToVal(left, "x")), "x"), top] },
    scales: { x: { time: false, distr: 3, log: 2, range: () => range }, y: { range: () => [0, highest * 1.18] } },
    axes: [
      axis({ size: 24, label: "goroutines or jobs at once", labelFont: FONT, labelSize: 18, splits: (u) => spaced(u, counts), filter: (_, all) => all, values: (_, all) => all.map(String) }),
      axis({ size: 44, space: 44, values: (_, all) => all.map((v) => `${format(v)}×`) }),
    ],
    series: [{}, ...traces.flatMap((t) => [lineOf(t), { ...edge }, { ...edge }])],
    bands: traces.map((t, i) => ({ series: [3 * i + 3, 3 * i + 2], fill: paint(t.colour, t.style === "dashes" ? "12" : "24") })),
    hooks: { draw: [(u) => traces.forEach((t) => markKnee(u, t, curves.length === 1))] },
  }, uPlot.join(traces.map((t) => [0, 1, 2, 3].map((field) => t.points.map((p) => p[field])))));
}

/** @type {(curve: Curve, i: number, alone: boolean, range: number[]) => Trace[]} */
function tracesOf({ name, points, knee, adaptive }, i, alone, range) {
  const traces = [{ name, points, knee, colour: i, style: "" }];
  if (adaptive) {
    const level = range.map((x) => [x, ...adaptive.slice(1)]);
    traces.push({ name: alone ? "adaptive" : `${name}, adaptive`, points: level, colour: alone ? 1 : i, style: "dashes" });
  }
  return traces;
}

/** @type {(trace: Trace) => uPlot.Series} */
function lineOf({ colour, style }) {
  const stroke = paint(colour), level = style === "dashes";
  return { stroke, width: 2, dash: level ? [6 * uPlot.pxRatio, 5 * uPlot.pxRatio] : [], points: { show: !level, size: 6, fill: stroke } };
}

/** @type {(point: Point) => string} */
function describePoint([, speedup, low, high]) {
  return `${format(speedup)}×` + (low === null || low === high ? "" : ` (${format(low)} to ${format(high)})`);
}

/**
 * Returns the counts whose labels have room.
 * @type {(u: uPlot, counts: number[]) => number[]}
 */
function spaced(u, counts) {
  let edge = -Infinity;
  return counts.filter((count) => {
    const x = u.valToPos(count, "x"), half = 3.5 * String(count).length + 3;
    if (x - half < edge) return false;
    edge = x + half;
    return true;
  });
}

/** @type {(u: uPlot, trace: Trace, named: boolean) => void} */
function markKnee(u, { points, knee, colour }, named) {
  const point = points.find(([count]) => count === knee);
  if (!point) return;
  const { ctx, bbox } = u, px = uPlot.pxRatio;
  const x = u.valToPos(knee, "x", true), y = u.valToPos(point[1], "y", true);
  ctx.save();
  ctx.strokeStyle = ctx.fillStyle = paint(colour)();
  ctx.lineWidth = 1.5 * px;
  ctx.setLineDash([]);
  ctx.beginPath();
  ctx.arc(x, y, 7 * px, 0, 2 * Math.PI);
  ctx.stroke();
  ctx.setLineDash([2 * px, 3 * px]);
  ctx.beginPath();
  ctx.moveTo(x, y + 7 * px);
  ctx.lineTo(x, bbox.top + bbox.height);
  ctx.stroke();
  ctx.font = `600 ${12 * px}px system-ui, sans-serif`;
  ctx.textAlign = "center";
  ctx.textBaseline = "bottom";
  ctx.fillText(named ? `knee: ${knee}` : "knee", x, y - 11 * px);
  ctx.restore();
}
