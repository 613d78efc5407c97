// Everything that the duck says is set as text, never as markup.
const byId = (id) => document.getElementById(id);
const PLOT_S = 5;
const STALE_MS = 1500;
const KEYS = {
  KeyW: [1, 0, 0], ArrowUp: [1, 0, 0], KeyS: [-1, 0, 0], ArrowDown: [-1, 0, 0],
  KeyA: [0, 0, 1], ArrowLeft: [0, 0, 1], KeyD: [0, 0, -1], ArrowRight: [0, 0, -1],
  KeyZ: [0, 1, 0], KeyC: [0, -1, 0],
};

let socket;
let heardMs = -Infinity;
let rows = [];
let stick = null;
let stopsToSend = 0;
const keysDown = new Set();

history.replaceState(null, "", location.pathname); // the token is in a cookie by now

function connect() {
  socket = new WebSocket(new URL("control", location.href).href.replace(/^http/, "ws"));
  socket.onmessage = ({ data }) => {
    const news = JSON.parse(data);
    if ("reply" in news) showReply(news.reply, news.success);
    else show(news);
  };
  socket.onclose = () => {
    letGo();
    setTimeout(connect, 1000);
  };
}

function send(request) {
  if (socket.readyState === WebSocket.OPEN) socket.send(JSON.stringify(request));
  else if (request.service) showReply(`${request.service} was NOT sent: no connection`, false);
}

function showReply(text, success) {
  byId("reply").textContent = text;
  byId("reply").className = success ? "" : "refused";
}

function showState(state, reason, kind = state) {
  byId("state").textContent = state;
  byId("state").className = kind;
  byId("reason").textContent = reason;
}

const figure = (value, digits, unit) => (value == null ? "–" : `${Number(value).toFixed(digits)} ${unit}`);

function show(news) {
  heardMs = performance.now();
  const plant = news.plant ?? {};
  if (news.state) showState(news.state, news.reason);
  else showState("no policy", plant.fault ?? (news.plant ? "only the plant is running" : "no plant either"), "lost");
  document.body.classList.toggle("stale", !news.is_live);
  byId("stand-up").hidden = !["sim", "virtual"].includes(plant.backend);
  byId("battery").textContent = figure(plant.battery_v, 2, "V");
  byId("delay").textContent = figure(plant.delay_s && plant.delay_s * 1000, 1, "ms");
  byId("loss").textContent = figure(news.lost_reads_per_s, 1, "/s");
  byId("loop").textContent = figure(news.loop.rate_hz, 0, "Hz");
  showServos(news.servos);
  showSkills(news.skills);
  if (news.rows.length) {
    const newest = news.rows.at(-1)[0];
    rows = [...rows, ...news.rows].filter(([time]) => time <= newest && time > newest - PLOT_S);
    plot();
  }
}

function showServos(servos) {
  Object.entries(servos).forEach(([joint, servo], index) => {
    if (!byId("servos").rows[index]) {
      const row = byId("servos").insertRow();
      for (let cell = 0; cell < 4; cell++) row.insertCell();
      byId("joint").add(new Option(joint, index, false, joint === "left_knee"));
    }
    const row = byId("servos").rows[index];
    [joint, servo.temperature_c, servo.bad_replies, servo.message].forEach((text, cell) => {
      if (row.cells[cell].textContent !== (text ?? "–")) row.cells[cell].textContent = text ?? "–";
    });
    row.className = (servo.message ?? "ok") === "ok" ? "" : "troubled";
  });
}

function showSkills(skills) {
  if (byId("skills").dataset.names === String(skills)) return;
  byId("skills").dataset.names = skills;
  byId("skills").replaceChildren(...skills.filter((name) => name !== "sit_toggle").map((name) => {
    const button = document.createElement("button");
    button.textContent = name.replaceAll("_", " ");
    button.dataset.service = `skill/${name}`;
    return button;
  }));
}

function plot() {
  const canvas = byId("plot");
  const [width, height, joint] = [canvas.clientWidth, canvas.clientHeight, byId("joint").value];
  [canvas.width, canvas.height] = [width * devicePixelRatio, height * devicePixelRatio];
  const pen = canvas.getContext("2d");
  pen.scale(devicePixelRatio, devicePixelRatio);
  const angles = rows.flatMap((row) => [row[1][joint], row[2][joint] ?? row[1][joint]]);
  const [low, high] = [Math.min(...angles) - 0.05, Math.max(...angles) + 0.05];
  const x = (time) => width - ((rows.at(-1)[0] - time) / PLOT_S) * (width - 64);
  const y = (angle) => 8 + ((high - angle) / (high - low)) * (height - 30);
  const colour = (name) => getComputedStyle(canvas).getPropertyValue(name);
  Object.assign(pen, { font: "12px system-ui", fillStyle: colour("--faint"), textBaseline: "middle", lineWidth: 1.5 });
  for (const angle of [low, (low + high) / 2, high]) pen.fillText(`${angle.toFixed(2)} rad`, 0, y(angle));
  pen.fillText(`${PLOT_S} s ago`, 64, height - 7);
  pen.fillText("now", width - 26, height - 7);
  for (const [column, name] of [[2, "--target"], [1, "--measured"]]) {
    pen.beginPath();
    for (const row of rows) if (row[column][joint] !== null) pen.lineTo(x(row[0]), y(row[column][joint]));
    pen.strokeStyle = colour(name);
    pen.stroke();
  }
}

function drive() {
  const ways = [...[...keysDown].map((code) => KEYS[code]), ...(stick ? [stick] : [])];
  const [ahead, left, turn] = [0, 1, 2].map((axis) => Math.max(-1, Math.min(1, ways.reduce((sum, way) => sum + way[axis], 0))));
  byId("knob").style.translate = `${-turn * 85}% ${-ahead * 85}%`;
  if (ways.length) stopsToSend = 3;
  else if (stopsToSend-- <= 0) return; // an idle page leaves the duck to others
  const speed = Number(byId("speed").value);
  // Commands that wait on a slow link would drive the duck after the hand has let go.
  if (socket.bufferedAmount === 0) send({ twist: [ahead * speed, (left * speed) / 2, turn * speed * 4] });
}

function letGo() {
  keysDown.clear();
  stick = null;
}

function moveStick(event) {
  const box = byId("stick").getBoundingClientRect();
  const share = (at, start, size) => 1 - (2 * (at - start)) / size;
  stick = [share(event.clientY, box.top, box.height), 0, share(event.clientX, box.left, box.width)]
    .map((value) => (Math.abs(value) < 0.15 ? 0 : value));
}

function listenForKeys() {
  addEventListener("keydown", (event) => {
    if (event.code === "Escape") send({ service: "estop" });
    const isForAField = event.code.startsWith("Arrow") && event.target.matches("input, select");
    if (event.code in KEYS && !(isForAField || event.ctrlKey || event.metaKey || event.altKey)) {
      keysDown.add(event.code);
      event.preventDefault();
    }
  });
  addEventListener("keyup", (event) => keysDown.delete(event.code));
  addEventListener("blur", letGo);
}

byId("stick").onpointerdown = (event) => {
  if (event.button !== 0) return;
  byId("stick").setPointerCapture(event.pointerId);
  moveStick(event);
};
byId("stick").onpointermove = (event) => stick && moveStick(event);
byId("stick").onlostpointercapture = () => (stick = null);
// On the way down, so that a finger that slides, or is a second one, still stops the duck.
byId("estop").onpointerdown = () => send({ service: "estop" });
document.onclick = ({ target }) => target.dataset.service && send({ service: target.dataset.service });
document.oninput = ({ target: { dataset, value } }) => dataset.joint && send({ head: { [dataset.joint]: dataset.sign * value } });
document.onvisibilitychange = letGo;
listenForKeys();
byId("view").onload = () => {
  const view = byId("view").contentWindow;
  const onlyTheScene = view.document.createElement("style");
  onlyTheScene.textContent = "body * { visibility: hidden !important } body canvas { visibility: visible !important }";
  view.document.documentElement.append(onlyTheScene);
  // A click in the view would give it our keys, Esc among them.
  view.addEventListener("focus", () => setTimeout(() => window.focus()));
};
byId("view").src = "view/";

connect();
setInterval(drive, 100);
setInterval(() => {
  if (performance.now() - heardMs < STALE_MS || performance.now() < STALE_MS) return;
  showState("no connection", "the controls here do nothing", "lost");
  document.body.classList.add("stale");
  letGo();
}, 250);
