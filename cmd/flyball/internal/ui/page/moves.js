"use strict";
// The list of a limit's moves, under its panel.

/** @typedef {{time: number, from: number, to: number, reason: string}} Move */

/**
 * Adds the list to parent, and returns a function that has it show the moves in a span of time.
 * @type {(parent: HTMLElement, series: Series[], whole: {min: number, max: number}) => (span: {min: number, max: number}) => void}
 */
function listMoves(parent, series, whole) {
  const named = series.length > 1, unlisted = series.reduce((sum, s) => sum + (s.unlisted ?? 0), 0);
  /** @type {(tag: string, ...cells: (Node | string)[]) => HTMLElement} */
  const row = (tag, time, name, ...rest) => element("tr", "", ...[time, ...(named ? [name] : []), ...rest].map((cell) => element(tag, "", cell)));
  const moves = series.flatMap((s) => s.moves.map(({ time, from, to, reason }) => ({
    time,
    row: row("td", clock(time, 0.001), legend({ ...s, name: s.group || s.name }), from ? `${from} → ${to}` : `${to}`, reason),
  }))).sort((a, b) => a.time - b.time);

  const summary = element("summary", ""), body = element("tbody", "");
  const table = element("table", "", element("thead", "", row("th", "Time", "Limiter", "Limit", "Reason")), body);
  const list = element("details", "moves", summary, element("div", "table", table));
  list.open = true;
  list.ondblclick = (event) => event.stopPropagation(); // it selects a word, and is no reason to zoom out
  parent.append(list);

  return (span) => {
    const shown = moves.filter((m) => span === whole || (m.time >= span.min && m.time <= span.max));
    body.replaceChildren(...shown.map((m) => m.row));
    const count = span === whole ? `${moves.length}` : `${shown.length} of ${moves.length}`;
    summary.textContent = `Moves of the limit: ${count}${unlisted ? `, and ${unlisted} later ones that are not listed` : ""}`;
  };
}
