/** Draws the table: entities by layer, with shields between them and particles on top. */

import { POSE } from "../link/messages.js";
import { Batch, IMAGE_UNIT } from "./batch.js";
import { Fields } from "./fields.js";
import { bindTexture, newTexture, Program, rgba } from "./gl.js";
import { GlyphAtlas } from "./glyphs.js";
import { lookMesh } from "./meshes.js";
import { Particles } from "./particles.js";
import { PictureTextures } from "./pictures.js";
import { ShieldMeshes } from "./shields.js";

/** @import { Download } from "./gl.js" */
/** @import { MeshData } from "./meshes.js" */
/** @import { Look, Point } from "../link/messages.js" */
/** @import { Scene } from "../link/timeline.js" */

const SHIELD_LAYER = 10; // shields are drawn just below this layer
const IDS_PER_BATCH = 128; // so that a change to one entity reloads only a few
const POSES_PER_ROW = 512; // of the texture, as in mesh.vert
/** The floats of a pose in the texture: x, y, cosine, sine; two scales, two unused; an RGBA tint */
const TEXELS = 12;
const ATLAS_LIFETIME = 5; // seconds for which a full atlas is kept, so that it cannot thrash
const MAX_TRAIL_GAP = 0.25; // seconds

export class Renderer {
  /** @type {WeakMap<Look, MeshData>} */
  #meshes = new WeakMap();
  /** @type {Map<string, Batch>} */
  #batches = new Map();
  /** Where each entity with a trail was in the last frame */
  #trails = { run: "", time: 0, places: /** @type {Map<number, Point>} */ (new Map()) };
  #shields = new ShieldMeshes();
  #atlasMade = 0;
  #gl;
  #programs;
  #poses;
  #atlas;
  #pictures;
  #fields;
  #particles;

  /**
   * @param {HTMLCanvasElement} canvas It shows exactly the table
   * @param {Record<string, string>} shaders
   * @param {Download} download
   */
  constructor(canvas, shaders, download) {
    const gl = canvas.getContext("webgl2", { alpha: false, antialias: false, depth: false });
    if (!gl) throw new Error("WebGL 2 is not available");
    const attributes = ["xy", "uv", "shape", "rgba", "line", "slot"];
    this.#gl = gl;
    this.#programs = [false, true].map(
      (TEXTURED) => new Program(gl, shaders, "mesh", attributes, { TEXTURED }),
    );
    this.#poses = newTexture(gl, gl.NEAREST);
    this.#atlas = new GlyphAtlas(gl);
    this.#pictures = new PictureTextures(gl, download);
    this.#fields = new Fields(gl, shaders, download);
    this.#particles = new Particles(gl, shaders);
    gl.enable(gl.BLEND);
    gl.blendFunc(gl.ONE, gl.ONE_MINUS_SRC_ALPHA);
    gl.pixelStorei(gl.UNPACK_ALIGNMENT, 1);
  }

  /** Whether the last frame lacked a glyph, a picture or a texture that is on its way. */
  get isLoading() {
    return this.#atlas.pending.length > 0 || this.#pictures.isLoading || this.#fields.isLoading;
  }

  /**
   * @param {Scene} scene
   * @param {number} now Seconds
   * @param {boolean} upright Whether to draw the looks that ask for it unrotated, for a watcher
   */
  draw(scene, now, upright) {
    const [gl, { snapshot, looks }] = [this.#gl, scene];
    const [width, height] = snapshot.size;
    const view = [2 / width, 0, 0, 0, -2 / height, 0, -1, 1, 1];
    const pixel = width / gl.drawingBufferWidth;
    const texels = poseTexels(scene, upright);
    const groups = this.#loadBatches(scene, now);
    this.#atlas.drawPending();
    bindTexture(gl, 0, this.#poses);
    const rows = texels.length / TEXELS / POSES_PER_ROW;
    gl.texImage2D(
      gl.TEXTURE_2D,
      0,
      gl.RGBA32F,
      3 * POSES_PER_ROW,
      rows,
      0,
      gl.RGBA,
      gl.FLOAT,
      texels,
    );
    gl.viewport(0, 0, gl.drawingBufferWidth, gl.drawingBufferHeight);
    gl.clear(gl.COLOR_BUFFER_BIT);

    const fields = this.#fields.load(looks);
    for (const { batch, first, layer } of groups) {
      while (fields.length && snapshot.layers[fields[0].row] <= layer) {
        const [{ row, slot }] = fields.splice(0, 1);
        this.#fields.draw(slot, view, texels.subarray(row * TEXELS, (row + 1) * TEXELS), now);
      }
      this.#programs[+batch.isTextured].use({ view, pixel, first, poses: 0, image: IMAGE_UNIT });
      batch.draw(this.#atlas.texture, (picture, slot) => {
        const at = (first + slot) * TEXELS;
        const scale = Math.max(Math.abs(texels[at + 4]), Math.abs(texels[at + 5]));
        return this.#pictures.texture(picture, scale / pixel);
      });
    }
    this.#pictures.update(now);
    this.#particles.advance(now);
    for (const event of scene.events) this.#particles.addEffect(event);
    this.#addTrails(scene, texels, now);
    this.#particles.draw(view);
  }

  /**
   * Return the batches in the order of drawing, each with the row of its first pose.
   * @param {Scene} scene
   * @param {number} now
   */
  #loadBatches({ snapshot: { ids, layers, shields }, looks, events }, now) {
    if (this.#atlas.isFull && now - this.#atlasMade > ATLAS_LIFETIME) {
      this.#gl.deleteTexture(this.#atlas.texture);
      [this.#atlas, this.#meshes, this.#atlasMade] = [new GlyphAtlas(this.#gl), new WeakMap(), now];
    }
    const meshes = this.#shields.of(shields, events, now);
    const groups = [{ key: "shields", layer: SHIELD_LAYER - 0.5, first: ids.length, meshes }];
    const block = (/** @type {number} */ row) => Math.floor(ids[row] / IDS_PER_BATCH);
    looks.forEach((look, row) => {
      if (!row || layers[row] !== layers[row - 1] || block(row) !== block(row - 1)) {
        groups.push({
          key: `${layers[row]} ${block(row)}`,
          layer: layers[row],
          first: row,
          meshes: [],
        });
      }
      const mesh = this.#meshes.get(look) ?? lookMesh(look, this.#atlas);
      this.#meshes.set(look, mesh);
      groups[groups.length - 1].meshes.push(mesh);
    });
    const old = this.#batches;
    this.#batches = new Map();
    const loaded = groups.map(({ key, layer, first, meshes }) => {
      const batch = old.get(key) ?? new Batch(this.#gl);
      old.delete(key);
      this.#batches.set(key, batch);
      batch.load(meshes);
      return { batch, first, layer };
    });
    for (const unused of old.values()) unused.delete();
    return loaded.sort((one, other) => one.layer - other.layer);
  }

  /**
   * @param {Scene} scene
   * @param {Float32Array} texels
   * @param {number} now
   */
  #addTrails({ snapshot: { run, ids }, looks }, texels, now) {
    const last = this.#trails;
    const follows = last.run === run && now - last.time < MAX_TRAIL_GAP;
    this.#trails = { run, time: now, places: new Map() };
    looks.forEach(({ trail, parts: [part] }, row) => {
      if (!(trail && part)) return;
      const [x, y, , , scale, , , , ...tint] = texels.subarray(row * TEXELS, (row + 1) * TEXELS);
      const from = last.places.get(ids[row]);
      this.#trails.places.set(ids[row], [x, y]);
      if (!(follows && from) || (from[0] === x && from[1] === y)) return;
      const paint = "colour" in part ? rgba(part.colour) : [1, 1, 1];
      const rgb = [0, 1, 2].map((channel) => paint[channel] * tint[channel] * tint[3]);
      this.#particles.addTrail(from, [x, y], trail * scale, rgb, now - last.time);
    });
  }
}

/**
 * Return whole rows of the pose texture: the entities' poses, and then the shields'.
 * @param {Scene} scene
 * @param {boolean} upright
 */
function poseTexels({ snapshot: { tints }, poses, shifts, looks }, upright) {
  const rows = Math.floor((looks.length + shifts.length) / POSES_PER_ROW) + 1;
  const texels = new Float32Array(rows * POSES_PER_ROW * TEXELS);
  looks.forEach((look, row) => {
    const [from, to] = [row * POSE, row * TEXELS];
    const angle = upright && look.upright ? 0 : poses[from + 2];
    texels[to] = poses[from];
    texels[to + 1] = poses[from + 1];
    texels[to + 2] = Math.cos(angle);
    texels[to + 3] = Math.sin(angle);
    texels[to + 4] = poses[from + 3];
    texels[to + 5] = poses[from + 4];
    for (let n = 0; n < 4; n++) texels[to + 8 + n] = tints[4 * row + n] / 255;
  });
  for (const [n, shift] of shifts.entries()) {
    texels.set([...shift, 1, 0, 1, 1, 0, 0, 1, 1, 1, 1], (looks.length + n) * TEXELS);
  }
  return texels;
}
