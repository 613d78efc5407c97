// The last black box, in words and as a replay. It has its own view, so it is never taken for now.
import { byId, figure, make, write } from "./dom.js";
import { View } from "./view.js";

const ASK_AGAIN_MS = 15000;

export class BlackBox {
  #box = {};
  #view;
  #player;
  #askedFor;
  #askedMs = -Infinity;
  #shownFor;

  constructor(link) {
    this.link = link;
    byId("replay-time").oninput = () => this.#draw();
    byId("play").onclick = () => this.#play(!this.#player);
    byId("black-box").ontoggle = () => this.#play(false);
  }

  // `version` changes when a box is saved.
  note(version) {
    if (!byId("black-box").open || version === this.#shownFor || performance.now() - this.#askedMs < ASK_AGAIN_MS) return;
    [this.#askedFor, this.#askedMs] = [version, performance.now()];
    write("verdict", "Reading the black box…");
    this.link.send({ black_box: true });
  }

  show(box) {
    [this.#box, this.#shownFor, this.#askedMs] = [box, this.#askedFor, -Infinity];
    this.#play(false);
    write("verdict", box.verdict);
    const events = (box.events ?? []).map(({ seconds, text }) => `${figure(seconds, 2, " s")}: ${text}`);
    const lines = [...events, (box.findings ?? []).map((line) => line.trim()).join("; ").replace(/([:.]);/g, "$1"), box.file];
    byId("box-events").replaceChildren(...lines.filter(Boolean).map((line) => make("li", {}, line)));
    byId("replay").hidden = !box.frames?.length;
    if (!box.frames?.length) return;
    this.#view ??= new View(byId("replay-view"));
    write("replay-note", `Replay of ${box.time}`);
    byId("replay-time").max = box.frames.length - 1;
    byId("replay-time").value = box.frames.findLastIndex(([seconds]) => seconds <= 0);
    this.#draw();
  }

  #play(on) {
    const slider = byId("replay-time");
    this.#player = clearInterval(this.#player);
    write("play", on ? "Pause" : "Play");
    if (!on) return;
    if (this.#box.frames[slider.value][0] > -0.1) slider.value = 0;
    this.#player = setInterval(() => {
      slider.stepUp();
      this.#draw();
      if (slider.value === slider.max) this.#play(false);
    }, this.#box.frame_s * 1000);
  }

  #draw() {
    const [seconds, pose] = this.#box.frames[byId("replay-time").value];
    write("replay-shown", (byId("replay-time").ariaValueText = figure(seconds, 2, " s")));
    this.#view.show(pose, []);
  }
}
