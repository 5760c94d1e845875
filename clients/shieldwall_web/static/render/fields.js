/** Draws the `field` parts of looks with field.frag. docs/formats.md describes its textures. */

import { bindTexture, newTexture, Program, square } from "./gl.js";
import { unpackGrid } from "./grid.js";

/** @import { Download, GL } from "./gl.js" */
/** @import { Field, Grid, Look } from "../link/messages.js" */
/** @typedef {Record<"cells" | "palette" | "flow", WebGLTexture> & {field?: Field}} Slot */

const MAX_FIELDS = 8;
const UNITS = { cells: 4, palette: 5, flow: 6, noise: 7 }; // the meshes use the lower ones
const PERIOD = 100; // seconds, after which the shader's motion repeats
const SHADOW_STEPS = [1, 2, 3, 5, 8, 12]; // cells along the diagonal towards the sun
const SUN_SLOPE = 0.35;
const PALETTE_SIZE = 1024;
const NOISE_SIDE = 256;

export class Fields {
  /** Whether the noise texture has not come yet */
  isLoading = true;
  /** @type {Slot[]} */
  #slots = [];
  /** @type {Map<string, Program>} One for each set of features, so that none costs if unused */
  #programs = new Map();
  #gl;
  #shaders;
  #array;
  #noise;
  #cellFormat;

  /**
   * @param {GL} gl
   * @param {Record<string, string>} shaders
   * @param {Download} download
   */
  constructor(gl, shaders, download) {
    this.#gl = gl;
    this.#shaders = shaders;
    this.#array = square(gl, 0);
    this.#cellFormat = gl.getExtension("OES_texture_float_linear") ? gl.RGBA32F : gl.RGBA16F;
    this.#noise = newTexture(gl, gl.LINEAR, gl.REPEAT);
    this.#write(this.#noise, 1, Uint8Array.of(128, 128, 128, 128));
    download("noise").then((tile) => {
      this.#write(this.#noise, NOISE_SIDE, new Uint8Array(tile));
      this.isLoading = false;
    });
  }

  /**
   * Load the fields of these looks, and return each one's slot with its look's row.
   * @param {Look[]} looks
   */
  load(looks) {
    const gl = this.#gl;
    const shown = [];
    for (const [row, { parts }] of looks.entries()) {
      for (const field of parts) {
        if (field.part !== "field" || shown.length === MAX_FIELDS) continue;
        this.#slots[shown.length] ??= {
          cells: newTexture(gl),
          palette: newTexture(gl, gl.NEAREST),
          flow: newTexture(gl),
        };
        shown.push({ row, slot: this.#update(this.#slots[shown.length], field) });
      }
    }
    return shown;
  }

  /**
   * @param {Slot} slot
   * @param {number[]} view The matrix from the table to clip space
   * @param {Float32Array} texels Its entity's pose and tint, as in the pose texture
   * @param {number} now Seconds
   */
  draw({ field, cells, palette, flow }, view, texels, now) {
    if (!field) return;
    const [gl, { at, width, values, contours, grain, ripples }] = [this.#gl, field];
    const [x, y, cos, sin, xScale, yScale, , , ...tint] = texels;
    const [across, down] = [
      [cos * xScale, sin * xScale],
      [-sin * yScale, cos * yScale],
    ];
    const centre = [x, y].map((value, axis) => value + across[axis] * at[0] + down[axis] * at[1]);
    this.#program(field).use({
      ...UNITS,
      view,
      tint,
      contours,
      grain,
      ripples,
      pose: [...across, 0, ...down, 0, ...centre, 1],
      size: [width, (width * values.rows) / values.columns],
      range: rangeOf(field),
      seconds: now % PERIOD,
    });
    bindTexture(gl, UNITS.cells, cells);
    bindTexture(gl, UNITS.palette, palette);
    bindTexture(gl, UNITS.flow, flow);
    bindTexture(gl, UNITS.noise, this.#noise);
    gl.bindVertexArray(this.#array);
    gl.drawArrays(gl.TRIANGLE_STRIP, 0, 4);
  }

  /**
   * @param {Slot} slot
   * @param {Field} field
   */
  #update(slot, field) {
    const old = slot.field;
    slot.field = field;
    if (old === field) return slot;
    // A field that keeps changing is in every snapshot, also in those where it has not.
    const style = (/** @type {Field} */ each) => [each.width, each.relief, rangeOf(each)].join();
    if (!(old && isSameGrid(old.values, field.values) && style(old) === style(field))) {
      this.#write(slot.cells, field.values.columns, cellTexels(field));
    }
    this.#write(slot.palette, PALETTE_SIZE, paletteTexels(field));
    this.#write(slot.flow, field.flow[0]?.columns ?? 1, flowTexels(field));
    return slot;
  }

  /** @param {Field} field */
  #program({ relief, contours, grain, ripples }) {
    const flags = { RELIEF: !!relief, CONTOURS: !!contours, GRAIN: !!grain, RIPPLES: !!ripples };
    const key = Object.values(flags).join();
    const program =
      this.#programs.get(key) ?? new Program(this.#gl, this.#shaders, "field", ["corner"], flags);
    this.#programs.set(key, program);
    return program;
  }

  /**
   * @param {WebGLTexture} texture
   * @param {number} columns
   * @param {Uint8Array | Float32Array} texels Of four numbers each
   */
  #write(texture, columns, texels) {
    const [gl, rows] = [this.#gl, texels.length / 4 / columns];
    const isBytes = texels instanceof Uint8Array;
    const [format, type] = isBytes ? [gl.RGBA8, gl.UNSIGNED_BYTE] : [this.#cellFormat, gl.FLOAT];
    gl.bindTexture(gl.TEXTURE_2D, texture);
    gl.texImage2D(gl.TEXTURE_2D, 0, format, columns, rows, 0, gl.RGBA, type, texels);
  }
}

/** @param {Field} field */
function rangeOf({ palette }) {
  return [palette[0][0], palette[palette.length - 1][0]];
}

/**
 * @param {Grid} one
 * @param {Grid} other
 */
function isSameGrid(one, other) {
  const header = (/** @type {Grid} */ grid) =>
    [
      grid.rows,
      grid.columns,
      grid.base,
      grid.step,
      grid.codes.byteLength,
      new Uint32Array(grid.large),
    ].join();
  const codes = new Uint8Array(other.codes);
  return header(one) === header(other) && new Uint8Array(one.codes).every((c, n) => c === codes[n]);
}

/**
 * Return each cell's value as a share of the palette, its two slopes, and its sunlight.
 * @param {Field} field
 */
function cellTexels(field) {
  const [{ rows, columns }, [low, high]] = [field.values, rangeOf(field)];
  const shares = unpackGrid(field.values).map((v) =>
    Math.min(Math.max((v - low) / (high - low), 0), 1),
  );
  const height = ((high - low) * field.relief * columns) / Math.max(field.width, 1); // in cells
  const texels = new Float32Array(4 * shares.length);
  for (let y = 0, cell = 0; y < rows; y++) {
    const [up, down] = [+(y > 0), +(y < rows - 1)];
    for (let x = 0; x < columns; x++, cell++) {
      const [left, right] = [+(x > 0), +(x < columns - 1)];
      let shade = 0;
      for (const n of SHADOW_STEPS) {
        if (n > x || n > y) break;
        const rise = (shares[cell - n * (columns + 1)] - shares[cell]) * height;
        shade = Math.max(shade, rise / (n * Math.SQRT2) - SUN_SLOPE);
      }
      const [above, below] = [shares[cell - up * columns], shares[cell + down * columns]];
      texels[4 * cell] = shares[cell];
      texels[4 * cell + 1] =
        ((shares[cell + right] - shares[cell - left]) * height) / (left + right);
      texels[4 * cell + 2] = ((below - above) * height) / (up + down);
      texels[4 * cell + 3] = 1 - Math.min(shade * 3, 1);
    }
  }
  return texels;
}

/**
 * Return a row of colours with premultiplied alpha.
 * @param {Field} field
 */
function paletteTexels(field) {
  const [low, high] = rangeOf(field);
  const stops = field.palette.map(([value, bytes]) => {
    const [red, green, blue, alpha] = new Uint8Array(bytes);
    return { value, colour: [...[red, green, blue].map((c) => (c * alpha) / 255), alpha] };
  });
  const texels = new Uint8Array(4 * PALETTE_SIZE);
  for (let n = 0, next = 1; n < PALETTE_SIZE; n++) {
    const value = low + ((high - low) * n) / (PALETTE_SIZE - 1);
    while (next < stops.length - 1 && stops[next].value < value) next++;
    const [from, to] = [stops[next - 1], stops[next]];
    const share = (value - from.value) / (to.value - from.value);
    for (const [channel, start] of from.colour.entries()) {
      texels[4 * n + channel] = Math.round(start + (to.colour[channel] - start) * share);
    }
  }
  return texels;
}

/** @param {Field} field */
function flowTexels({ flow }) {
  const texels = new Float32Array(flow.length ? 4 * flow[0].rows * flow[0].columns : 4);
  for (const [axis, grid] of flow.entries()) {
    for (const [cell, speed] of unpackGrid(grid).entries()) texels[4 * cell + axis] = speed;
  }
  return texels;
}
