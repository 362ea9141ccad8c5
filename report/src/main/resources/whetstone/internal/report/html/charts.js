// Charts. ECharts never gets a user's name as a series' name, a category or a template: only
// as the result of a formatter function, which it draws as it is.

/** @type {Format} */
const wholePercent = (share) => `${+(100 * share).toPrecision(3)}%`;
/** @type {(axis: "x" | "y", categories: unknown[]) => Stops} */
const eachOf = (axis, categories) => ({ axis, values: categories.map((_category, index) => index) });

/** @type {(name: string, format: Format, more?: ValueAxis) => ValueAxis} */
const axis = (name, format, more) => ({
  type: "value",
  name,
  nameLocation: "middle",
  nameGap: 26,
  axisLabel: { formatter: format, color: MUTED, hideOverlap: true },
  axisLine: { onZero: false, lineStyle: { color: GREY } },
  nameTextStyle: { color: MUTED },
  splitLine: { lineStyle: { color: LINE } },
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
    stops: eachOf("y", names),
    read: ([{ dataIndex }]) => ({ title: names[dataIndex], lines: lines(dataIndex) }),
    option: (width) => ({
      ...rowsOf(names, width, right),
      xAxis: axis(unit, format, { splitNumber: width < 500 ? 2 : 5, splitLine: { show: false }, axisLine: { show: true, lineStyle: { color: GREY } }, ...scale }),
      series: [...stacked, { type: "bar", stack: "all", barWidth: 16, data: names.map(() => 0), label }],
    }),
  });
}

/**
 * Intervals, a row for each name. A mean's marker points at its interval from beside it, so it never covers a short one.
 * @param {Caption & { names: string[], sides: Side[], unit: string }} chart
 */
function intervals({ title, detail, names, sides, unit }) {
  /** @type {Series[]} */
  const series = sides.flatMap(([, color, figures], side) => {
    const known = figures.flatMap((one, row) => (one.mean == null ? [] : [{ ...one, y: row + 0.5 + 0.12 * (side - (sides.length - 1) / 2) }]));
    const shared = { color, yAxisIndex: 1, silent: true, tooltip: { show: false } };
    /** @type {echarts.ScatterSeriesOption["label"]} */
    const label = { show: true, position: side ? "bottom" : "top", distance: 5, color: INK, formatter: (point) => percent(known[point.dataIndex].mean) };
    const marker = { symbol: "triangle", symbolSize: 7, symbolRotate: side ? 0 : 180, symbolOffset: [0, side ? 8 : -8], itemStyle: { opacity: 1 } };
    return [
      { ...shared, type: "line", showSymbol: false, lineStyle: { width: 6 }, data: known.flatMap((one) => [[one.low, one.y], [one.high, one.y], [null, null]]) },
      { ...shared, ...marker, type: "scatter", label, data: known.map((one) => [one.mean, one.y]) },
    ];
  });
  const highest = Math.max(0.1, ...sides.flatMap(([, , figures]) => figures.map((one) => (one.mean == null ? 0 : one.high))));
  const ticks = highest > 0.5 ? 5 : 10;
  /** @param {Data.Interval} one */
  const inWords = (one) => (one.mean == null ? "not measured" : `${percent(one.mean)} (${percent(one.low)} to ${percent(one.high)})`);
  return figure({
    title,
    detail,
    keys: sides.length > 1 && sides,
    height: 50 + 72 * names.length,
    stops: eachOf("y", names),
    read: ([{ dataIndex: row }]) => ({ title: names[row], lines: sides.map(([name, colour, figures]) => [name, inWords(figures[row]), colour]) }),
    option: (width) => {
      const { grid, yAxis } = rowsOf(names, width, 24);
      /** @type {ValueAxis} */
      const places = { type: "value", min: 0, max: names.length, interval: 1, inverse: true, axisLabel: { show: false }, axisTick: { show: false }, axisLine: { show: false } };
      return {
        grid,
        yAxis: [yAxis, { ...places, axisPointer: { show: false }, splitLine: { lineStyle: { color: LINE } } }],
        xAxis: axis(unit, wholePercent, { min: 0, max: Math.ceil(ticks * highest) / ticks, axisPointer: { show: false } }),
        // The tooltip follows the last series, whose bars have no length.
        series: [...series, { type: "bar", data: names.map(() => 0) }],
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
  const markArea = band && { silent: true, itemStyle: { color: BAND, opacity: 0.4 }, data: [[{ xAxis: band.low }, { xAxis: band.high }]] };
  const markLine = band && { silent: true, symbol: "none", label: { show: false }, precision: 6, lineStyle: { color: GREEN }, data: [{ xAxis: band.low }, { xAxis: band.high }] };
  return figure({
    title,
    detail: joined(counted(counts.problems, "problem"), `mean ${percent(counts.mean)}`, counts.unmeasured > 0 && `${count(counts.unmeasured)} unmeasured`).join(""),
    height: 190,
    stops: eachOf("x", counts.kept),
    read: ([{ dataIndex: bar }]) => ({ title: `Pass rate ${wholePercent(bar / steps)}`, lines: parts.map(([name, colour, data]) => [name, count(data[bar]), colour]) }),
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
        series: [...stacked, { type: "line", xAxisIndex: 1, yAxisIndex: 1, data: [], markArea, markLine }],
      };
    },
  });
}

/** @type {(first: number, last: number) => string} */
const stepRange = (first, last) => (first === last ? `step ${count(first)}` : `steps ${count(first)}–${count(last)}`);

/**
 * Names a point's steps as its stage's log numbers them, and says so if its value is their mean.
 * @param {Dot} dot
 */
const whence = ({ where, first, last }) => `${where}, ${first === last ? "" : "mean of "}${stepRange(first, last)}`;

/** @param {Caption & Timeline & { keys?: Key[], lines: Line[], unit: string, format: Format, scale?: ValueAxis }} chart */
function curves({ title, detail, keys, lines, steps, borders = [], along, unit, format, scale }) {
  /** @type {echarts.MarkLineComponentOption} */
  const markLine = {
    silent: true,
    symbol: "none",
    data: borders.map(({ at, phase }) => ({
      xAxis: at,
      lineStyle: { color: INK, width: 1, type: phase != null ? [1.5, 3] : [7, 4] },
      label: { show: Boolean(phase), position: "insideStartTop", color: INK, fontSize: 11, formatter: () => phase ?? "" },
    })),
  };
  /**
   * Without a zlevel, this version of ECharts complains when a point is hovered over.
   * @type {Series[]}
   */
  const drawn = lines.map(({ colour, dots, marked }) => (
    { type: "line", zlevel: 0, color: colour, data: dots.map((dot) => [dot.x, dot.value]), symbol: "circle", showSymbol: marked || dots.length === 1, lineStyle: { width: 1.5 } }));
  return figure({
    title,
    detail,
    keys,
    height: 220,
    stops: { axis: "x", values: [...new Set(lines.flatMap((line) => line.dots.map((dot) => dot.x)))].sort((one, other) => one - other) },
    read: (found) => {
      const hovered = found.map(({ seriesIndex = 0, dataIndex }) => ({ ...lines[seriesIndex], dot: lines[seriesIndex].dots[dataIndex] }));
      const heading = whence(hovered[0].dot);
      return { title: heading, lines: hovered.map(({ name, colour, dot }) => [whence(dot) === heading ? name : `${name} (${whence(dot)})`, format(dot.value), colour]) };
    },
    option: (width) => ({
      grid: { left: 62, right: 18, top: 12, bottom: 44 },
      xAxis: axis(along, compact, { min: 0, max: steps, minInterval: 1, splitLine: { show: false }, splitNumber: width < 400 ? 3 : 5 }),
      yAxis: axis(unit, format, { nameGap: 46, ...scale }),
      series: [...drawn, { type: "line", data: [], markLine }],
    }),
  });
}
