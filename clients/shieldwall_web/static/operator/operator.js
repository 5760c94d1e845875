/** The operator's page: it polls the gateway, and sends the operator's commands. */

import { element } from "../dom.js";
import { fillChart, fillTable } from "./figures.js";

/**
 * @typedef {{name: string, rate: number, contacts: number, shields: number}} Source
 * @typedef {{day: string, app: string, visits: number, minutes: number, matches: number}} Usage
 * @typedef {object} Status Only `problems` is there while the server is down.
 * @property {{text: string}[]} problems
 * @property {string} [app]
 * @property {string} scene
 * @property {boolean} demo
 * @property {boolean} open
 * @property {boolean} launcher_locked
 * @property {number} volume
 * @property {string} score
 * @property {number} displays
 * @property {number} tick_rate
 * @property {number} tick_ms
 * @property {number} tick_p99_ms
 * @property {number | null} latency_ms
 * @property {Source[]} sources
 */

const [apps, canvases] = [element("app", HTMLSelectElement), element("canvas", HTMLSelectElement)];
const [lock, volume] = [element("lock", HTMLInputElement), element("volume", HTMLInputElement)];
/** @type {number[]} */
const tickTimes = Array(60).fill(0);
let hasChosenApp = false; // and has not yet switched to it

/** @type {(id: string, text: string) => void} */
const say = (id, text) => element(id, HTMLElement).replaceChildren(text);
/** @param {string} id */
const table = (id) => element(id, HTMLTableElement);

/**
 * Fetch a route under /operator. A refusal is thrown as an error with the gateway's reason.
 * @param {string} path
 * @param {RequestInit} [options]
 */
async function request(path, options) {
  const response = await fetch(`/operator/${path}`, options);
  if (response.status === 401) location.reload(); // the session has ended, so sign in again
  if (!response.ok) throw new Error(await response.text());
  return response;
}

/** @param {string} path */
const get = async (path) => (await request(path)).json();

/** @param {Status} status */
function showStatus(status) {
  const { problems } = status;
  element("health", HTMLElement).classList.toggle("healthy", !problems.length);
  say("verdict", problems.length ? "The table needs attention" : "The table is healthy");
  element("problems", HTMLElement).replaceChildren(
    ...problems.map(({ text }) =>
      Object.assign(document.createElement("li"), { textContent: text }),
    ),
  );
  if (!status.app) return say("playing", "");
  const state = !status.open ? "outside opening hours" : status.demo ? "demo" : status.score;
  say("playing", [status.app, state, `displays: ${status.displays}`].filter(Boolean).join(" · "));
  if (!hasChosenApp && document.activeElement !== apps) {
    const names = [`${status.app}:${status.scene}`, status.app];
    const running = names.find((name) => [...apps.options].some(({ value }) => value === name));
    if (running) apps.value = running;
  }
  lock.checked = status.launcher_locked;
  if (document.activeElement !== volume) volume.value = String(status.volume);
  const rows = status.sources.map((s) => [s.name, Math.round(s.rate), s.contacts, s.shields]);
  fillTable(table("sources"), ["Name", "Hz", "Contacts", "Shields"], rows, "None");
  const rate = `${status.tick_rate.toFixed(1)} ticks a second, p99 ${status.tick_p99_ms.toFixed(1)} ms`;
  say("timing", status.latency_ms ? `${rate}, latency ${status.latency_ms.toFixed(0)} ms` : rate);
  tickTimes.shift();
  tickTimes.push(status.tick_ms);
  fillChart(element("ticks", SVGSVGElement), tickTimes, "ms a tick", ["a minute ago", "now"]);
}

async function showReport() {
  /** @type {{apps: string[], errors: [number, string][]}} */
  const report = await get("report");
  if (!apps.length) apps.append(...report.apps.map((name) => new Option(name)));
  const rows = report.errors.map(([time, text]) => [new Date(1000 * time).toLocaleString(), text]);
  fillTable(table("errors"), ["When", "What"], rows.reverse(), "None");
}

async function showUsage() {
  /** @type {{days: string[], rows: Usage[]}} */
  const { days, rows } = await get("usage");
  const minutes = days.map((day) =>
    rows.reduce((sum, row) => sum + (row.day === day ? row.minutes : 0), 0),
  );
  fillChart(element("days", SVGSVGElement), minutes, "min a day", [days[0] ?? "", "today"]);
  const cells = rows.map((row) => [row.day, row.app, row.visits, row.minutes, row.matches]);
  const header = ["Day", "App", "Visits", "Minutes", "Matches"];
  fillTable(table("usage"), header, cells.reverse(), "Nobody has played yet");
}

async function showCameras() {
  /** @type {number[]} */
  const numbers = await get("cameras");
  const images = numbers.map((number) => {
    const src = `/operator/cameras/${number}?${Date.now()}`;
    return Object.assign(new Image(), { src, alt: `Camera ${number + 1}` });
  });
  await Promise.all(images.map((image) => image.decode()));
  element("cameras", HTMLElement).replaceChildren(...(images.length ? images : ["No images"]));
}

async function listCanvases() {
  /** @type {{name: string}[]} */
  const saved = await get("canvases");
  const listed = [...canvases.options].map((option) => option.value);
  const added = saved.filter(({ name }) => !listed.includes(name));
  canvases.append(...added.map(({ name }) => new Option(name)));
}

/**
 * Call `update` now, and again `seconds` after each call has ended, while the page is visible.
 * @param {number} seconds
 * @param {() => Promise<void>} update
 * @param {(reason: string) => void} onError
 */
async function poll(seconds, update, onError) {
  if (!document.hidden) await update().catch((error) => onError(error.message));
  setTimeout(() => poll(seconds, update, onError), 1000 * seconds);
}

/**
 * Run `action` on a control's event. The control is disabled meanwhile, and a failure is shown.
 * @param {string} id
 * @param {"click" | "change"} event
 * @param {() => Promise<unknown>} action
 */
function on(id, event, action) {
  const control = element(id, HTMLElement);
  control.addEventListener(event, async () => {
    control.toggleAttribute("disabled", true);
    say("notice", "");
    await action().catch((error) => say("notice", error.message));
    control.toggleAttribute("disabled", false);
  });
}

/** @type {(name: string, value?: string | number | boolean) => Promise<Response>} */
const command = (name, value) =>
  request("command", { method: "POST", body: JSON.stringify({ name, value }) });

/** @type {(path: string, method: string, saveAs?: string) => Promise<void>} */
async function download(path, method, saveAs) {
  const response = await request(path, { method });
  const name = saveAs ?? response.headers.get("content-disposition")?.match(/"(.+)"/)?.[1] ?? "";
  const href = URL.createObjectURL(await response.blob());
  Object.assign(document.createElement("a"), { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

apps.addEventListener("change", () => {
  hasChosenApp = true;
});
on("switch", "click", async () => {
  await command("app", apps.value);
  hasChosenApp = false;
});
on("restart", "click", () => command("table.restart"));
on("lock", "change", () => command("table.lock", lock.checked));
on("volume", "change", () => command("table.volume", volume.valueAsNumber));
on("mark", "click", () => download("mark", "POST"));
on("sign-out", "click", () =>
  fetch("/session", { method: "DELETE" }).then(() => location.reload()),
);
for (const format of ["png", "svg"]) {
  on(format, "click", () => {
    const name = canvases.value;
    return download(`canvas?${new URLSearchParams({ format, name })}`, "GET", `${name}.${format}`);
  });
}

const unreachable = /** @type {Status} */ ({
  problems: [{ text: "The gateway does not answer." }],
});
poll(
  1,
  () => get("status").then(showStatus),
  () => showStatus(unreachable),
);
poll(5, showReport, (reason) => fillTable(table("errors"), [], [], reason));
poll(60, showUsage, (reason) => fillTable(table("usage"), [], [], reason));
poll(0.25, showCameras, (reason) => say("cameras", reason));
poll(60, listCanvases, () => {}); // an export gives the reason
