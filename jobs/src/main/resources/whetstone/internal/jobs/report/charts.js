// Charts. ECharts never gets a user's name as a series' name, a category or a template: only
// as the result of a formatter function, which it draws as it is.

// Okabe and Ito's colours, which people with any common colour blindness can tell apart.
const COLOURS = ["#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#6b5b00"];
const [BLUE, ORANGE, GREEN, PURPLE, SKY, RED] = COLOURS;
const GREY = "#b4bcc7";
const INK = "#1c2530";
const MUTED = "#566170";
const wholePercent = (share) => `${+(100 * share).toFixed(1)}%`;

function swatch(colour) {
  const square = el("i");
  square.style.background = colour;
  return square;
}

const legend = (entries) => el("div.legend", entries.map(([name, colour]) => el("span", swatch(colour), named(name))));

const tip = (title, lines) =>
  el("div.tip", el("strong", title), lines.map(([name, value, colour]) => el("div", colour && swatch(colour), named(name), `: ${value}`)));

// It is drawn when it first has a width, so a closed fold costs nothing, and again when that changes.
function figure({ title, detail, keys, height, option }) {
  const frame = el("div.chart");
  frame.style.height = `${height}px`;
  frame.setAttribute("role", "img");
  frame.setAttribute("aria-label", [title, detail].filter(Boolean).join(". "));
  new ResizeObserver(() => {
    if (frame.clientWidth > 0) {
      const chart = echarts.getInstanceByDom(frame) ?? echarts.init(frame, null, { renderer: "svg" });
      const { tooltip, ...rest } = option(frame.clientWidth);
      const textStyle = { fontFamily: "Arial, sans-serif", color: MUTED };
      chart.resize();
      chart.setOption({ animation: false, textStyle, tooltip: { trigger: "axis", confine: true, formatter: tooltip }, ...rest }, true);
    }
  }).observe(frame);
  return el("figure", el("figcaption", el("strong", named(title)), detail && el("span", detail)), keys && legend(keys), frame);
}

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

// The layout of a chart with a row for each name, whose place is its number.
function rowsOf(names, width, right) {
  const left = Math.min(0.36 * width, 14 + 7 * Math.max(...names.map((name) => name.length)));
  const letters = Math.floor((left - 14) / 6.2);
  const label = (name) => {
    const all = [...name.replace(/\s+/g, " ")];
    return all.length <= letters ? all.join("") : `${all.slice(0, (letters - 1) >> 1).join("")}…${all.slice(-(letters >> 1)).join("")}`;
  };
  return {
    grid: { left, right, top: 4, bottom: 44 },
    yAxis: {
      type: "category",
      inverse: true,
      data: names.map((name, row) => String(row)),
      axisTick: { show: false },
      axisLine: { lineStyle: { color: GREY } },
      axisLabel: { interval: 0, color: INK, formatter: (row) => label(names[row]) },
      axisPointer: { type: "shadow" },
    },
  };
}

// Stacked bars, a row for each name. Each of `parts` is [name, colour, values].
function bars({ title, detail, names, parts, unit, format, ending, lines, scale }) {
  const endings = names.map((name, row) => ending(row));
  const label = { show: true, position: "right", color: INK, formatter: (bar) => endings[bar.dataIndex] };
  const right = 12 + 6.5 * Math.max(...endings.map((text) => text.length));
  return figure({
    title,
    detail,
    keys: parts.length > 1 && parts,
    height: 50 + 26 * names.length,
    option: (width) => ({
      ...rowsOf(names, width, right),
      xAxis: axis(unit, format, { splitNumber: width < 500 ? 2 : 5, ...scale }),
      tooltip: ([{ dataIndex }]) => tip(names[dataIndex], lines(dataIndex)),
      series: [
        ...parts.map(([, color, data]) => ({ type: "bar", stack: "all", barWidth: 16, color, data })),
        { type: "bar", stack: "all", barWidth: 16, data: names.map(() => 0), label },
      ],
    }),
  });
}

// Points with intervals, a row for each name. Each of `sides` is [name, colour, [{mean, low, high}]].
function intervals({ title, detail, names, sides, unit }) {
  const range = (one) => `${percent(one.mean)} (${percent(one.low)} to ${percent(one.high)})`;
  const series = sides.flatMap(([, color, figures], side) => {
    const known = figures
      .map((one, row) => ({ ...one, y: row + 0.5 + 0.34 * (side - (sides.length - 1) / 2) }))
      .filter((one) => one.mean != null);
    const label = { show: true, position: "right", color: INK, formatter: (end) => percent(known[end.dataIndex].mean) };
    return [
      { type: "line", showSymbol: false, data: known.flatMap((one) => [[one.low, one.y], [one.high, one.y], [null, null]]) },
      { type: "scatter", symbol: side ? "circle" : "diamond", symbolSize: 10, itemStyle: { opacity: 1 }, data: known.map((one) => [one.mean, one.y]) },
      { type: "scatter", symbolSize: 1, label, data: known.map((one) => [one.high, one.y]) },
    ].map((one) => ({ ...one, color, yAxisIndex: 1 }));
  });
  return figure({
    title,
    detail,
    keys: sides.length > 1 && sides,
    height: 50 + 44 * names.length,
    option: (width) => {
      const { grid, yAxis } = rowsOf(names, width, 50);
      const places = { type: "value", min: 0, max: names.length, interval: 1, inverse: true, axisLabel: { show: false }, axisTick: { show: false }, axisLine: { show: false } };
      return {
        grid,
        yAxis: [yAxis, { ...places, splitLine: { lineStyle: { color: "#e9edf1" } } }],
        xAxis: axis(unit, wholePercent, { min: 0, max: 1 }),
        tooltip: ([{ dataIndex }]) => tip(names[dataIndex], sides.map(([name, colour, figures]) => [name, range(figures[dataIndex]), colour])),
        // The empty bars give each row its tooltip.
        series: [{ type: "bar", data: names.map(() => 0) }, ...series.map((one) => ({ ...one, tooltip: { show: false } }))],
      };
    },
  });
}

// Bar n of a histogram stands at the rate n / steps.
function histogram(title, counts, { band, selected }) {
  const steps = counts.kept.length - 1;
  const parts = selected ? [["selected", BLUE, counts.kept], ["not selected", GREY, counts.dropped]] : [["problems", BLUE, counts.kept]];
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
          { type: "category", data: counts.kept.map((unused, bar) => String(bar)), axisLabel: { show: false }, axisTick: { show: false }, axisLine: { lineStyle: { color: GREY } }, axisPointer: { type: "shadow" } },
          axis("pass rate", wholePercent, { gridIndex: 1, min: 0, max: 1, interval: 0.25, splitLine: { show: false }, axisPointer: { show: false } }),
        ],
        yAxis: [axis("problems", compact, { nameGap: 38, minInterval: 1, splitNumber: 4 }), { gridIndex: 1, show: false, min: 0, max: 1 }],
        tooltip: ([{ dataIndex: bar }]) => tip(`Pass rate ${wholePercent(bar / steps)}`, parts.map(([name, colour, data]) => [name, count(data[bar]), colour])),
        series: [
          ...parts.map(([, color, data]) => ({ type: "bar", stack: "all", barCategoryGap: "18%", z: 3, color, data })),
          { type: "line", xAxisIndex: 1, yAxisIndex: 1, data: [], markArea, markLine },
        ],
      };
    },
  });
}

// Each of `lines` is {name, colour, points}, with any further options of its series.
function curves({ title, detail, keys, lines, steps, borders = [], along, unit, format, scale }) {
  const markLine = { silent: true, symbol: "none", label: { show: false }, lineStyle: { color: INK, width: 1 }, data: borders.map((step) => ({ xAxis: step })) };
  return figure({
    title,
    detail,
    keys,
    height: 220,
    option: (width) => ({
      grid: { left: 62, right: 18, top: 12, bottom: 44 },
      xAxis: axis(along, compact, { min: 0, max: steps, minInterval: 1, splitLine: { show: false }, splitNumber: width < 400 ? 3 : 5 }),
      yAxis: axis(unit, format, { nameGap: 46, splitNumber: 4, ...scale }),
      tooltip: (found) => tip(`Step ${count(found[0].value[0])}`, found.map(({ seriesIndex, value }) => [lines[seriesIndex].name, format(value[1]), lines[seriesIndex].colour])),
      series: [
        ...lines.map(({ name, colour, points, ...more }) => ({ type: "line", color: colour, data: points, showSymbol: points.length === 1, lineStyle: { width: 1.5 }, ...more })),
        { type: "line", data: [], markLine },
      ],
    }),
  });
}
