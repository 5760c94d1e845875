/** A glyph atlas, with each outline's shape in the red channel and its glow in the green. */

import { newTexture } from "./gl.js";

/** @import { GL } from "./gl.js" */

/**
 * Each of these is left, top, right and bottom.
 * @typedef {object} Glyph
 * @property {number[]} box In ems from the glyph's origin
 * @property {number[]} cell As shares of the atlas
 */

const SIZE = 4096;
const LEVELS = 4;
const GRID = 2 ** LEVELS; // cells lie on this grid, so that each has its own pixels in every level
const EM = 1000;
const [SMALL, LARGE] = [72, 216]; // pixels in an em
const LARGE_FROM_MM = 48;
const PAD = 2 / 9; // ems around a glyph, for its glow
const REACH = 4; // ems; an outline is cut off this far from its origin
const FRAME_BUDGET_MS = 6;
/** @type {Glyph} */
const BLANK = { box: [0, 0, 0, 0], cell: [0, 0, 0, 0] };

export class GlyphAtlas {
  isFull = false;
  /** @type {(Glyph & {outline: string, em: number})[]} Whose pixels have not been drawn */
  pending = [];
  /** @type {Map<string, Glyph>} */
  #glyphs = new Map();
  /** @type {Map<number, [number, number]>} The next free corner of each shelf, by its height */
  #shelves = new Map();
  #bottom = 0;
  #pen = document.createElement("canvas").getContext("2d", { willReadFrequently: true });
  #gl;

  /** @param {GL} gl */
  constructor(gl) {
    this.#gl = gl;
    this.texture = newTexture(gl, gl.LINEAR_MIPMAP_LINEAR);
    gl.texStorage2D(gl.TEXTURE_2D, LEVELS, gl.RG8, SIZE, SIZE);
  }

  /**
   * Return the glyph for text that is `size` mm high. It is blank if the atlas is full.
   * @param {string} outline SVG path data
   * @param {number} size
   */
  glyph(outline, size) {
    const em = size >= LARGE_FROM_MM ? LARGE : SMALL;
    const glyph = this.#glyphs.get(em + outline) ?? this.#add(outline, em);
    if (glyph !== BLANK) this.#glyphs.set(em + outline, glyph);
    return glyph;
  }

  /** Draw new glyphs for a few milliseconds, so that a page of Japanese stalls no frame. */
  drawPending() {
    const [gl, pen, end] = [this.#gl, this.#pen, performance.now() + FRAME_BUDGET_MS];
    gl.bindTexture(gl.TEXTURE_2D, this.texture);
    while (pen && performance.now() < end) {
      const glyph = this.pending.shift();
      if (!glyph) return;
      const path = new Path2D(glyph.outline);
      for (let level = 0; level < LEVELS; level++) {
        const [x, y, right, bottom] = glyph.cell.map((share) => (share * SIZE) >> level);
        const em = glyph.em / 2 ** level;
        Object.assign(pen.canvas, { width: right - x, height: bottom - y });
        pen.fillRect(0, 0, right - x, bottom - y);
        pen.setTransform(em / EM, 0, 0, em / EM, -glyph.box[0] * em, -glyph.box[1] * em);
        pen.globalCompositeOperation = "lighter";
        pen.fillStyle = "#f00";
        pen.shadowColor = "#0f0";
        pen.shadowBlur = (2 * PAD * em) / 3; // twice the standard deviation
        pen.fill(path);
        const pixels = pen.getImageData(0, 0, right - x, bottom - y);
        gl.texSubImage2D(gl.TEXTURE_2D, level, x, y, gl.RG, gl.UNSIGNED_BYTE, pixels);
      }
    }
  }

  /**
   * Give an outline a cell, by shelf packing.
   * @param {string} outline
   * @param {number} em
   */
  #add(outline, em) {
    const numbers = outline.match(/-?\d{1,6}/g)?.map(Number) ?? [];
    if (numbers.length < 2 || this.isFull) return BLANK;
    const [[left, width], [top, height]] = [0, 1].map((axis) => {
      const values = numbers.filter((_, index) => index % 2 === axis);
      const limits = [Math.min(...values), Math.max(...values)];
      const [low, high] = limits.map((value) => Math.min(Math.max(value / EM, -REACH), REACH));
      return [low - PAD, Math.ceil(((high - low + 2 * PAD) * em) / GRID) * GRID];
    });
    let [x, y] = this.#shelves.get(height) ?? [SIZE, 0];
    if (x + width > SIZE) [x, y, this.#bottom] = [0, this.#bottom, this.#bottom + height];
    this.isFull = y + height > SIZE;
    if (this.isFull) return BLANK;
    this.#shelves.set(height, [x + width, y]);
    const box = [left, top, left + width / em, top + height / em];
    const cell = [x, y, x + width, y + height].map((pixels) => pixels / SIZE);
    this.pending.push({ box, cell, outline, em });
    return { box, cell };
  }
}
