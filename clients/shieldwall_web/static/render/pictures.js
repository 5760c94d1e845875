/** Keeps a texture for each picture on the table, about as large as the picture is on the screen. */

import { newTexture } from "./gl.js";

/** @import { Download, GL } from "./gl.js" */
/** @import { Picture } from "../link/messages.js" */
/** @typedef {{texture?: WebGLTexture, side: number, usedAt: number, nextLoadAt: number}} Entry */

const [LEAST_SIDE, LARGEST_SIDE] = [64, 4096];
const MAX_PIXELS = 48 * 2 ** 20; // of all textures; past it, the largest are made smaller
const MAX_LOADS = 4; // at once
// Seconds
const KEEP_UNUSED = 10;
const RETRY = 2;

export class PictureTextures {
  /** Whether any picture is not yet shown at the size that it needs */
  isLoading = false;
  /** @type {Map<string, Entry>} By asset id */
  #entries = new Map();
  /** @type {Map<string, number>} The side that each picture needs in this frame */
  #wanted = new Map();
  #loads = 0;
  #gl;
  #download;

  /**
   * @param {GL} gl
   * @param {Download} download
   */
  constructor(gl, download) {
    this.#gl = gl;
    this.#download = download;
  }

  /**
   * Return the best texture so far, and note the size that this frame needs.
   * @param {Picture} picture
   * @param {number} pixelsPerMm
   */
  texture({ asset, aspect, side, width, height }, pixelsPerMm) {
    const across = Math.max(width, height * aspect);
    const pixels = Math.min(Math.max(across, across / aspect) * pixelsPerMm, side);
    const needed = Math.max(2 ** Math.ceil(Math.log2(pixels)), LEAST_SIDE);
    this.#wanted.set(asset, Math.max(needed, this.#wanted.get(asset) ?? 0));
    return this.#entries.get(asset)?.texture;
  }

  /**
   * Load what the calls of `texture` since the last update need, and delete what is unused.
   * @param {number} now Seconds
   */
  update(now) {
    const sides = [...this.#wanted.values()];
    let largest = LARGEST_SIDE;
    const total = () => sides.reduce((sum, side) => sum + Math.min(side, largest) ** 2, 0);
    while (largest > LEAST_SIDE && total() > MAX_PIXELS) largest /= 2;
    this.isLoading = false;
    for (const [asset, wanted] of this.#wanted) {
      const entry = this.#entries.get(asset) ?? { side: 0, usedAt: 0, nextLoadAt: 0 };
      const side = Math.min(wanted, largest);
      this.#entries.set(asset, entry);
      entry.usedAt = now;
      // A texture of twice the size is kept, so that a card at the boundary does not reload.
      if (entry.side === side || entry.side === 2 * side) continue;
      this.isLoading = true;
      if (now >= entry.nextLoadAt && this.#loads < MAX_LOADS) this.#load(asset, side, entry);
    }
    this.#wanted.clear();
    for (const [asset, entry] of this.#entries) {
      if (now - entry.usedAt < KEEP_UNUSED || entry.nextLoadAt === Infinity) continue;
      this.#gl.deleteTexture(entry.texture ?? null);
      this.#entries.delete(asset);
    }
  }

  /**
   * @param {string} asset
   * @param {number} side
   * @param {Entry} entry
   */
  async #load(asset, side, entry) {
    const gl = this.#gl;
    entry.nextLoadAt = Infinity;
    this.#loads++;
    try {
      const file = new Blob([await this.#download(`assets/${asset}@${side}`)]);
      const image = await createImageBitmap(file, { premultiplyAlpha: "premultiply" });
      gl.deleteTexture(entry.texture ?? null);
      Object.assign(entry, {
        texture: newTexture(gl, gl.LINEAR_MIPMAP_LINEAR),
        side,
        nextLoadAt: 0,
      });
      gl.texImage2D(gl.TEXTURE_2D, 0, gl.RGBA, gl.RGBA, gl.UNSIGNED_BYTE, image);
      gl.generateMipmap(gl.TEXTURE_2D);
      image.close();
    } catch {
      entry.nextLoadAt = entry.usedAt + RETRY;
    }
    this.#loads--;
  }
}
