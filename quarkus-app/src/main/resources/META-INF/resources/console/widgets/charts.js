// The rate, backlog and oldest-age charts.

import uPlot from "../../webjars/uplot/1.6.30/dist/uPlot.esm.js";
import { h, update } from "../dom.js";
import * as format from "../format.js";
import * as history from "../history.js";

const HEIGHT = 124;
const MIN_SPAN_SECONDS = 30;
const AGE_STEPS = [1, 2, 5, 10, 30, 60, 120, 300, 600, 1800, 3600, 7200, 21_600, 43_200, 86_400, 172_800, 604_800];

const CHARTS = [
  {
    title: "Messages a second",
    print: format.compact,
    tick: format.compact,
    lines: { published: "--blue", acked: "--accent", failed: "--stuck" },
  },
  { title: "Backlog", print: format.count, tick: format.compact, lines: { backlog: "--violet" } },
  { title: "Oldest age", print: format.age, tick: format.age, steps: AGE_STEPS, lines: { oldest: "--amber" } },
];

/** A canvas knows no CSS, so the theme's colours are looked up each time that it is drawn. */
const colour = (name) => () => getComputedStyle(document.documentElement).getPropertyValue(name);

/** The charts of one key of the history. */
export function charts(key) {
  const all = CHARTS.map((definition) => chart(definition, key));
  return {
    element: h(
      "div.charts",
      {},
      all.map(({ element }) => element),
    ),
    show() {
      for (const { show } of all) {
        show();
      }
    },
    close() {
      for (const { close } of all) {
        close();
      }
    },
  };
}

function chart({ title, print, tick, steps, lines }, key) {
  const fields = Object.keys(lines);
  const single = fields.length === 1;
  const readout = h("div.readout");
  const canvas = h("div.plot", { role: "img", "aria-label": `${title} over the last minutes` });
  const axis = { stroke: colour("--quiet"), font: "11px system-ui, sans-serif", ticks: { show: false } };

  /** The figures under the pointer, or else the latest. */
  const showReadout = ({ data, cursor }) => {
    const index = cursor.idx ?? data[0].length - 1;
    const figure = (field, line) =>
      h(
        "span",
        {},
        !single && h("i", { style: { background: `var(${lines[field]})` } }),
        h("b", {}, print(data[line + 1][index])),
        !single && ` ${field}`,
      );
    update(readout, fields.map(figure));
  };

  const plot = new uPlot(
    {
      width: 300,
      height: HEIGHT,
      padding: [12, 24, 0, 0],
      legend: { show: false },
      cursor: { y: false, drag: { x: false } },
      hooks: { setCursor: [showReadout] },
      scales: {
        x: { range: (_, first, last) => [Math.min(first, last - MIN_SPAN_SECONDS), last] },
        y: { range: (_, _least, most) => [0, Math.max(2, most * 1.15)] },
      },
      axes: [
        { ...axis, size: 24, space: 90, grid: { show: false }, values: (_, times) => times.map(clock) },
        {
          ...axis,
          size: steps ? 62 : 44,
          space: 24,
          ...(steps && { incrs: steps }),
          grid: { stroke: colour("--line"), width: 1 },
          values: (_, values) => values.map(tick),
        },
      ],
      series: [
        {},
        ...fields.map((field, line) => ({
          stroke: colour(lines[field]),
          // The first is filled, which keeps it in sight when acks match publishes.
          fill: line === 0 ? () => `${colour(lines[field])()}22` : undefined,
          width: 2,
          points: { show: false },
        })),
      ],
    },
    history.columns(key, fields),
    canvas,
  );
  const sizer = new ResizeObserver(() => plot.setSize({ width: canvas.clientWidth, height: HEIGHT }));
  sizer.observe(canvas);

  return {
    element: h("section.card.chart", { "aria-label": title }, h("h2", {}, title), readout, canvas),
    show() {
      plot.setData(history.columns(key, fields));
      showReadout(plot);
    },
    close() {
      sizer.disconnect();
      plot.destroy();
    },
  };
}

const clock = (seconds) => new Date(seconds * 1000).toLocaleTimeString([], { hourCycle: "h23" });
