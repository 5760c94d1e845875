/** The meshes of shields, whose edges flash white where they were just hit. */

import { COLUMNS, MeshData, RGB } from "./meshes.js";

/** @import { Shield, TableEvent } from "../link/messages.js" */
/** @typedef {{x: number, y: number, time: number}} Flash */

const FLASH_SECONDS = 0.3;
const FLASH_MM = 45;
const MAX_FLASHES = 32;

export class ShieldMeshes {
  /** @type {Flash[]} */
  #flashes = [];

  /**
   * @param {Shield[]} shields
   * @param {TableEvent[]} events
   * @param {number} now Seconds
   */
  of(shields, events, now) {
    const hits = events.filter(({ effect }) => effect === "flash");
    this.#flashes = [...this.#flashes, ...hits.map(({ x, y }) => ({ x, y, time: now }))]
      .filter(({ time }) => now - time < FLASH_SECONDS)
      .slice(-MAX_FLASHES);
    return shields.map(({ colour, dots, solids }) => {
      const [mesh, clear] = [new MeshData(), colour - (colour & 255)];
      mesh.discs(dots, 1.1, clear + 170);
      for (const { rings, triangles } of solids) {
        mesh.fill(rings, triangles, clear + 52);
        const edges = mesh.vertexCount;
        for (const ring of rings) mesh.ribbon(ring, 2.2, colour, 7, true);
        this.#whiten(mesh.vertices.subarray(edges * COLUMNS, mesh.vertexCount * COLUMNS), now);
      }
      return mesh;
    });
  }

  /**
   * @param {Float32Array} vertices
   * @param {number} now
   */
  #whiten(vertices, now) {
    for (let at = 0; this.#flashes.length && at < vertices.length; at += COLUMNS) {
      let brightness = 0;
      for (const { x, y, time } of this.#flashes) {
        const near = 1 - Math.hypot(vertices[at] - x, vertices[at + 1] - y) / FLASH_MM;
        brightness = Math.max(brightness, near * (1 - (now - time) / FLASH_SECONDS));
      }
      for (let channel = 0; channel < 3; channel++)
        vertices[at + RGB + channel] += 2.5 * brightness;
    }
  }
}
