// The stick, the side-step buttons and the keys, as one velocity. A way is [ahead, left, turn].
import { byId, figure, write } from "./dom.js";

const KEYS = {
  KeyW: [1, 0, 0], ArrowUp: [1, 0, 0], KeyS: [-1, 0, 0], ArrowDown: [-1, 0, 0],
  KeyA: [0, 0, 1], ArrowLeft: [0, 0, 1], KeyD: [0, 0, -1], ArrowRight: [0, 0, -1],
  KeyZ: [0, 1, 0], KeyC: [0, -1, 0],
};
const DEAD_ZONE = 0.15;
const clamp = (value) => Math.max(-1, Math.min(1, value));

export class Drive {
  #held = new Map(); // by key or element
  #stopsToSend = 0;
  #isAllowed = false;

  constructor(send) {
    this.send = send;
    this.#watchPointer(byId("stick"), (event) => this.#stickWay(event));
    for (const button of document.querySelectorAll(".aside")) {
      this.#watchPointer(button, () => [0, Number(button.dataset.way), 0]);
    }
    addEventListener("keydown", (event) => this.#onKeyDown(event));
    addEventListener("keyup", ({ code }) => this.#release(code));
    addEventListener("blur", () => this.letGo());
    document.addEventListener("visibilitychange", () => this.letGo());
    setInterval(() => this.#tick(), 100);
  }

  // After a break, the duck waits for a new touch.
  allow(isAllowed, topSpeed) {
    this.#isAllowed = isAllowed;
    if (!isAllowed) this.letGo();
    else if (byId("speed").max !== String(topSpeed)) byId("speed").max = topSpeed;
  }

  letGo() {
    this.#held.clear();
  }

  #hold(what, way) {
    if (!this.#isAllowed) return;
    this.#held.set(what, way);
    this.#tick();
  }

  #release(what) {
    if (this.#held.delete(what)) this.#tick();
  }

  #tick() {
    const ways = [...this.#held.values()];
    const [ahead, left, turn] = [0, 1, 2].map((axis) => clamp(ways.reduce((sum, way) => sum + way[axis], 0)));
    const speed = Number(byId("speed").value);
    byId("knob").style.translate = `${-clamp(turn + left) * 85}% ${-ahead * 85}%`;
    write("speed-shown", figure(speed, 2, " m/s"));
    if (ways.length) this.#stopsToSend = 3;
    else if (this.#stopsToSend-- <= 0) return; // an idle page leaves the duck to others
    this.send([ahead * speed, (left * speed) / 2, Math.max(-3, Math.min(3, turn * speed * 4))]);
  }

  #watchPointer(element, wayOf) {
    element.onpointerdown = (event) => {
      if (event.button !== 0) return;
      element.setPointerCapture(event.pointerId);
      this.#hold(element, wayOf(event));
    };
    element.onpointermove = (event) => this.#held.has(element) && this.#held.set(element, wayOf(event));
    element.onlostpointercapture = () => this.#release(element);
    element.oncontextmenu = (event) => event.preventDefault(); // a long press is a walk
  }

  #stickWay({ clientX, clientY }) {
    const box = byId("stick").getBoundingClientRect();
    const [ahead, across] = [(clientY - box.top) / box.height, (clientX - box.left) / box.width]
      .map((share) => clamp(1 - 2 * share))
      .map((value) => (Math.abs(value) < DEAD_ZONE ? 0 : value));
    return byId("stick-aside").checked ? [ahead, across, 0] : [ahead, 0, across];
  }

  // A key either drives or works the control in focus, from when it goes down until it comes up.
  #onKeyDown(event) {
    const { code, target } = event;
    if (event.repeat) return this.#held.has(code) && event.preventDefault();
    if (event.ctrlKey || event.metaKey || event.altKey) return this.letGo(); // it may hide a key's release
    const isForAField = target.matches(code.startsWith("Arrow") ? "input:not([type=checkbox])" : "input[type=text]");
    if (target.matches(".aside") && ["Space", "Enter"].includes(code)) {
      this.#hold(code, [0, Number(target.dataset.way), 0]);
    } else if (code in KEYS && !isForAField && byId("use-keys").checked) {
      event.preventDefault();
      this.#hold(code, KEYS[code]);
    }
  }
}
