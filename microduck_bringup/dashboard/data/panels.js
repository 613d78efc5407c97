// The small panels: skills, the simulation and recording.
import { byId, figure, make, write } from "./dom.js";

let isRecording = false;

export function watchPanels(send) {
  byId("record").onclick = () => send({ record: !isRecording });
  byId("shove").onclick = () => send({ shove_m_s: Number(byId("shove-speed").value) });
}

export function showSkills({ skills, headline }) {
  const [panel, offered] = [byId("skills"), skills.filter((name) => name !== "sit_toggle")];
  byId("skills-card").hidden = !offered.length;
  if (panel.dataset.names !== String(offered)) {
    panel.dataset.names = offered;
    panel.replaceChildren(...offered.map((name) => {
      const button = make("button", {}, name[0].toUpperCase() + name.slice(1).replaceAll("_", " "));
      button.dataset.service = `skill/${name}`;
      return button;
    }));
  }
  // The state's reason names the move that is under way, or the pose that is held.
  const doing = headline.state === "running" && (headline.reason === "seated" ? "sit" : headline.reason);
  offered.forEach((name, index) => (panel.children[index].ariaPressed = name === doing));
}

export function showSimulation({ plant, can_shove }) {
  byId("simulation").hidden = !["sim", "virtual"].includes(plant?.backend);
  byId("shove").hidden = byId("shove-row").hidden = !can_shove;
  for (const button of document.querySelectorAll("[data-only]")) button.hidden = button.dataset.only !== plant?.backend;
  write("shove-shown", figure(byId("shove-speed").value, 1, " m/s"));
}

export function showRecording(recording) {
  isRecording = ["starting", "on"].includes(recording?.state);
  write("record", isRecording ? "Stop recording" : "Start recording");
  write("recording", recording?.text ?? "Not known.");
  byId("recording-light").hidden = recording?.state !== "on";
}
