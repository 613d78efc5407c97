// The table of servos, and the plot of the one that is chosen in it.
import { byId, figure, make, write } from "./dom.js";

const PLOT_S = 5;
const AXIS_PX = 68;
let rows = [];
let isLive = false;
let isInSight = false;

new IntersectionObserver((entries) => {
  isInSight = entries.at(-1).isIntersecting;
  plot();
}).observe(byId("plot"));
byId("servos").onchange = plot;

export function showServos(news) {
  const table = byId("servos");
  if (news && !table.rows.length) table.append(...Object.keys(news.servos).map(makeRow));
  for (const row of table.rows) {
    const [servo, trouble] = [news?.servos[row.dataset.servo], news?.troubles[row.dataset.servo]];
    write(row.cells[1], figure(servo?.temperature_c, 1, ""));
    write(row.cells[2], servo?.bad_replies ?? "–");
    write(row.cells[3], trouble ?? servo?.message ?? "unknown");
    row.className = trouble ? "troubled" : "";
  }
  isLive = Boolean(news?.is_live);
  if (news?.rows.length) {
    const newest = news.rows.at(-1)[0];
    rows = [...rows, ...news.rows].filter(([time]) => time <= newest && time > newest - PLOT_S);
  }
  if (isInSight) plot();
}

function makeRow(joint, slot) {
  const choice = make("input", { type: "radio", name: "joint", value: slot, checked: joint === "left_knee" });
  const row = make("tr", {}, make("td", {}, make("label", { className: "choice" }, choice, joint)), make("td"), make("td"), make("td"));
  row.dataset.servo = joint;
  return row;
}

function plot() {
  const [canvas, choice] = [byId("plot"), byId("servos").querySelector(":checked")];
  const [width, height] = [canvas.clientWidth, canvas.clientHeight];
  [canvas.width, canvas.height] = [width * devicePixelRatio, height * devicePixelRatio];
  write("plotted", `${choice?.closest("tr").dataset.servo ?? ""}${isLive ? "" : " (not live)"}`);
  if (!choice || !rows.length) return;
  const [pen, slot] = [canvas.getContext("2d"), choice.value];
  pen.scale(devicePixelRatio, devicePixelRatio);
  const angles = rows.flatMap((row) => [row[1][slot], row[2][slot] ?? row[1][slot]]);
  const [low, high] = [Math.min(...angles) - 0.05, Math.max(...angles) + 0.05];
  const x = (time) => width - ((rows.at(-1)[0] - time) / PLOT_S) * (width - AXIS_PX);
  const y = (angle) => 8 + ((high - angle) / (high - low)) * (height - 34);
  const colour = (name) => getComputedStyle(canvas).getPropertyValue(name);
  Object.assign(pen, { font: "13px system-ui", fillStyle: colour("--faint"), textBaseline: "middle", lineWidth: 1.5 });
  for (const angle of [low, (low + high) / 2, high]) pen.fillText(figure(angle, 2, " rad"), 0, y(angle));
  pen.fillText(`${PLOT_S} s before`, AXIS_PX, height - 8);
  pen.textAlign = "right";
  pen.fillText(isLive ? "now" : "the last sample", width, height - 8);
  for (const [column, name, dashes] of [[2, "--target", [4, 2]], [1, "--measured", []]]) {
    pen.beginPath();
    rows.forEach((row, index) => {
      const isJoined = rows[index - 1]?.[column][slot] != null && row[0] - rows[index - 1][0] < 0.5;
      if (row[column][slot] !== null) pen[isJoined ? "lineTo" : "moveTo"](x(row[0]), y(row[column][slot]));
    });
    pen.strokeStyle = colour(name);
    pen.setLineDash(dashes);
    pen.stroke();
  }
}
