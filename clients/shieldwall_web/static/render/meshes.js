/**
 * Turns looks into triangles for mesh.vert, as the arcade display's `meshes.py` does.
 * The gateway cannot do it: the triangles take 35 times the bytes of a stroke's points.
 */

import { rgba } from "./gl.js";

/** @import { GlyphAtlas } from "./glyphs.js" */
/** @import { Look, Mesh, Part, Picture, Text } from "../link/messages.js" */

/** The floats of xy, uv, shape, rgba, line and slot. */
export const LAYOUT = [2, 2, 4, 4, 3, 1];
export const COLUMNS = 16;
export const RGB = 8;
export const SLOT = 15;
const TEXT = -1;
const PICTURE = -2;
const MARGIN = 1.5; // mm around a shape for its antialiased edge
const EM = 1000;
const CORNERS = [
  [-1, -1],
  [1, -1],
  [-1, 1],
  [1, 1],
];

/** Collects vertices and triangles. Points are arrays of x, y, x, y and so on. */
export class MeshData {
  vertices = new Float32Array(4 * COLUMNS);
  vertexCount = 0;
  /** @type {number[]} */
  indices = [];
  /** @type {{start: number, picture: Picture}[]} Each with where its quad is in `indices` */
  pictures = [];
  isTextured = false;
  /** The shape and the colour of the next vertices */
  #style = new Float32Array(8);

  /**
   * @param {ArrayLike<number>} centres
   * @param {number} radius
   * @param {number} colour
   * @param {number} width Of a ring, or 0 for discs
   * @param {number} glow
   */
  discs(centres, radius, colour, width = 0, glow = 0) {
    const reach = radius + width / 2 + glow + MARGIN;
    this.#setStyle(width ? [radius, width / 2, glow, 0] : [0, radius, glow, 0], colour);
    for (let n = 0; n < centres.length; n += 2) {
      this.#quad();
      for (const [u, v] of CORNERS) {
        this.#vertex(centres[n] + u * reach, centres[n + 1] + v * reach, u * reach, v * reach);
      }
    }
  }

  /**
   * Add a polyline as one quad per segment, cut at each mitre so that none overlap.
   * @param {Float32Array} points
   * @param {number} width
   * @param {number} colour
   * @param {number} glow
   * @param {boolean} closed
   */
  ribbon(points, width, colour, glow, closed) {
    /** @type {Record<"x" | "y" | "half" | "angle", number>[]} */
    const segments = [];
    for (let n = 0; n < points.length - (closed ? 0 : 2); n += 2) {
      const next = (n + 2) % points.length;
      const [dx, dy] = [points[next] - points[n], points[next + 1] - points[n + 1]];
      const [x, y, half] = [points[n] + dx / 2, points[n + 1] + dy / 2, Math.hypot(dx, dy) / 2];
      if (half > 5e-7) segments.push({ x, y, half, angle: Math.atan2(dy, dx) });
    }
    if (!segments.length) return this.discs(points.subarray(0, 2), width / 2, colour, 0, glow);
    const reach = width / 2 + glow + MARGIN;
    this.#setStyle([0, width / 2, glow, 0], colour);
    // The normal of the cut at each segment's start: half of the turn there. An end has none.
    const cuts = segments.map(({ angle }, n) => {
      const turn = (segments.at(n - 1)?.angle ?? 0) - angle;
      const half = (turn - 2 * Math.PI * Math.round(turn / (2 * Math.PI))) / 2;
      const [cos, sin] = n || closed ? [Math.cos(half), Math.sin(half)] : [0, 0];
      return { cos, sin, overhang: (n || closed ? Math.abs(sin) + 0.01 : 1) * reach };
    });
    segments.forEach(({ x, y, half, angle }, n) => {
      const [start, end] = [cuts[n], cuts[(n + 1) % cuts.length]];
      const [cos, sin] = [Math.cos(angle), Math.sin(angle)];
      this.#quad();
      for (const [along, across] of CORNERS) {
        const u = along * (half + (along < 0 ? start : end).overhang);
        const v = across * reach;
        const fromStart = (u + half) * start.cos + v * start.sin;
        const toEnd = (half - u) * end.cos + v * end.sin;
        this.#vertex(x + u * cos - v * sin, y + u * sin + v * cos, u, v, half, fromStart, toEnd);
      }
    });
  }

  /**
   * @param {Float32Array[]} rings The outline, then its holes
   * @param {Uint16Array} triangles Indices of the points of all rings
   * @param {number} colour
   * @param {number} stripes
   */
  fill(rings, triangles, colour, stripes = 0) {
    this.#setStyle([0, 1e4, 0, stripes], colour);
    for (const index of triangles) this.indices.push(this.vertexCount + index);
    for (const ring of rings) {
      for (let n = 0; n < ring.length; n += 2) this.#vertex(ring[n], ring[n + 1]);
    }
  }

  /** @param {Mesh} part */
  triangles(part) {
    const points = new Float32Array(part.points);
    const [colours, shades] = [new Uint8Array(part.colours), new Uint8Array(part.shades)];
    this.#setStyle([0, 1e4, 0, 0], part.colour);
    new Uint16Array(part.triangles).forEach((point, corner) => {
      const first = this.vertexCount * COLUMNS + RGB;
      this.indices.push(this.vertexCount);
      this.#vertex(points[2 * point], points[2 * point + 1]);
      for (let channel = 0; channel < 3; channel++) {
        const paint = colours[corner - (corner % 3) + channel] ?? 255;
        this.vertices[first + channel] *= (paint * (shades[point] ?? 255)) / 255 ** 2;
      }
    });
  }

  /**
   * @param {Text} line
   * @param {GlyphAtlas} atlas
   */
  text({ outlines, glyphs, size, at, glow, colour }, atlas) {
    const rows = new Int32Array(glyphs);
    this.#setStyle([0, 0, glow, TEXT], colour);
    for (let n = 0; n < rows.length; n += 3) {
      const { box, cell } = atlas.glyph(outlines[rows[n]], size);
      const [x, y] = [at[0] + (rows[n + 1] * size) / EM, at[1] + (rows[n + 2] * size) / EM];
      this.#quad();
      for (const [u, v] of CORNERS) {
        this.#vertex(x + box[u + 1] * size, y + box[v + 2] * size, cell[u + 1], cell[v + 2]);
      }
    }
  }

  /** @param {Picture} picture */
  picture(picture) {
    const { width, height, aspect, at, colour } = picture;
    const wholeWidth = Math.max(width, height * aspect, 1e-6);
    this.#setStyle([width / 2, height / 2, 0, PICTURE], colour);
    this.pictures.push({ start: this.indices.length, picture });
    this.#quad();
    for (const [across, down] of CORNERS) {
      const [x, y] = [across * (width / 2 + MARGIN), down * (height / 2 + MARGIN)];
      const [u, v] = [x / wholeWidth + 0.5, (y * aspect) / wholeWidth + 0.5];
      this.#vertex(at[0] + x, at[1] + y, u, v, 0, x, y);
    }
  }

  /**
   * @param {number[]} shape A ring's radius, the half width, the glow, and the pattern
   * @param {number} colour
   */
  #setStyle(shape, colour) {
    this.#style.set([...shape, ...rgba(colour)]);
    this.isTextured ||= shape[3] < 0;
  }

  /** Add the triangles of the next four vertices. */
  #quad() {
    const first = this.vertexCount;
    this.indices.push(first, first + 1, first + 2, first + 2, first + 1, first + 3);
  }

  /**
   * @param {number} x
   * @param {number} y
   */
  #vertex(x, y, u = 0, v = 0, halfLength = 0, firstCut = 0, secondCut = 0) {
    const at = this.vertexCount++ * COLUMNS;
    if (at === this.vertices.length) {
      const larger = new Float32Array(2 * at);
      larger.set(this.vertices);
      this.vertices = larger;
    }
    const vertices = this.vertices;
    vertices[at] = x;
    vertices[at + 1] = y;
    vertices[at + 2] = u;
    vertices[at + 3] = v;
    vertices.set(this.#style, at + 4);
    vertices[at + 12] = halfLength;
    vertices[at + 13] = firstCut;
    vertices[at + 14] = secondCut;
  }
}

/**
 * @param {Look} look
 * @param {GlyphAtlas} atlas
 */
export function lookMesh(look, atlas) {
  const mesh = new MeshData();
  for (const part of look.parts) addPart(mesh, part, atlas);
  return mesh;
}

/**
 * A field is left out here, since it has a shader of its own.
 * @param {MeshData} mesh
 * @param {Part} part
 * @param {GlyphAtlas} atlas
 */
function addPart(mesh, part, atlas) {
  switch (part.part) {
    case "circle":
      return mesh.discs(part.at, part.radius, part.colour, part.width, part.glow);
    case "dots":
      return mesh.discs(new Float32Array(part.points), part.radius, part.colour, 0, part.glow);
    case "stroke": {
      const points = new Float32Array(part.points);
      return mesh.ribbon(points, part.width, part.colour, part.glow, part.closed);
    }
    case "polygon": {
      const ring = new Float32Array(part.points);
      const hasEdge = !part.stripes && ((part.colour & 255) === 255 || part.glow);
      if (hasEdge) mesh.ribbon(ring, 0, part.colour, part.glow, true);
      return mesh.fill([ring], new Uint16Array(part.triangles), part.colour, part.stripes);
    }
    case "mesh":
      return mesh.triangles(part);
    case "text":
      return mesh.text(part, atlas);
    case "picture":
      return mesh.picture(part);
  }
}
