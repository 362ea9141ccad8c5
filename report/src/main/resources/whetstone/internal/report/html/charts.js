// Charts. ECharts never gets a user's name as a series' name, a category or a template: only
// as the result of a formatter function, which it draws as it is.

// Okabe and Ito's colours, which people with any common colour blindness can tell apart.
const COLOURS = ["#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#6b5b00"];
const [BLUE, ORANGE, GREEN, PURPLE, SKY, RED] = COLOURS;
const GREY = "#b4bcc7";
const INK = "#1c2530";
const MUTED = "#566170";
/** @type {Format} */
const wholePercent = (share) => `${+(100 * share).toPrecision(3)}%`;

/** @param {string} colour */
function swatch(colour) {
  const square = el("i");
  square.style.background = colour;
  return square;
}

/** @param {Key[]} entries */
const legend = (entries) => el("div.legend", entries.map(([name, colour]) => el("span", swatch(colour), named(name))));

/** @type {(title: string, lines: TipLine[]) => HTMLElement} */
const tip = (title, lines) =>
  el("div.tip", el("strong", title), lines.map(([name, value, colour]) => el("div", colour && swatch(colour), named(name), `: ${value}`)));

/**
 * It is drawn when it first has a width, so a closed fold costs nothing, and again when that changes.
 * @param {Caption & { keys?: Key[] | false, height: number, option: (width: number) => Drawing }} chart Sizes are in pixels.
 */
function figure({ title, detail, keys, height, option }) {
  const frame = el("div.chart");
  frame.style.height = `${height}px`;
  frame.setAttribute("role", "img");
  frame.setAttribute("aria-label", [title, detail].filter(Boolean).join(". "));
  new ResizeObserver(() => {
    if (frame.clientWidth > 0) {
      const chart = echarts.getInstanceByDom(frame) ?? echarts.init(frame, undefined, { renderer: "svg" });
      const { tooltip, ...rest } = option(frame.clientWidth);
      /** @type {echarts.TooltipComponentOption} */
      const hover = { show: Boolean(tooltip), trigger: "axis", confine: true, formatter: tooltip && ((found) => tooltip([found].flat())) };
      const textStyle = { fontFamily: "Arial, sans-serif", color: MUTED };
      chart.resize();
      chart.setOption({ animation: false, textStyle, tooltip: hover, ...rest }, true);
    }
  }).observe(frame);
  return el("figure", el("figcaption", el("strong", named(title)), detail && el("span", detail)), keys && legend(keys), frame);
}

/** @type {(name: string, format: Format, more?: ValueAxis) => ValueAxis} */
const axis = (name, format, more) => ({
  type: "value",
  name,
  nameLocation: "middle",
  nameGap: 26,
  axisLabel: { formatter: format, color: MUTED, hideOverlap: true },
  axisLine: { onZero: false, lineStyle: { color: GREY } },
  nameTextStyle: { color: MUTED },
  splitLine: { lineStyle: { color: "#e9edf1" } },
  ...more,
});

/**
 * The layout of a chart with a row for each name, whose place is its number.
 * @param {string[]} names
 * @param {number} width In pixels, like the margin `right`.
 * @param {number} right
 * @returns {{ grid: echarts.GridComponentOption, yAxis: echarts.YAXisComponentOption }}
 */
function rowsOf(names, width, right) {
  const left = Math.min(0.36 * width, 14 + 7 * Math.max(...names.map((name) => name.length)));
  const letters = Math.floor((left - 14) / 6.2);
  /** @param {string} name */
  const label = (name) => {
    const all = [...name.replace(/\s+/g, " ")];
    return all.length <= letters ? all.join("") : `${all.slice(0, (letters - 1) >> 1).join("")}…${all.slice(-(letters >> 1)).join("")}`;
  };
  return {
    grid: { left, right, top: 4, bottom: 44 },
    yAxis: {
      type: "category",
      inverse: true,
      data: names.map((_name, row) => String(row)),
      axisTick: { show: false },
      axisLine: { lineStyle: { color: GREY } },
      axisLabel: { interval: 0, color: INK, formatter: (/** @type {string} */ row) => label(names[Number(row)]) },
      axisPointer: { type: "shadow" },
    },
  };
}

/**
 * Stacked bars, a row for each name.
 * @param {Caption & {
 *   names: string[], parts: Part[], unit: string, format: Format, scale?: ValueAxis,
 *   ending: (row: number) => string, lines: (row: number) => TipLine[],
 * }} chart `ending` follows a row's bar, and `lines` are its tooltip.
 */
function bars({ title, detail, names, parts, unit, format, ending, lines, scale }) {
  const endings = names.map((_name, row) => ending(row));
  /** @type {echarts.BarSeriesOption["label"]} */
  const label = { show: true, position: "right", color: INK, formatter: (bar) => endings[bar.dataIndex] };
  /** @type {Series[]} */
  const stacked = parts.map(([, color, data]) => ({ type: "bar", stack: "all", barWidth: 16, color, data }));
  const right = 12 + 6.5 * Math.max(...endings.map((text) => text.length));
  return figure({
    title,
    detail,
    keys: parts.length > 1 && parts,
    height: 50 + 26 * names.length,
    option: (width) => ({
      ...rowsOf(names, width, right),
      xAxis: axis(unit, format, { splitNumber: width < 500 ? 2 : 5, splitLine: { show: false }, axisLine: { show: true, lineStyle: { color: GREY } }, ...scale }),
      tooltip: ([{ dataIndex }]) => tip(names[dataIndex], lines(dataIndex)),
      series: [...stacked, { type: "bar", stack: "all", barWidth: 16, data: names.map(() => 0), label }],
    }),
  });
}

/**
 * Points with intervals, a row for each name.
 * @param {Caption & { names: string[], sides: Side[], unit: string }} chart
 */
function intervals({ title, detail, names, sides, unit }) {
  /** @type {Series[]} */
  const series = sides.flatMap(([, color, figures], side) => {
    const known = figures.flatMap((one, row) => (one.mean == null ? [] : [{ ...one, y: row + 0.5 + 0.16 * (side - (sides.length - 1) / 2) }]));
    const shared = { color, yAxisIndex: 1, silent: true };
    /** @type {echarts.ScatterSeriesOption["label"]} */
    const label = { show: true, position: side ? "bottom" : "top", distance: 4, color: INK, formatter: (point) => percent(known[point.dataIndex].mean) };
    return [
      { ...shared, type: "line", showSymbol: false, data: known.flatMap((one) => [[one.low, one.y], [one.high, one.y], [null, null]]) },
      { ...shared, type: "scatter", symbol: side ? "circle" : "diamond", symbolSize: 10, itemStyle: { opacity: 1 }, label, data: known.map((one) => [one.mean, one.y]) },
    ];
  });
  return figure({
    title,
    detail,
    keys: sides.length > 1 && sides,
    height: 50 + 56 * names.length,
    option: (width) => {
      const { grid, yAxis } = rowsOf(names, width, 24);
      /** @type {ValueAxis} */
      const places = { type: "value", min: 0, max: names.length, interval: 1, inverse: true, axisLabel: { show: false }, axisTick: { show: false }, axisLine: { show: false } };
      return {
        grid,
        yAxis: [yAxis, { ...places, splitLine: { lineStyle: { color: "#e9edf1" } } }],
        xAxis: axis(unit, wholePercent, { min: 0, max: 1 }),
        series,
      };
    },
  });
}

/**
 * Bar n of a histogram stands at the rate n / steps.
 * @param {string} title
 * @param {Data.Histogram} counts
 * @param {Data.PassRates} estimate
 */
function histogram(title, counts, { band, selected }) {
  const steps = counts.kept.length - 1;
  /** @type {Part[]} */
  const parts = selected ? [["selected", BLUE, counts.kept], ["not selected", GREY, counts.dropped]] : [["problems", BLUE, counts.kept]];
  /** @type {Series[]} */
  const stacked = parts.map(([, color, data]) => ({ type: "bar", stack: "all", barCategoryGap: "18%", z: 3, color, data }));
  /** @type {echarts.MarkAreaComponentOption | undefined} */
  const markArea = band && { silent: true, itemStyle: { color: GREEN, opacity: 0.13 }, data: [[{ xAxis: band.low }, { xAxis: band.high }]] };
  const markLine = band && { silent: true, symbol: "none", label: { show: false }, precision: 6, lineStyle: { color: GREEN }, data: [{ xAxis: band.low }, { xAxis: band.high }] };
  return figure({
    title,
    detail: joined(counted(counts.problems, "problem"), `mean ${percent(counts.mean)}`, counts.unmeasured > 0 && `${count(counts.unmeasured)} unmeasured`).join(""),
    height: 190,
    option: (width) => {
      const inset = (width - 66) / (2 * steps + 2);
      const grid = { left: 52, right: 14, top: 12, bottom: 42 };
      return {
        // The second grid is inset by half a bar, so that its 0 and 1 lie under the end bars.
        grid: [grid, { ...grid, left: grid.left + inset, right: grid.right + inset }],
        xAxis: [
          { type: "category", data: counts.kept.map((_problems, bar) => String(bar)), axisLabel: { show: false }, axisTick: { show: false }, axisLine: { lineStyle: { color: GREY } }, axisPointer: { type: "shadow" } },
          axis("pass rate", wholePercent, { gridIndex: 1, min: 0, max: 1, interval: 0.25, splitLine: { show: false }, axisPointer: { show: false } }),
        ],
        yAxis: [axis("problems", compact, { nameGap: 38, minInterval: 1, splitNumber: 4 }), { gridIndex: 1, show: false, min: 0, max: 1 }],
        tooltip: ([{ dataIndex: bar }]) => tip(`Pass rate ${wholePercent(bar / steps)}`, parts.map(([name, colour, data]) => [name, count(data[bar]), colour])),
        series: [...stacked, { type: "line", xAxisIndex: 1, yAxisIndex: 1, data: [], markArea, markLine }],
      };
    },
  });
}

/** @param {Caption & Timeline & { keys?: Key[], lines: Line[], unit: string, format: Format, scale?: ValueAxis }} chart */
function curves({ title, detail, keys, lines, steps, borders = [], along, unit, format, scale }) {
  const markLine = { silent: true, symbol: "none", label: { show: false }, lineStyle: { color: INK, width: 1 }, data: borders.map((step) => ({ xAxis: step })) };
  /**
   * Without a zlevel, this version of ECharts complains when a point is hovered over.
   * @type {Series[]}
   */
  const drawn = lines.map(({ name, colour, points, ...more }) => ({ type: "line", zlevel: 0, color: colour, data: points, showSymbol: points.length === 1, lineStyle: { width: 1.5 }, ...more }));
  return figure({
    title,
    detail,
    keys,
    height: 220,
    option: (width) => ({
      grid: { left: 62, right: 18, top: 12, bottom: 44 },
      xAxis: axis(along, compact, { min: 0, max: steps, minInterval: 1, splitLine: { show: false }, splitNumber: width < 400 ? 3 : 5 }),
      yAxis: axis(unit, format, { nameGap: 46, ...scale }),
      tooltip: (found) => {
        const hovered = found.map(({ seriesIndex = 0, dataIndex }) => ({ ...lines[seriesIndex], point: lines[seriesIndex].points[dataIndex] }));
        return tip(`Step ${count(hovered[0].point[0])}`, hovered.map(({ name, colour, point }) => [name, format(point[1]), colour]));
      },
      series: [...drawn, { type: "line", data: [], markLine }],
    }),
  });
}
