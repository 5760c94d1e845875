/** The table's page: it joins the link, the renderer, the sound and the player's touches. */

import { element } from "./dom.js";
import { Hud } from "./hud.js";
import { Link } from "./link/link.js";
import { Timeline } from "./link/timeline.js";
import { Renderer } from "./render/renderer.js";
import { Speaker } from "./speaker.js";
import { Touches } from "./touches.js";

/**
 * @typedef {object} Setup
 * @property {string} language
 * @property {Record<string, string>} words
 * @property {Record<string, string>} shaders
 * @property {string[]} sounds The names of the built-in ones
 */

const MAX_PIXELS = 2560 * 1440; // more would be too slow for the GPU of a TV
const RETRY_MS = 1000;

const canvas = element("table", HTMLCanvasElement);
const stage = element("stage", HTMLElement);

/** @param {Setup} setup */
function start(setup) {
  const token = location.hash.slice(1).replace(/[^\w-]/g, "");
  /** @param {string} path */
  const download = async (path) => {
    const response = await fetch(`/page/${path}`, {
      headers: { authorization: `Bearer ${token}` },
    });
    if (!response.ok) throw new Error(`${path}: ${response.status}`);
    return response.arrayBuffer();
  };
  const timeline = new Timeline();
  const link = new Link(token, timeline);
  const touches = new Touches(canvas, (message) => link.send(message));
  const speaker = new Speaker(download, setup.sounds);
  const hud = new Hud(setup, speaker);
  let renderer = new Renderer(canvas, setup.shaders, download);
  canvas.addEventListener("webglcontextlost", (event) => event.preventDefault());
  canvas.addEventListener("webglcontextrestored", () => {
    renderer = new Renderer(canvas, setup.shaders, download);
  });

  function draw() {
    requestAnimationFrame(draw);
    const now = performance.now() / 1000;
    const problem = link.problem(now);
    touches.enabled = link.plays && !problem;
    hud.showState(problem, link.notice, link.plays);
    const scene = timeline.at(now, link.plays);
    if (!scene) return;
    hud.showScore(scene.snapshot);
    speaker.update(scene, Boolean(problem));
    if (fit(scene.snapshot.size, link.plays) || !problem) renderer.draw(scene, now, !link.plays);
  }
  draw();
}

let layout = "";

/**
 * Make the canvas as large as fits, and return whether it has changed. For a player it is turned
 * if that makes it much larger, as on a phone that is held upright.
 * @param {[number, number]} size The table's, in mm
 * @param {boolean} plays
 */
function fit([width, height], plays) {
  stage.style.setProperty("--aspect", String(width / height));
  const { clientWidth: across, clientHeight: down } = stage;
  const straight = Math.min(across / width, down / height);
  const sideways = Math.min(across / height, down / width);
  const turned = plays && sideways > 1.5 * straight && matchMedia("(pointer: coarse)").matches;
  const zoom = turned ? sideways : straight;
  const pixelsPerMm = Math.min(zoom * devicePixelRatio, Math.sqrt(MAX_PIXELS / width / height));
  const last = layout;
  layout = [width, height, zoom, pixelsPerMm, turned].join();
  if (layout === last) return false;
  canvas.classList.toggle("turned", turned);
  canvas.style.width = `${Math.round(width * zoom)}px`;
  canvas.style.height = `${Math.round(height * zoom)}px`;
  canvas.width = Math.max(Math.round(width * pixelsPerMm), 1);
  canvas.height = Math.max(Math.round(height * pixelsPerMm), 1);
  return true;
}

/** @returns {Promise<Setup>} */
async function loadSetup() {
  for (;;) {
    try {
      return await (await fetch("/page/setup")).json();
    } catch {
      await new Promise((resolve) => setTimeout(resolve, RETRY_MS));
    }
  }
}

addEventListener("hashchange", () => location.reload());
if ("DecompressionStream" in window && document.createElement("canvas").getContext("webgl2")) {
  loadSetup().then(start);
} else {
  element("headline", HTMLElement).textContent = "This browser is too old, or WebGL 2 is off";
}
