/** Decodes the gateway's messages, which `_stream/messages.py` describes. Lengths are in mm. */

/**
 * The parts of a look, as in docs/formats.md. A polygon also has its `triangles`.
 * @typedef {[number, number]} Point
 * @typedef {{colour: number, glow: number}} Painted
 * @typedef {Painted & {part: "circle", radius: number, at: Point, width: number}} Circle
 * @typedef {Painted & {part: "dots", points: ArrayBuffer, radius: number}} Dots
 * @typedef {Painted & {part: "stroke", points: ArrayBuffer, width: number, closed: boolean}} Stroke
 * @typedef {Painted & {points: ArrayBuffer, triangles: ArrayBuffer}} Triangulated
 * @typedef {Triangulated & {part: "polygon", stripes: number}} Polygon
 * @typedef {Triangulated & {part: "mesh", colours: ArrayBuffer, shades: ArrayBuffer}} Mesh
 * @typedef {Painted & {part: "text", size: number, at: Point, outlines: string[],
 *   glyphs: ArrayBuffer}} Text
 * @typedef {Painted & {part: "picture", asset: string, aspect: number, side: number, width: number,
 *   height: number, at: Point}} Picture
 * @typedef {{rows: number, columns: number, base: number, step: number, codes: ArrayBuffer,
 *   large: ArrayBuffer}} Grid
 * @typedef {{part: "field", values: Grid, flow: Grid[], palette: [number, ArrayBuffer][], at: Point,
 *   width: number, relief: number, contours: number, grain: number, ripples: number}} Field
 * @typedef {Circle | Dots | Stroke | Polygon | Mesh | Text | Picture | Field} Part
 * @typedef {{parts: Part[], trail: number, upright: boolean}} Look
 */

/**
 * @typedef {object} Shield
 * @property {string} id
 * @property {number} colour
 * @property {Float32Array} dots Along the outline where it is hollow
 * @property {{rings: Float32Array[], triangles: Uint16Array}[]} solids
 * @property {Point} centre Of its bounding box
 */

/**
 * @typedef {{id: number, tick: number, effect: string, sound: string, colour: number, x: number,
 *   y: number, size: number, angle: number, volume: number}} TableEvent
 * @typedef {[id: number, name: string, age: number, volume: number, loop: boolean]} PlayingSound
 */

/**
 * One tick. Its entities are in the order in which they are drawn.
 * @typedef {object} Snapshot
 * @property {string} run
 * @property {number} tick
 * @property {Point} size
 * @property {Uint32Array} ids
 * @property {Uint32Array} looks 0 for a look that is in `live`
 * @property {Int8Array} layers
 * @property {Uint8Array} tints RGBA
 * @property {Float32Array} poses Rows of x, y, angle, x scale and y scale
 * @property {Map<number, Look>} live
 * @property {Shield[]} shields
 * @property {TableEvent[]} events
 * @property {PlayingSound[]} sounds
 * @property {[text: string, colour: number][]} score
 * @property {string} records
 */

/**
 * @typedef {{type: "state", plays: boolean, notice: string, up: boolean}
 *   | {type: "looks", run: string, looks: [number, Look][]}
 *   | {type: "forget", looks: number[]}
 *   | {type: "snapshot", snapshot: Snapshot}} Message
 */

export const POSE = 5; // numbers in a row of `poses`

/**
 * @param {BodyInit} compressed
 * @returns {Promise<Message>}
 */
export async function readMessage(compressed) {
  const stream = new Response(compressed).body?.pipeThrough(new DecompressionStream("deflate"));
  const data = await new Response(stream).arrayBuffer();
  const arrays = 4 + new DataView(data).getUint32(0, true);
  const message = JSON.parse(new TextDecoder().decode(data.slice(4, arrays)), (_, value) =>
    value?.bytes ? data.slice(arrays + value.bytes[0], arrays + value.bytes[1]) : value,
  );
  if (message.type !== "snapshot") return message;
  return { type: "snapshot", snapshot: readSnapshot(message) };
}

/**
 * @param {PackedSnapshot} packed
 * @returns {Snapshot}
 *
 * @typedef {Pick<Snapshot, "run" | "tick" | "size" | "sounds" | "score" | "records">
 *   & Record<"ids" | "looks" | "layers" | "tints" | "positions" | "angles" | "scales", ArrayBuffer>
 *   & {step: number, live: [number, Look][], shields: PackedShield[], events: PackedEvent[]}
 * } PackedSnapshot
 * @typedef {[number, number, string, string, number, number, number, number, number, number]
 * } PackedEvent
 */
function readSnapshot(packed) {
  const ids = new Uint32Array(packed.ids);
  const positions = new Int16Array(packed.positions);
  const angles = new Uint16Array(packed.angles);
  const scales = new Float32Array(packed.scales);
  const poses = new Float32Array(ids.length * POSE);
  for (let row = 0; row < ids.length; row++) {
    if (row) ids[row] += ids[row - 1];
    poses[row * POSE] = positions[2 * row] * packed.step;
    poses[row * POSE + 1] = positions[2 * row + 1] * packed.step;
    poses[row * POSE + 2] = (angles[row] * Math.PI) / 32768;
    poses[row * POSE + 3] = scales[2 * row];
    poses[row * POSE + 4] = scales[2 * row + 1];
  }
  return {
    ...packed,
    ids,
    poses,
    looks: new Uint32Array(packed.looks),
    layers: new Int8Array(packed.layers),
    tints: new Uint8Array(packed.tints),
    live: new Map(packed.live),
    shields: packed.shields.map((shield) => readShield(shield, packed.step)),
    events: packed.events.map(([id, tick, effect, sound, colour, x, y, size, angle, volume]) => {
      return { id, tick, effect, sound, colour, x, y, size, angle, volume };
    }),
  };
}

/**
 * @param {PackedShield} packed
 * @param {number} step
 * @returns {Shield}
 *
 * @typedef {{id: string, colour: number, dots: ArrayBuffer, centre: Point,
 *   solids: {rings: ArrayBuffer[], triangles: ArrayBuffer}[]}} PackedShield
 */
function readShield(packed, step) {
  /** @param {ArrayBuffer} differences */
  const readPoints = (differences) => {
    const points = new Int16Array(differences);
    for (let n = 2; n < points.length; n++) points[n] += points[n - 2];
    return Float32Array.from(points, (value) => value * step);
  };
  const solids = packed.solids.map(({ rings, triangles }) => {
    return { rings: rings.map(readPoints), triangles: new Uint16Array(triangles) };
  });
  return { ...packed, dots: readPoints(packed.dots), solids };
}
