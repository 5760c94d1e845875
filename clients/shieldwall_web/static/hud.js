/** All of the page that is not the table: the score, the records, the state of the link, and the buttons. */

import { element } from "./dom.js";

/** @import { Snapshot } from "./link/messages.js" */
/** @import { Speaker } from "./speaker.js" */
/** @import { Setup } from "./table.js" */

const IDLE_MS = 5000; // after which the buttons fade out
const NOTICE_MS = 8000;

export class Hud {
  #words;
  #state = "";
  #score = "";
  #idleTimer = 0;
  #noticeTimer = 0;

  /**
   * @param {Setup} setup
   * @param {Speaker} speaker
   */
  constructor({ words, language }, speaker) {
    this.#words = words;
    document.documentElement.lang = language;
    const sound = element("sound", HTMLElement);
    const fullscreen = element("fullscreen", HTMLElement);
    element("sound-hint", HTMLElement).textContent = sound.title = words.sound;
    fullscreen.title = words.fullscreen;
    fullscreen.hidden = !document.fullscreenEnabled;
    fullscreen.addEventListener("click", () => {
      if (document.fullscreenElement) document.exitFullscreen();
      else document.documentElement.requestFullscreen();
    });

    // Browsers allow sound only after a tap or a key. Any will do, until the button has muted it.
    let muted = false;
    /** @param {Event} event */
    const onGesture = (event) => {
      if (event.type === "click" && event.composedPath().includes(sound)) muted = speaker.isOn;
      else if (event.composedPath().includes(sound)) return;
      speaker.turn(!muted);
      sound.setAttribute("aria-pressed", String(!muted));
    };
    for (const type of ["click", "pointerup", "keydown"]) addEventListener(type, onGesture);
    for (const type of ["pointermove", "pointerdown", "focusin"]) {
      addEventListener(type, (event) => {
        // The buttons must not come back over the table while someone is playing on it.
        const isPlaying = document.body.dataset.role === "player";
        if (!(isPlaying && event.target instanceof HTMLCanvasElement)) this.#showButtons();
      });
    }
    document.addEventListener("visibilitychange", keepScreenOn);
    keepScreenOn();
  }

  /**
   * @param {string} problem Why the table is not shown, as a key of the words, or ""
   * @param {string} notice Why an invited browser does not play, likewise
   * @param {boolean} plays
   */
  showState(problem, notice, plays) {
    const last = this.#state;
    this.#state = [problem, notice, plays].join();
    if (this.#state === last) return;
    document.body.dataset.role = plays ? "player" : "watcher";
    document.body.dataset.link = problem || "up";
    element("cover", HTMLElement).hidden = !problem;
    element("headline", HTMLElement).textContent = this.#words[problem] ?? "";
    const line = element("notice", HTMLElement);
    line.hidden = !notice || Boolean(problem);
    line.textContent = notice && `${this.#words.watching}. ${this.#words[notice]}`;
    clearTimeout(this.#noticeTimer);
    if (notice === "expired") {
      this.#noticeTimer = setTimeout(() => line.toggleAttribute("hidden", true), NOTICE_MS);
    }
    this.#showButtons();
  }

  /** @param {Snapshot} snapshot */
  showScore({ score, records, tick }) {
    document.body.dataset.tick = String(tick);
    const last = this.#score;
    this.#score = JSON.stringify([score, records]);
    if (this.#score === last) return;
    const pieces = element("score", HTMLElement);
    pieces.replaceChildren(
      ...score.map(([text, colour]) => {
        const piece = document.createElement("span");
        piece.textContent = text;
        piece.style.color = `#${colour.toString(16).padStart(8, "0")}`;
        return piece;
      }),
    );
    element("records", HTMLElement).textContent = records;
    for (const line of [pieces, element("records", HTMLElement)]) {
      line.style.setProperty("--letters", String(line.textContent.length || 1));
    }
  }

  #showButtons() {
    document.body.classList.remove("idle");
    clearTimeout(this.#idleTimer);
    this.#idleTimer = setTimeout(() => document.body.classList.add("idle"), IDLE_MS);
  }
}

/** Browsers offer this only over HTTPS and on localhost. */
function keepScreenOn() {
  if (!document.hidden) navigator.wakeLock?.request().catch(() => {});
}
