/** Particles for effects and trails, as in the arcade display. particle.vert moves them by age. */

import { attributeBuffer, Program, rgba, square } from "./gl.js";

/** @import { GL } from "./gl.js" */
/** @import { Point, TableEvent } from "../link/messages.js" */

const MAX_PARTICLES = 12000;
const [DOT, RING, STREAK] = [0, 1, 2];
const [COLUMNS, BIRTH, DURATION] = [12, 4, 5];
const TRAIL_SECONDS = 0.17;
const EPOCH_SECONDS = 600;
/** @type {Point} */
const STILL = [0, 0];

export class Particles {
  /** @type {number[][]} */
  #rows = [];
  #packed = new Float32Array(MAX_PARTICLES * COLUMNS);
  #epoch = 0; // times are kept relative to it, since a float32 has few digits
  #now = 0;
  #gl;
  #program;
  #array;
  #buffer;

  /**
   * @param {GL} gl
   * @param {Record<string, string>} shaders
   */
  constructor(gl, shaders) {
    this.#gl = gl;
    this.#program = new Program(gl, shaders, "particle", ["corner", "path", "life", "rgb"]);
    this.#array = square(gl, -1);
    this.#buffer = attributeBuffer(gl, 1, [4, 4, 4], 1);
  }

  /**
   * Set the time. Call it before adding the particles of each frame.
   * @param {number} now Seconds
   */
  advance(now) {
    if (now - this.#epoch > EPOCH_SECONDS) {
      for (const row of this.#rows) row[BIRTH] -= now - this.#epoch;
      this.#epoch = now;
    }
    this.#now = now - this.#epoch;
  }

  /**
   * @param {Point} from
   * @param {Point} to
   * @param {number} width
   * @param {number[]} rgb
   * @param {number} seconds That the move took
   */
  addTrail(from, to, width, rgb, seconds) {
    /** @type {Point} */
    const travel = [to[0] - from[0], to[1] - from[1]];
    this.#add(STREAK, from, travel, TRAIL_SECONDS, width * 0.7, rgb, 0, seconds);
  }

  /** @param {TableEvent} event */
  addEffect(event) {
    /** @type {Point} */
    const at = [event.x, event.y];
    const size = Math.min(Math.abs(event.size), 2000);
    const rgb = rgba(event.colour).slice(0, 3);
    const scaled = (/** @type {number} */ gain, lift = 0) => rgb.map((c) => c * gain + lift);
    switch (event.effect) {
      case "sparks":
        this.#add(DOT, at, STILL, 0.2, size * 0.7, rgb);
        this.#burst(15, at, [0.2, size * 1.6], [0.25, 0.7], 2.4, rgb);
        return this.#burst(15, at, [0.2, size * 1.6], [0.25, 0.7], 2.4, [1, 0.75, 0.3]);
      case "flash":
        this.#add(DOT, at, STILL, 0.22, size * 1.2, scaled(0.5, 0.4));
        return this.#burst(8, at, [0.4, size * 1.5], [0.3, 0.3], 1.8, rgb);
      case "ring":
        return this.#add(RING, at, STILL, 0.25 + Math.min(size / 400, 0.5), size, rgb);
      case "fire":
        return this.#addFire(at, size, event.angle);
      case "fireworks":
        this.#add(DOT, at, STILL, 0.3, size * 0.6, scaled(0.6));
        this.#burst(90, at, [0.85, size], [0.9, 1.5], 5, rgb);
        return this.#burst(60, at, [0.1, size * 0.7], [0.6, 1.6], 2.6, scaled(0.6, 0.4));
    }
  }

  /** @param {number[]} view The matrix from the table to clip space */
  draw(view) {
    const [gl, now] = [this.#gl, this.#now];
    this.#rows = this.#rows.filter((row) => row[BIRTH] + row[DURATION] > now).slice(-MAX_PARTICLES);
    const born = this.#rows.filter((row) => row[BIRTH] <= now);
    if (!born.length) return;
    for (const [index, row] of born.entries()) this.#packed.set(row, index * COLUMNS);
    gl.bindVertexArray(this.#array);
    gl.bindBuffer(gl.ARRAY_BUFFER, this.#buffer);
    gl.bufferData(gl.ARRAY_BUFFER, this.#packed, gl.STREAM_DRAW, 0, born.length * COLUMNS);
    this.#program.use({ view, now });
    gl.drawArraysInstanced(gl.TRIANGLE_STRIP, 0, 4, born.length);
  }

  /**
   * @param {Point} centre
   * @param {number} length
   * @param {number} angle
   */
  #addFire(centre, length, angle) {
    for (let n = 0; n <= Math.min(length, 400) * 5; n++) {
      const along = uniform(-0.5, 0.5) * length;
      /** @type {Point} */
      const at = [centre[0] + along * Math.cos(angle), centre[1] + along * Math.sin(angle)];
      const flame = [1, uniform(0.12, 0.5), 0.04];
      const [dim, delay] = [flame.map((c) => c * 0.4), Math.random() ** 1.6 * 3.5];
      this.#burst(1, at, [0.1, 30], [0.4, 0.9], uniform(6, 15), dim, delay);
      if (n % 6 === 5) this.#burst(1, at, [0.1, 170], [0.5, 1.4], 2.6, flame);
    }
    this.#add(RING, centre, STILL, 0.6, length * 1.1, [1, 0.6, 0.25]);
  }

  /**
   * Add dots that fly in random directions.
   * @param {number} count
   * @param {Point} at
   * @param {Point} reach The shortest distance as a share of the longest, then the longest
   * @param {Point} seconds The range of their lifetimes
   * @param {number} size
   * @param {number[]} rgb
   */
  #burst(count, at, [least, longest], seconds, size, rgb, delay = 0) {
    for (let n = 0; n < count; n++) {
      const [angle, distance] = [uniform(0, 2 * Math.PI), uniform(least, 1) * longest];
      /** @type {Point} */
      const travel = [distance * Math.cos(angle), distance * Math.sin(angle)];
      this.#add(DOT, at, travel, uniform(...seconds), size, rgb, delay);
    }
  }

  /**
   * @param {number} kind
   * @param {Point} at
   * @param {Point} travel
   * @param {number} seconds
   * @param {number} size
   * @param {number[]} rgb
   */
  #add(kind, at, travel, seconds, size, rgb, delay = 0, span = 0) {
    this.#rows.push([...at, ...travel, this.#now + delay, seconds, size, kind, ...rgb, span]);
  }
}

/**
 * @param {number} low
 * @param {number} high
 */
function uniform(low, high) {
  return low + Math.random() * (high - low);
}
