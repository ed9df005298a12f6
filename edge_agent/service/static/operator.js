import { drawPicture, element, every, request, setText } from "/common.js";

const BODY = [[15, 13, 11, 12, 14, 16], [11, 23, 24, 12]];
const HAND = [[0, 1, 2, 3, 4], [0, 5, 6, 7, 8], [9, 10, 11, 12], [13, 14, 15, 16], [0, 17, 18, 19, 20], [5, 9, 13, 17]];
const COLOURS = ["#5eead4", "#fbbf24", "#93c5fd", "#f9a8d4", "#bef264", "#fdba74"];
const SHOWN_S = 60;

function line(pen, points, colour, width, dashes = []) {
  Object.assign(pen, { strokeStyle: colour, lineWidth: width, lineJoin: "round" });
  pen.setLineDash(dashes);
  pen.beginPath();
  for (const [x, y] of points) pen.lineTo(x, y);
  pen.stroke();
}

function drawLandmarks(view) {
  const { width, height } = element("camera");
  const pen = element("camera").getContext("2d");
  const chains = (points, indices, colour) =>
    indices.forEach((chain) =>
      line(pen, chain.map((index) => points[index].map((value) => value * height)), colour, height / 160));
  const box = ([left, top, right, bottom]) =>
    [left * width, top * height, (right - left) * width, (bottom - top) * height];
  if (view.body) chains(view.body, BODY, COLOURS[0]);
  for (const hand of view.hands) chains(hand, HAND, COLOURS[1]);
  pen.fillStyle = "#0b1120b0";
  for (const ignored of view.ignore ?? []) pen.fillRect(...box(ignored));
  line(pen, [], COLOURS[2], 2, [8, 6]);
  if (view.zone) pen.strokeRect(...box(view.zone));
}

function drawScores(view) {
  const { width, height } = element("scores");
  const pen = element("scores").getContext("2d");
  const x = (t) => 60 + (width - 110) * (1 - (view.t - t) / SHOWN_S);
  const y = (score) => 60 + (height - 110) * (1 - score);
  const across = (score) => [[x(view.t - SHOWN_S), y(score)], [x(view.t), y(score)]];
  pen.clearRect(0, 0, width, height);
  Object.assign(pen, { font: "20px system-ui, sans-serif", fillStyle: "#94a3b8", textAlign: "center" });
  for (const score of [0, 0.25, 0.5, 0.75, 1]) {
    line(pen, across(score), "#263149", 1);
    pen.fillText(score, 26, y(score) + 7);
  }
  for (const ago of [60, 45, 30, 15, 0]) pen.fillText(ago ? `−${ago} s` : "now", x(view.t - ago), height - 14);
  let legend = 60;
  Object.entries(view.thresholds).forEach(([name, threshold], index) => {
    const colour = COLOURS[index % COLOURS.length];
    const points = view.scores
      .filter((frame) => name in frame.scores && view.t - frame.t <= SHOWN_S)
      .map((frame) => [x(frame.t), y(frame.scores[name])]);
    line(pen, across(threshold), colour, 2, [10, 8]);
    line(pen, points, colour, 3);
    Object.assign(pen, { fillStyle: colour, textAlign: "left" });
    for (const [px, py] of points) pen.fillRect(px - 4, py - 4, 8, 8);
    const label = `${name} (threshold ${threshold.toFixed(2)})`;
    pen.fillText(label, legend, 28);
    legend += pen.measureText(label).width + 30;
  });
}

function fill(id, rows, heading) {
  const table = element(id);
  table.replaceChildren();
  for (const cells of heading ? [heading, ...rows] : rows) {
    const row = table.insertRow();
    row.className = cells === heading ? "heading" : "";
    for (const cell of cells) row.insertCell().textContent = cell;
  }
}

function showHealth(status) {
  setText("health", status);
  element("health").dataset.status = status;
}

every(200, async () => {
  const view = await (await request("/operator/view")).json();
  setText("source", view.source ?? "");
  setText("state", view.state);
  showHealth(view.status);
  element("faults").replaceChildren(...Object.entries(view.faults).map(([part, message]) =>
    Object.assign(document.createElement("li"), { textContent: `${part}: ${message}` })));
  fill("stages", Object.entries(view.stages).map(([stage, row]) =>
    [stage.replaceAll("_", " "), row.median_ms.toFixed(1), row.p95_ms.toFixed(1)]), ["", "median ms", "95th ms"]);
  fill("about", [
    ["model", view.model ?? ""],
    ...Object.entries(view.backends ?? {}),
    ...Object.entries(view.dropped).map(([part, count]) => [`dropped before the ${part}`, count]),
    ["alerts waiting to be delivered", view.waiting_alerts],
    ["temperature", view.celsius === null ? "not reported" : `${view.celsius.toFixed(0)} °C`],
  ]);
  drawScores(view);
  await drawPicture(element("camera")).then(() => drawLandmarks(view), () => {});
}, () => showHealth("unreachable"));
