// What the report's scripts pass to one another.

/** It takes no number, so that neither a count without its commas nor the 0 of `many && …` is ever shown. */
type Content = Node | string | false | null | undefined | Content[];

type Format = (value: number) => string;

/** An entry of a legend. A chart's parts and sides begin with theirs. */
type Key = [name: string, colour: string, ...rest: unknown[]];
type Part = [name: string, colour: string, values: number[]];
type Side = [name: string, colour: string, figures: Data.Interval[]];
type TipLine = [name: string, value: string, colour?: string];

type ValueAxis = Omit<Extract<echarts.XAXisComponentOption, { type?: "value" }>, "mainType">;

/** ECharts breaks a line at a null, though its types do not say so. */
type Series = echarts.SeriesOption | (Omit<echarts.LineSeriesOption, "data"> & { data: (number | null)[][] });

interface Drawing extends Pick<echarts.EChartsOption, "grid" | "xAxis" | "yAxis"> {
  series: Series[];
}

/** What a tooltip shows, and a screen reader says. */
interface Reading {
  title: string;
  lines: TipLine[];
}

/** The places on a chart's first x or y axis at which the keyboard stops, in order. */
interface Stops {
  axis: "x" | "y";
  values: number[];
}

/** Sizes are in pixels. `read` is given a point of each series, at the place on the axis that is being read. */
interface Chart extends Caption {
  keys?: Key[] | false;
  height: number;
  stops: Stops;
  read: (found: echarts.DefaultLabelFormatterCallbackParams[]) => Reading;
  option: (width: number) => Drawing;
}

interface Caption {
  title: string;
  detail?: string | false;
}

/** A curve's point, at `x` on the axis. It is the mean of the steps `first` to `last` of the stage and phase `where`. */
interface Dot {
  x: number;
  value: number;
  where: string;
  first: number;
  last: number;
}

interface Line {
  name: string;
  colour: string;
  dots: Dot[];
  /** Whether each point has a marker. */
  marked?: boolean;
}

/** Where a stage begins on the axis or, if it has a `phase` to be labelled with, where a phase does. */
interface Border {
  at: number;
  phase?: string;
}

/** The horizontal axis of curves: its length, its name and its borders. */
interface Timeline {
  steps: number;
  along: string;
  borders?: Border[];
}

type Stage = Data.Log & { colour: string };

/** A stage laid after others, whose steps count from `start`. */
type PlacedStage = Stage & { start: number };
