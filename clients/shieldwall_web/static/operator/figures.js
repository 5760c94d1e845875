/** Tables and bar charts. All text is set as text, never as markup. */

/**
 * Replace a table's content. A table without rows shows `empty`.
 * @param {HTMLTableElement} table
 * @param {string[]} header
 * @param {(string | number)[][]} rows
 * @param {string} empty
 */
export function fillTable(table, header, rows, empty) {
  table.replaceChildren();
  for (const [index, cells] of (rows.length ? [header, ...rows] : [[empty]]).entries()) {
    const row = table.insertRow();
    for (const cell of cells) {
      row.appendChild(document.createElement(index ? "td" : "th")).textContent = String(cell);
    }
  }
}

/**
 * Draw a bar for each value, in an SVG element of 360 by 120 units.
 * @param {SVGSVGElement} svg
 * @param {number[]} values
 * @param {string} unit
 * @param {[string, string]} ends The labels of the first and the last bar.
 */
export function fillChart(svg, values, unit, ends) {
  /** @type {(name: string, attributes: Record<string, string | number>, text?: string) => Element} */
  const shape = (name, attributes, text = "") => {
    const made = document.createElementNS("http://www.w3.org/2000/svg", name);
    for (const [key, value] of Object.entries(attributes)) made.setAttribute(key, String(value));
    made.textContent = text;
    return made;
  };
  const [top, step] = [Math.ceil(Math.max(...values, 1)), 360 / values.length];
  const bars = values.map((value, index) => {
    const height = Math.max((88 * value) / top, 0.5);
    return shape("rect", { x: index * step, y: 104 - height, width: 0.8 * step, height });
  });
  svg.replaceChildren(
    ...bars,
    shape("text", { y: 10 }, `${top} ${unit}`),
    shape("text", { y: 117 }, ends[0]),
    shape("text", { x: 360, y: 117, "text-anchor": "end" }, ends[1]),
  );
}
