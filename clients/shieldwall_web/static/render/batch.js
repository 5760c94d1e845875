/** The meshes of several entities on the GPU, drawn in one call unless they have pictures. */

import { attributeBuffer, bindTexture } from "./gl.js";
import { COLUMNS, LAYOUT, SLOT } from "./meshes.js";

/** @import { GL } from "./gl.js" */
/** @import { MeshData } from "./meshes.js" */
/** @import { Picture } from "../link/messages.js" */

export const IMAGE_UNIT = 1;

export class Batch {
  isTextured = false;
  /** @type {MeshData[]} */
  #meshes = [];
  /** @type {{start: number, slot: number, picture: Picture}[]} */
  #pictures = [];
  #count = 0;
  #gl;
  #array;
  #vertices;
  #indices;

  /** @param {GL} gl */
  constructor(gl) {
    this.#gl = gl;
    this.#array = gl.createVertexArray();
    gl.bindVertexArray(this.#array);
    this.#vertices = attributeBuffer(gl, 0, LAYOUT);
    this.#indices = gl.createBuffer();
    gl.bindBuffer(gl.ELEMENT_ARRAY_BUFFER, this.#indices);
  }

  /**
   * Load the meshes, unless they are there already. Each gets its index as its slot.
   * @param {MeshData[]} meshes
   */
  load(meshes) {
    const [gl, old] = [this.#gl, this.#meshes];
    if (meshes.length === old.length && meshes.every((mesh, n) => mesh === old[n])) return;
    this.#meshes = meshes;
    this.#pictures = [];
    this.#count = meshes.reduce((sum, mesh) => sum + mesh.indices.length, 0);
    this.isTextured = meshes.some((mesh) => mesh.isTextured);
    const vertexCount = meshes.reduce((sum, mesh) => sum + mesh.vertexCount, 0);
    const vertices = new Float32Array(vertexCount * COLUMNS);
    const indices = new Uint32Array(this.#count);
    let [vertex, index] = [0, 0];
    for (const [slot, mesh] of meshes.entries()) {
      for (const { start, picture } of mesh.pictures) {
        this.#pictures.push({ start: index + start, slot, picture });
      }
      vertices.set(mesh.vertices.subarray(0, mesh.vertexCount * COLUMNS), vertex * COLUMNS);
      for (const corner of mesh.indices) indices[index++] = vertex + corner;
      for (let n = 0; n < mesh.vertexCount; n++) vertices[vertex++ * COLUMNS + SLOT] = slot;
    }
    gl.bindVertexArray(this.#array);
    gl.bindBuffer(gl.ARRAY_BUFFER, this.#vertices);
    gl.bufferData(gl.ARRAY_BUFFER, vertices, gl.DYNAMIC_DRAW);
    gl.bufferData(gl.ELEMENT_ARRAY_BUFFER, indices, gl.DYNAMIC_DRAW);
  }

  /**
   * @param {WebGLTexture} atlas
   * @param {(picture: Picture, slot: number) => WebGLTexture | undefined} textureOf
   */
  draw(atlas, textureOf) {
    this.#gl.bindVertexArray(this.#array);
    let done = 0;
    for (const { start, slot, picture } of this.#pictures) {
      this.#drawRange(atlas, done, start);
      done = start + 6;
      this.#drawRange(textureOf(picture, slot), start, done);
    }
    this.#drawRange(atlas, done, this.#count);
  }

  delete() {
    this.#gl.deleteVertexArray(this.#array);
    this.#gl.deleteBuffer(this.#vertices);
    this.#gl.deleteBuffer(this.#indices);
  }

  /**
   * Draw a range of the indices, unless its texture has not been loaded.
   * @param {WebGLTexture | undefined} texture
   * @param {number} start
   * @param {number} end
   */
  #drawRange(texture, start, end) {
    const gl = this.#gl;
    if (!texture || end === start) return;
    bindTexture(gl, IMAGE_UNIT, texture);
    gl.drawElements(gl.TRIANGLES, end - start, gl.UNSIGNED_INT, 4 * start);
  }
}
