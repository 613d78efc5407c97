// The socket to the dashboard. The page asks for each piece of news only once it has dealt with the
// last, so none can pile up, and none is older than the question.
export const STALE_MS = 1500;
const FRAME_MS = 50;
const GIVE_UP_MS = 8000;

export class Link {
  roundTripMs = null;
  isRefused = false; // by the gate
  extras = {}; // what to ask for with the news
  #socket;
  #seenS = null;
  #askedMs = 0;
  #freshMs = -Infinity;
  #timer;

  constructor(onNews, onOther) {
    Object.assign(this, { onNews, onOther });
    this.#connect();
    // A link that has died without a word would otherwise be waited on for minutes.
    setInterval(() => {
      if (!document.hidden && this.#socket && performance.now() - this.#askedMs > GIVE_UP_MS) this.#drop();
    }, 1000);
  }

  get ageMs() {
    return performance.now() - this.#freshMs;
  }

  get isOpen() {
    return this.#socket?.readyState === WebSocket.OPEN;
  }

  // It says which news the owner was looking at, so that the node can refuse what comes late.
  send(request) {
    if (this.isOpen) this.#socket.send(JSON.stringify({ ...request, seen_s: this.#seenS ?? 0 }));
    return this.isOpen;
  }

  #connect() {
    this.#askedMs = performance.now();
    this.#socket = Object.assign(new WebSocket(new URL("remote", location.href).href.replace(/^http/, "ws")), {
      onopen: () => this.#ask(),
      onclose: () => this.#drop(),
      onmessage: ({ data }) => this.#receive(JSON.parse(data)),
    });
  }

  #drop() {
    Object.assign(this.#socket, { onopen: null, onclose: null, onmessage: null }).close();
    this.#socket = this.#seenS = null;
    clearTimeout(this.#timer);
    // A socket does not tell why it failed.
    fetch("page.css").then(({ status }) => (this.isRefused = status === 403), () => {});
    setTimeout(() => this.#connect(), 1000);
  }

  #ask() {
    this.#askedMs = performance.now();
    this.send({ news: true, ...this.extras });
  }

  #receive(message) {
    if (!("now_s" in message)) return this.onOther(message);
    this.isRefused = false;
    this.roundTripMs = performance.now() - this.#askedMs;
    this.#timer = setTimeout(() => this.#ask(), Math.max(FRAME_MS - this.roundTripMs, 10));
    if (this.roundTripMs > STALE_MS) return;
    [this.#freshMs, this.#seenS] = [this.#askedMs, message.now_s];
    this.onNews(message);
  }
}
