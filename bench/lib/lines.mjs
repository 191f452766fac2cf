import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { root } from "../../tests/support/index.mjs";
import { figure } from "./page.mjs";

const [width, height] = [440, 200];
const plot = { left: 60, top: 36, width: 360, height: 130 };
const colours = ["#0b6e99", "#c2610c"];

function panel(key, title, lines) {
  const points = Object.values(lines).flat();
  const [lastMinute, highest] = ["minute", key].map((name) =>
    Math.max(...points.map((point) => point[name])),
  );
  const [bottom, right] = [plot.top + plot.height, plot.left + plot.width];
  const place = (point) =>
    [plot.left + (plot.width * point.minute) / lastMinute, bottom - (plot.height * point[key]) / highest].map(
      Math.round,
    );
  const paths = Object.values(lines).map(
    (line, index) =>
      `<polyline points="${line.map(place).join(" ")}" fill="none" stroke="${colours[index]}" stroke-width="2"/>`,
  );
  return `<text x="16" y="22" font-weight="600" font-size="13">${title}</text>
<path d="M${plot.left} ${plot.top}V${bottom}H${right}" fill="none" stroke="#b4bcc4"/>
<text x="${plot.left - 6}" y="${plot.top + 8}" text-anchor="end">${figure(highest)}</text>
<text x="${plot.left - 6}" y="${bottom}" text-anchor="end">0</text>
<text x="${right}" y="${bottom + 16}" text-anchor="end">${Math.round(lastMinute)} minutes</text>
${paths.join("\n")}`;
}

/** Draws docs/images/`file`: for each key of `panels`, that figure of each line's points over their `minute`. */
export function drawLines(file, panels, lines) {
  const drawn = Object.entries(panels).map(
    ([key, title], index) =>
      `<g transform="translate(${(index % 2) * width} ${Math.floor(index / 2) * height})">\n${panel(key, title, lines)}</g>`,
  );
  const bottom = Math.ceil(drawn.length / 2) * height;
  const legend = Object.keys(lines).map(
    (name, index) =>
      `<text x="${16 + 100 * index}" y="${bottom + 12}" font-weight="600" fill="${colours[index]}">— ${name}</text>`,
  );
  const size = `width="${2 * width}" height="${bottom + 28}"`;
  writeFileSync(
    join(root, "docs/images", file),
    `<svg xmlns="http://www.w3.org/2000/svg" ${size} font-family="system-ui, sans-serif" font-size="12" fill="#1f2328">
<rect ${size} fill="#fff"/>\n${[...drawn, ...legend].join("\n")}\n</svg>\n`,
  );
}
