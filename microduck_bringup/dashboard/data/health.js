// The figures of the battery, the board, the bus and the link to the policy.
import { figure, write } from "./dom.js";

export function showHealth(news, roundTripMs) {
  const { plant, loop, link, board } = news ?? {};
  write("battery", figure(plant?.battery_v, 2, " V"));
  write("loop", figure(loop?.rate_hz, 0, " Hz"));
  write("board", figure(board?.temperature_c, 0, " °C"));
  write("delay", figure(plant?.delay_s && plant.delay_s * 1000, 0, " ms"));
  write("worst-delay", figure(plant?.delay_worst_s && plant.delay_worst_s * 1000, 0, " ms"));
  write("loss", figure(news?.lost_reads_per_s, 1, " /s"));
  write("lost-commands", figure(link?.loss_percent, 1, " %"));
  write("gap", figure(link?.longest_gap_ms, 0, " ms"));
  write("round-trip", figure(roundTripMs, 0, " ms"));
  write("health-warnings", healthWarnings(news).join(" "));
}

function healthWarnings(news) {
  return Object.entries({ Link: news?.link, Board: news?.board })
    .filter(([, part]) => (part?.message ?? "ok") !== "ok")
    .map(([name, part]) => `${name}: ${part.message}.`);
}
