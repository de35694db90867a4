"use strict";

/** @type {{curves: ?Curve[], timelines: ?Timeline[]}} */
const page = JSON.parse(document.getElementById("data").textContent);

if (page.curves?.length) {
  const figure = element("div", "");
  document.getElementById("sweep").prepend(figure);
  drawCurves(figure, page.curves.map((c) => ({ ...c, points: c.points ?? [] })));
}
page.timelines?.forEach((t, i) => drawTimeline(document.querySelector("main"), t, `timeline ${i}`));
