/** Sends a player's fingers and keys. The gateway turns fingers that are close into shields. */

const MAX_FINGERS = 20;
const MAX_KEYS = 32;
const MOVE_MS = 15; // the least time between two messages for moves
const REPEAT_MS = 100; // the table lifts the touches of a page that is silent for half a second
const PHONE_PIXELS = 600; // a screen with a shorter side than this is one person's
/** @type {Record<string, string>} */
const KEY_NAMES = {
  ShiftLeft: "lshift",
  ShiftRight: "rshift",
  ControlLeft: "lctrl",
  ControlRight: "rctrl",
  AltLeft: "lalt",
  AltRight: "ralt",
};

export class Touches {
  /** @type {Map<number, [number, number, number]>} An id, x and y, by the browser's pointer id */
  #fingers = new Map();
  /** @type {Map<string, string>} Names, by the key's code */
  #keys = new Map();
  #isMouse = !matchMedia("(pointer: coarse)").matches;
  #enabled = false;
  #lastId = 0;
  #sentAt = 0;
  #timer = 0;
  #canvas;
  #transmit;

  /**
   * @param {HTMLCanvasElement} canvas
   * @param {(message: object) => void} transmit
   */
  constructor(canvas, transmit) {
    this.#canvas = canvas;
    this.#transmit = transmit;
    canvas.addEventListener("pointerdown", (event) => this.#press(event));
    addEventListener("pointermove", (event) => {
      if (this.#move(event)) this.#sendAfter(this.#sentAt + MOVE_MS - performance.now());
    });
    addEventListener("pointerup", (event) => {
      if (this.#move(event)) this.#send(); // apps aim by the position at the release
      if (this.#fingers.delete(event.pointerId)) this.#send();
    });
    addEventListener("pointercancel", (event) => {
      if (this.#fingers.delete(event.pointerId)) this.#send();
    });
    addEventListener("keydown", (event) => this.#pressKey(event));
    addEventListener("keyup", (event) => this.#keys.delete(event.code) && this.#send());
    addEventListener("blur", () => this.#liftAll());
    document.addEventListener("visibilitychange", () => this.#liftAll());
    // A long press would open a menu, and Safari would zoom, whatever `touch-action` says.
    for (const type of ["contextmenu", "touchstart"]) {
      const suppress = (/** @type {Event} */ event) => this.#enabled && event.preventDefault();
      canvas.addEventListener(type, suppress, { passive: false });
    }
  }

  /** @param {boolean} enabled */
  set enabled(enabled) {
    if (enabled === this.#enabled) return;
    this.#enabled = true;
    this.#liftAll();
    this.#enabled = enabled;
  }

  /** @param {PointerEvent} event */
  #press(event) {
    if (!this.#enabled || event.button || this.#fingers.size >= MAX_FINGERS) return;
    this.#isMouse = event.pointerType === "mouse" && !this.#fingers.size;
    this.#fingers.set(event.pointerId, [++this.#lastId, 0, 0]);
    this.#move(event);
    this.#send();
  }

  /**
   * Move the event's finger, and return whether it is down.
   * @param {PointerEvent} event
   */
  #move({ pointerId, clientX, clientY }) {
    const finger = this.#fingers.get(pointerId);
    if (!finger) return false;
    const box = this.#canvas.getBoundingClientRect();
    const [across, down] = [(clientX - box.x) / box.width, (clientY - box.y) / box.height];
    const place = this.#canvas.classList.contains("turned") ? [down, 1 - across] : [across, down];
    [finger[1], finger[2]] = place.map((share) => +Math.min(Math.max(share, 0), 1).toFixed(5));
    return true;
  }

  /** @param {KeyboardEvent} event */
  #pressKey(event) {
    if (!this.#enabled || event.metaKey) return; // macOS sends no release of a key under Command
    if (/^(Arrow|Space)/.test(event.code)) event.preventDefault();
    const plain = /^[a-z]$/i.test(event.key) ? event.key : event.code.replace(/^(Digit|Arrow)/, "");
    const name = KEY_NAMES[event.code] ?? plain.toLowerCase();
    if (event.repeat || !/^\w{1,32}$/.test(name) || this.#keys.size >= MAX_KEYS) return;
    this.#keys.set(event.code, name);
    this.#send();
  }

  #liftAll() {
    this.#fingers.clear();
    this.#keys.clear();
    this.#send();
  }

  #send() {
    if (!this.#enabled) return;
    const isPhone = Math.min(screen.width, screen.height) < PHONE_PIXELS;
    this.#transmit({
      type: "touches",
      device: this.#isMouse ? "remote_mouse" : isPhone ? "phone" : "touchscreen",
      fingers: [...this.#fingers.values()],
      keys: [...this.#keys.values()],
    });
    this.#sentAt = performance.now();
    clearTimeout(this.#timer);
    if (!document.hidden) this.#sendAfter(REPEAT_MS);
  }

  /** @param {number} milliseconds */
  #sendAfter(milliseconds) {
    clearTimeout(this.#timer);
    if (milliseconds > 0) this.#timer = setTimeout(() => this.#send(), milliseconds);
    else this.#send();
  }
}
