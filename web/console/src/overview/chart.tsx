import type { VNode } from "preact";
import { useContext, useEffect, useRef, useState } from "preact/hooks";
import uPlot from "uplot";

import { clock } from "../format.js";
import { CurrentTheme } from "../theme.js";
import type { ChartSpec } from "./groups.js";
import type { Sample } from "./history.js";

const height = 112;
const shortestSeconds = 60;

function options(spec: ChartSpec, box: HTMLElement, onCursor: (index?: number) => void): uPlot.Options {
  const style = getComputedStyle(box);
  const colour = (name: string): string => style.getPropertyValue(`--${name}`).trim();
  const axis = {
    stroke: colour("quiet"),
    font: `10.5px ${style.fontFamily}`,
    ticks: { show: false },
    gap: 4,
  };
  return {
    width: box.clientWidth,
    height,
    padding: [8, 4, 0, 0],
    legend: { show: false },
    cursor: { y: false, drag: { x: false }, points: { size: 6 }, sync: { key: "overview" } },
    hooks: { setCursor: [(plot) => onCursor(plot.cursor.idx ?? undefined)] },
    scales: {
      x: { range: ({ data: [times] }) => timeRange(times[0], times[times.length - 1]) },
      y: { range: (_, _min, max) => [0, Math.max(spec.floor, 1.1 * (max ?? 0))] },
    },
    axes: [
      {
        ...axis,
        size: 20,
        space: 80,
        grid: { show: false },
        values: (_, times) => times.map((time) => clock(1000 * time)),
      },
      {
        ...axis,
        size: 52,
        space: 26,
        grid: { stroke: colour("line"), width: 1 },
        values: (_, values) => values.map((value) => (value ? spec.format(value) : "0")),
      },
    ],
    series: [
      {},
      ...spec.lines.map(([, name], at) => ({
        stroke: colour(name),
        fill: at === 0 ? `${colour(name)}1f` : undefined,
        width: 1.5,
        points: { show: false },
      })),
    ],
  };
}

function timeRange(first = Date.now() / 1000, last = first): uPlot.Range.MinMax {
  return [Math.min(first, last - shortestSeconds), last];
}

/** The legend gives the values under the pointer, or else the newest. */
export function Chart({ spec, samples }: { spec: ChartSpec; samples: Sample[] }): VNode {
  const box = useRef<HTMLDivElement>(null);
  const plot = useRef<uPlot>(null);
  const [pointed, setPointed] = useState<number>();
  const theme = useContext(CurrentTheme);

  useEffect(() => {
    const element = box.current!;
    const made = (plot.current = new uPlot(options(spec, element, setPointed), [[]], element));
    const observer = new ResizeObserver(() => made.setSize({ width: element.clientWidth, height }));
    observer.observe(element);
    return () => {
      observer.disconnect();
      made.destroy();
    };
  }, [spec, theme]);

  useEffect(() => {
    const lines = spec.lines.map(([, , read]) => samples.map(({ stats }) => (stats && read(stats)) ?? null));
    plot.current?.setData([samples.map(({ time }) => time), ...lines]);
  }, [spec, theme, samples]);

  const sample = samples.at(pointed ?? -1);
  return (
    <figure class="chart">
      <figcaption>
        <h3>{spec.title}</h3>
        {pointed !== undefined && sample && <time>{clock(1000 * sample.time)}</time>}
      </figcaption>
      <div class="plot" ref={box} aria-hidden="true" />
      <dl class="legend">
        {spec.lines.map(([name, colour, read]) => {
          const value = sample?.stats && read(sample.stats);
          return (
            <div class={colour}>
              <dt>{name}</dt>
              <dd>{value == null ? "–" : spec.format(value)}</dd>
            </div>
          );
        })}
      </dl>
    </figure>
  );
}
