/** The few WebGL calls that every part of the renderer needs. */

/**
 * @typedef {WebGL2RenderingContext} GL
 * @typedef {(path: string) => Promise<ArrayBuffer>} Download Fetches a file from the gateway
 * @typedef {Record<string, number | number[]>} Uniforms
 */

const HEADER = `#version 300 es
precision highp float; precision highp int; precision highp sampler2D;
`;

/** A pair of the shaders that the arcade display uses too. */
export class Program {
  #gl;
  #program;
  #uniforms;

  /**
   * @param {GL} gl
   * @param {Record<string, string>} shaders All sources, by file name
   * @param {string} name
   * @param {string[]} attributes In the order of their locations
   * @param {Record<string, boolean>} flags Each is defined as 0 or 1
   */
  constructor(gl, shaders, name, attributes, flags = {}) {
    const program = gl.createProgram();
    const defines = Object.entries(flags).map(([flag, on]) => `#define ${flag} ${+on}\n`);
    for (const [ending, type] of Object.entries({
      vert: gl.VERTEX_SHADER,
      frag: gl.FRAGMENT_SHADER,
    })) {
      const shader = gl.createShader(type);
      if (!shader) continue; // the context is lost
      gl.shaderSource(shader, HEADER + defines.join("") + shaders[`${name}.${ending}`]);
      gl.compileShader(shader);
      if (gl.getShaderParameter(shader, gl.COMPILE_STATUS) === false) {
        throw new Error(`${name}.${ending}: ${gl.getShaderInfoLog(shader)}`);
      }
      gl.attachShader(program, shader);
    }
    for (const [location, each] of attributes.entries())
      gl.bindAttribLocation(program, location, each);
    gl.linkProgram(program);
    const length = gl.getProgramParameter(program, gl.ACTIVE_UNIFORMS) ?? 0;
    const active = Array.from({ length }, (_, index) => gl.getActiveUniform(program, index));
    this.#gl = gl;
    this.#program = program;
    this.#uniforms = active.flatMap((info) =>
      info
        ? { name: info.name, type: info.type, at: gl.getUniformLocation(program, info.name) }
        : [],
    );
  }

  /** @param {Uniforms} values Those that the shaders do not use are ignored */
  use(values) {
    const gl = this.#gl;
    gl.useProgram(this.#program);
    for (const { name, type, at } of this.#uniforms) {
      const value = values[name];
      if (typeof value === "number")
        type === gl.FLOAT ? gl.uniform1f(at, value) : gl.uniform1i(at, value);
      else if (type === gl.FLOAT_MAT3) gl.uniformMatrix3fv(at, false, value);
      else if (type === gl.FLOAT_VEC2) gl.uniform2fv(at, value);
      else gl.uniform4fv(at, value);
    }
  }
}

/**
 * Return a new buffer of floats, which feeds attributes of the bound vertex array.
 * @param {GL} gl
 * @param {number} first The location of the first attribute
 * @param {number[]} sizes The floats of each attribute
 * @param {number} divisor 1 if there is a row for each instance, and 0 if for each vertex
 */
export function attributeBuffer(gl, first, sizes, divisor = 0) {
  const buffer = gl.createBuffer();
  const stride = sizes.reduce((sum, size) => sum + size);
  gl.bindBuffer(gl.ARRAY_BUFFER, buffer);
  let offset = 0;
  for (const [index, size] of sizes.entries()) {
    gl.enableVertexAttribArray(first + index);
    gl.vertexAttribPointer(first + index, size, gl.FLOAT, false, 4 * stride, 4 * offset);
    gl.vertexAttribDivisor(first + index, divisor);
    offset += size;
  }
  return buffer;
}

/**
 * Return a new, bound vertex array with a square's corners, as a strip, in attribute 0.
 * @param {GL} gl
 * @param {number} low The least x and y; the greatest are 1
 */
export function square(gl, low) {
  const array = gl.createVertexArray();
  gl.bindVertexArray(array);
  attributeBuffer(gl, 0, [2]);
  gl.bufferData(gl.ARRAY_BUFFER, Float32Array.of(low, low, 1, low, low, 1, 1, 1), gl.STATIC_DRAW);
  return array;
}

/**
 * Return a new, bound texture.
 * @param {GL} gl
 * @param {GLenum} filter For making it smaller
 * @param {GLenum} wrap
 */
export function newTexture(gl, filter = gl.LINEAR, wrap = gl.CLAMP_TO_EDGE) {
  const texture = gl.createTexture();
  gl.bindTexture(gl.TEXTURE_2D, texture);
  gl.texParameteri(gl.TEXTURE_2D, gl.TEXTURE_MIN_FILTER, filter);
  gl.texParameteri(
    gl.TEXTURE_2D,
    gl.TEXTURE_MAG_FILTER,
    filter === gl.NEAREST ? filter : gl.LINEAR,
  );
  gl.texParameteri(gl.TEXTURE_2D, gl.TEXTURE_WRAP_S, wrap);
  gl.texParameteri(gl.TEXTURE_2D, gl.TEXTURE_WRAP_T, wrap);
  return texture;
}

/**
 * @param {GL} gl
 * @param {number} unit
 * @param {WebGLTexture} texture
 */
export function bindTexture(gl, unit, texture) {
  gl.activeTexture(gl.TEXTURE0 + unit);
  gl.bindTexture(gl.TEXTURE_2D, texture);
}

/**
 * Return 0xRRGGBBAA as four numbers from 0 to 1.
 * @param {number} colour
 */
export function rgba(colour) {
  return [24, 16, 8, 0].map((shift) => ((colour >>> shift) & 255) / 255);
}
