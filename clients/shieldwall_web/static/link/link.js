/** The WebSocket to the gateway. It acknowledges what it has read, and reconnects by itself. */

import { readMessage } from "./messages.js";

/** @import { Message } from "./messages.js" */
/** @import { Timeline } from "./timeline.js" */

/** @type {Record<number, string>} */
const CLOSE_REASONS = { 4401: "uninvited", 4503: "full" };
const MAX_UNSENT_BYTES = 4096; // past it, touches would arrive too late to mean anything
const SETTLED_AFTER = 60; // messages; a connection that worked so long is tried again at once
// Seconds
const SILENCE = 1.5; // after which the link is shown as down
const FIRST_PATIENCE = 4; // of silence before reconnecting; it doubles, for a very slow link
const MAX_PATIENCE = 32;
const ACK_INTERVAL = 0.1;
const RETRY = 0.5;
const REFUSED_RETRY = 5;

export class Link {
  plays = false;
  /** Why an invited browser does not play, or "" */
  notice = "";
  /** @type {WebSocket | undefined} */
  #socket;
  #tab = tabName();
  #refusal = "";
  #hasShown = false;
  #isTableUp = false;
  #heardAt = 0;
  #checkedAt = 0;
  #patience = FIRST_PATIENCE;
  #read = 0;
  #readAt = 0;
  #acknowledged = 0;
  #acknowledgedAt = 0;
  #ackTimer = 0;
  #token;
  #timeline;

  /**
   * @param {string} token An invitation's, or ""
   * @param {Timeline} timeline Gets the snapshots and looks
   */
  constructor(token, timeline) {
    this.#token = token;
    this.#timeline = timeline;
    document.addEventListener("visibilitychange", () => this.#acknowledge());
    this.#connect();
  }

  /**
   * Return why the table cannot be shown, or "". Call it for each frame: it notices a dead socket.
   * @param {number} now Seconds
   */
  problem(now) {
    // While the page was hidden or frozen, it was not the gateway that was silent.
    if (document.hidden || now - this.#checkedAt > SILENCE / 2) this.#heardAt = now;
    this.#checkedAt = now;
    if (this.#socket && now - this.#heardAt > this.#patience) {
      this.#patience = Math.min(2 * this.#patience, MAX_PATIENCE);
      this.#reconnect("");
    }
    if (this.#isTableUp && now - this.#heardAt < SILENCE) return "";
    return this.#refusal || (this.#hasShown ? "down" : "waiting");
  }

  /** @param {object} message */
  send(message) {
    const socket = this.#socket;
    if (socket?.readyState === WebSocket.OPEN && socket.bufferedAmount < MAX_UNSENT_BYTES) {
      socket.send(JSON.stringify(message));
    }
  }

  #connect() {
    const url = `${location.origin.replace("http", "ws")}/page/socket?tab=${this.#tab}`;
    // As a subprotocol, the token is in no URL and so in no proxy's log.
    const socket = new WebSocket(url, [...new Set(["shieldwall", this.#token])].filter(Boolean));
    this.#socket = socket;
    this.#heardAt = performance.now() / 1000;
    this.#read = this.#acknowledged = 0;
    let received = 0;
    let reading = Promise.resolve();
    socket.binaryType = "arraybuffer";
    socket.onclose = ({ code }) => this.#reconnect(CLOSE_REASONS[code] ?? "");
    socket.onmessage = ({ data }) => {
      const arrival = performance.now() / 1000;
      const decoded = readMessage(data);
      const count = ++received;
      this.#heardAt = arrival;
      reading = reading.then(async () => {
        const message = await decoded;
        if (socket !== this.#socket) return;
        this.#take(message, arrival);
        this.#read = count;
        this.#readAt = performance.now() / 1000;
        if (count === received) this.#acknowledge(); // after a freeze, the whole backlog at once
      });
    };
  }

  /** @param {string} refusal */
  #reconnect(refusal) {
    if (this.#socket) this.#socket.onclose = this.#socket.onmessage = null;
    this.#socket?.close();
    this.#socket = undefined;
    this.#refusal = refusal;
    this.#isTableUp = false;
    const seconds = refusal ? REFUSED_RETRY : this.#read > SETTLED_AFTER ? 0 : RETRY;
    setTimeout(() => this.#connect(), 1000 * seconds * (0.5 + Math.random()));
  }

  /**
   * @param {Message} message
   * @param {number} arrival
   */
  #take(message, arrival) {
    this.#refusal = "";
    if (message.type === "state") {
      ({ plays: this.plays, notice: this.notice } = message);
      this.#isTableUp &&= message.up;
      return;
    }
    this.#timeline.add(message, arrival);
    if (message.type === "snapshot") this.#hasShown = this.#isTableUp = true;
  }

  /** The gateway sends only a few messages ahead of this, so a hidden page gets none. */
  #acknowledge() {
    const now = performance.now() / 1000;
    const wait = this.#acknowledgedAt + ACK_INTERVAL - now;
    clearTimeout(this.#ackTimer);
    if (document.hidden || this.#read === this.#acknowledged) return;
    if (wait > 0) {
      this.#ackTimer = setTimeout(() => this.#acknowledge(), 1000 * wait);
      return;
    }
    [this.#acknowledged, this.#acknowledgedAt] = [this.#read, now];
    const held = Math.min(now - this.#readAt, 1);
    this.#socket?.send(JSON.stringify({ type: "ack", count: this.#read, held }));
  }
}

/** Return a random name, by which the table knows this page again after a lost connection. */
function tabName() {
  return crypto.getRandomValues(new Uint32Array(2)).join("-");
}
