/** Unpacks a grid by the inverse CDF 9/7 wavelet transform, as docs/formats.md describes. */

/** @import { Grid } from "../link/messages.js" */

const LIFTS = [0.443506852, 0.882911075, -0.052980118, -1.586134342];
const GAIN = 1.149604398;
const SMALLEST = 8;
const ESCAPE = 255;

/**
 * Return a grid's values, row by row.
 * @param {Grid} grid
 */
export function unpackGrid({ rows, columns, base, step, codes, large }) {
  const escaped = new Uint32Array(large).values();
  const numbers = Uint32Array.from(new Uint8Array(codes), (code) =>
    code === ESCAPE ? (escaped.next().value ?? 0) : code,
  );
  const values = new Float32Array(rows * columns);
  for (let n = 0, place = -1, half = numbers.length / 2; n < half; n++) {
    const coded = numbers[half + n];
    place += numbers[n] + 1;
    values[place] = ((coded >>> 1) + 1) * (coded & 1 ? -1 : 1);
  }
  const levels = [];
  for (let [r, c] = [rows, columns]; Math.min(r, c) >= SMALLEST; [r, c] = [++r >> 1, ++c >> 1]) {
    levels.unshift([r, c]);
  }
  const line = new Float32Array(Math.max(rows, columns) + 2);
  for (const [down, across] of levels) {
    for (let row = 0; row < down; row++) merge(values, row * columns, 1, across, line);
    for (let column = 0; column < across; column++) merge(values, column, columns, down, line);
  }
  return values.map((value) => value * step + base);
}

/**
 * Merge the low and the high half of one row or column, in place.
 * @param {Float32Array} values
 * @param {number} start
 * @param {number} stride
 * @param {number} count
 * @param {Float32Array} line Room for the numbers, and for a mirrored one at each end
 */
function merge(values, start, stride, count, line) {
  const half = (count + 1) >> 1;
  for (let n = 0; n < count; n++) {
    const value = values[start + ((n >> 1) + (n & 1) * half) * stride];
    line[n + 1] = n & 1 ? value * GAIN : value / GAIN;
  }
  for (let pass = 0; pass < LIFTS.length; pass++) {
    line[0] = line[2];
    line[count + 1] = line[count - 1];
    for (let n = 1 + (pass & 1); n <= count; n += 2) {
      line[n] -= LIFTS[pass] * (line[n - 1] + line[n + 1]);
    }
  }
  for (let n = 0; n < count; n++) values[start + n * stride] = line[n + 1];
}
