// The head's sliders follow the duck, except while a hand is on them.
import { figure, write } from "./dom.js";

const ECHO_MS = 1500; // for a command to come back in the news
const sliders = [...document.querySelectorAll("[data-joint]")];
const movedMs = new Map();

export function watchHead(send) {
  for (const slider of sliders) {
    slider.oninput = () => {
      movedMs.set(slider, performance.now());
      send({ head: { [slider.dataset.joint]: slider.dataset.sign * slider.value } });
    };
  }
}

export function showHead(head) {
  for (const slider of sliders) {
    const [joint, sign] = [head[slider.dataset.joint], Number(slider.dataset.sign)];
    write(slider.nextElementSibling, figure((sign * joint?.measured_rad * 180) / Math.PI, 0, "°"));
    slider.disabled = !joint;
    if (!joint || performance.now() - movedMs.get(slider) < ECHO_MS) continue;
    // In whole steps, so that zero is one of them.
    const ends = joint.range_rad.map((end) => (Math.trunc(sign * end / slider.step * 1.001) * slider.step).toFixed(2));
    const [min, max] = ends.sort((a, b) => a - b);
    if (slider.min !== min || slider.max !== max) Object.assign(slider, { min, max });
    slider.value = sign * joint.asked_rad;
  }
}
