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

/** `tooltip` is given a point of each series, at the place on the axis that is hovered over. */
interface Drawing extends Pick<echarts.EChartsOption, "grid" | "xAxis" | "yAxis"> {
  series: Series[];
  tooltip?: (found: echarts.DefaultLabelFormatterCallbackParams[]) => HTMLElement;
}

interface Caption {
  title: string;
  detail?: string | false;
}

interface Line extends Pick<echarts.LineSeriesOption, "showSymbol" | "symbol"> {
  name: string;
  colour: string;
  points: Data.Point[];
}

/** The horizontal axis of curves: its length, its name, and the steps at which a later stage begins. */
interface Timeline {
  steps: number;
  along: string;
  borders?: number[];
}

type Stage = Data.Log & { colour: string };

/** A stage laid after others, whose steps count from `start`. */
type PlacedStage = Stage & { start: number; points: (field: Data.Field) => Data.Point[] };
