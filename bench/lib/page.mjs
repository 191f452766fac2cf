import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { root } from "../../tests/support/index.mjs";

export const figure = (value) => value.toLocaleString("en-US", { maximumSignificantDigits: 3 });

export const percent = (share, decimals = 0) =>
  `${Math.round(10 ** (2 + decimals) * share) / 10 ** decimals}%`;

export const table = ([heading, ...rows]) =>
  [heading, heading.map(() => "---"), ...rows].map((cells) => `| ${cells.join(" | ")} |`).join("\n");

/** Replaces what stands between the two `<!-- name -->` marks of docs/benchmarks.md. */
export function publish(name, text) {
  const [path, mark] = [join(root, "docs/benchmarks.md"), `<!-- ${name} -->`];
  const [before, , after] = readFileSync(path, "utf8").split(mark);
  writeFileSync(path, `${before}${mark}\n\n${text}\n\n${mark}${after}`);
}

/** A panel of bars for each result, in two columns. */
export function drawChart(results) {
  const [width, height, barsLeft, barsWidth] = [440, 138, 104, 240];
  const panels = results.map(({ work, unit, medians, atLeast }, index) => {
    const longest = Math.max(...Object.values(medians));
    const bars = Object.entries(medians).map(([name, value], line) => {
      const [y, length] = [52 + 20 * line, Math.round((barsWidth * value) / longest)];
      const fill = name.startsWith("Weir") ? "#0b6e99" : "#b4bcc4";
      return `<text x="${barsLeft - 8}" y="${y + 11}" text-anchor="end">${name}</text>
<rect x="${barsLeft}" y="${y}" width="${length}" height="14" rx="2" fill="${fill}"/>
<text x="${barsLeft + length + 6}" y="${y + 11}">${figure(value)}</text>`;
    });
    return `<g transform="translate(${(index % 2) * width} ${Math.floor(index / 2) * height})">
<text x="16" y="24" font-weight="600" font-size="13">${work}</text>
<text x="16" y="41" fill="#59636e">${unit}; ${atLeast ? "more" : "less"} is better</text>
${bars.join("\n")}</g>`;
  });
  const size = `width="${2 * width}" height="${Math.ceil(results.length / 2) * height + 8}"`;
  writeFileSync(
    join(root, "docs/images/benchmarks.svg"),
    `<svg xmlns="http://www.w3.org/2000/svg" ${size} font-family="system-ui, sans-serif" font-size="12" fill="#1f2328">
<rect ${size} fill="#fff"/>\n${panels.join("\n")}\n</svg>\n`,
  );
}
