// The sections on the model: accuracy, pass rates with rollouts, and training.

/** @param {Data.Contents} report */
function accuracy({ accuracy: scores }) {
  if (!scores) return null;
  const rows = [{ ...scores.all, name: "all problems" }, ...(scores.domain_count > 1 ? scores.domains : [])];
  /** @type {[when: keyof Data.Evaluations, name: string, colour: string][]} */
  const sides = scores.all.after ? [["before", "before GRPO", ORANGE], ["after", "after GRPO", BLUE]] : [["before", "before GRPO", BLUE]];
  /** @param {Data.Interval | null | undefined} one */
  const ranged = (one) => (one?.mean == null ? "–" : [percent(one.mean), " ", el("small", `[${(100 * one.low).toFixed(1)}, ${(100 * one.high).toFixed(1)}]`)]);
  const { k, majority } = scores.all.before;
  /** @type {([head: string, cell: (one?: Data.Figures) => Content] | false)[]} */
  const possible = [
    ["Problems", (one) => count(one?.problems ?? 0)],
    ["pass@1", (one) => ranged(one?.pass_at_1)],
    k > 1 && [`pass@${k}`, (one) => ranged(one?.pass_at_k)],
    majority?.mean != null && ["Majority", (one) => ranged(one?.majority)],
    ["Greedy", (one) => percent(one?.greedy)],
    ["Unreadable", (one) => percent(one?.unreadable)],
  ];
  const columns = possible.filter((column) => column !== false);
  return [
    intervals({
      title: "Held-out pass@1",
      detail: "Lines are 95% intervals over problems. They leave out how much another seed would differ.",
      names: rows.map((row) => row.name),
      sides: sides.map(([when, name, colour]) => [name, colour, rows.map((row) => row[when]?.pass_at_1 ?? {})]),
      unit: "pass@1",
    }),
    fold("All figures, with 95% intervals", table(
      ["Domain", "Model", ...columns.map(([head]) => head)],
      rows.flatMap((row) => sides.map(([when, name], side) => [side ? "" : named(row.name), name, ...columns.map(([, cell]) => cell(row[when]))])))),
    partly(scores.domains.length, scores.domain_count, "domains, the largest"),
  ];
}

/** @param {Data.Contents} report */
function passRates({ estimates, estimate_count }) {
  const measured = estimates.filter((estimate) => estimate.cost || estimate.all.problems > 0);
  const folds = measured.map((estimate, index) => {
    const details = fold(el("strong", named(estimate.label)), estimateCost(estimate), histograms(estimate), sampleRollouts(estimate, index));
    details.open = index < 3;
    return details;
  });
  return folds.length > 0 && [folds, partly(estimates.length, estimate_count, "estimates")];
}

/** @param {Data.PassRates} estimate */
function estimateCost({ cost, strong }) {
  if (!cost) return null;
  const drawn = (cost.rollouts ?? 0) + (cost.undecided ?? 0);
  const { generated, reused, imported } = cost;
  const from = Object.entries({ generated, reused, imported }).flatMap(([how, many]) => (many ? [`${count(many)} ${how}`] : []));
  return el("div.tiles",
    tile("Rollouts", count(drawn), from.join(", ")),
    cost.saved != null && tile("Saved by stopping early", count(cost.saved),
      cost.saved ? `${percent(cost.saved / (cost.saved + drawn))} of a fixed count` : "every problem had its full count"),
    cost.tokens != null && cost.tokens > 0 && tile("Tokens", count(cost.tokens)),
    tile("Truncated", percent((cost.truncated ?? 0) / (cost.rollouts ?? 0)), `${count(cost.undecided ?? 0)} with no verdict`),
    strong && tile("Solved by the strong model", `${count(strong.solved)} of ${count(strong.problems)}`, `${count(strong.likely_wrong)} likely have a wrong answer`));
}

/** @param {Data.PassRates} estimate */
function histograms(estimate) {
  const { all, band, domains, domain_count, selected, most_rollouts } = estimate;
  /** @type {Key[]} */
  const keys = selected ? [["selected", BLUE], ["not selected", GREY]] : [];
  if (band) keys.push([`the band, ${wholePercent(band.low)} to ${wholePercent(band.high)}`, "#a9dfcf"]);
  const sorted = [...domains].sort((one, other) => one.name.localeCompare(other.name));
  const single = domain_count === 1 && domains[0].problems === all.problems;
  return [
    legend(keys),
    el("div.grid.small", !single && histogram("All domains", all, estimate), sorted.map((domain) => histogram(domain.name, domain, estimate))),
    partly(domains.length, domain_count, "domains, the largest"),
    most_rollouts >= all.kept.length && note("Each bar holds the rates nearest to it, but the end bars hold only problems that were never or always solved."),
    band && selected && note("The band selects by a problem's posterior, so one near its edge may fall on either side."),
  ];
}

/**
 * @param {Data.PassRates} estimate
 * @param {number} index
 */
function sampleRollouts({ samples, notes }, index) {
  /** @param {Data.Rollout} line */
  const rollout = (line) => {
    const [kind, sign] = line.correct == null ? ["", "?"] : line.correct ? [".right", "✓"] : [".wrong", "✗"];
    return el("div.rollout",
      about(
        [el(`span.badge${kind}`, `${sign} ${line.status || "no stored verdict"}`), `rollout ${line.number}`],
        line.tokens > 0 && counted(line.tokens, "token"),
        line.truncated && "hit max-tokens",
        line.extracted[0] !== "" && ["read as ", passage(line.extracted)]),
      passage(line.response));
  };
  /** @param {Data.Sample} sample */
  const card = (sample) => el("div.card",
    about(el("strong", named(sample.domain)), `${sample.passes} of ${sample.rollouts} passed`),
    passage(sample.prompt),
    about(["answer: ", passage(sample.answer)]),
    sample.lines.map(rollout),
    about(["id: ", el("code", sample.id)]));
  const details = fold("Sample rollouts", note("A few for each problem, picked to show each of its verdicts."), paged("div.cards.wide", samples, card, 2));
  details.open = index === 0;
  return [samples.length > 0 && details, notes.map((why) => note("Rollouts are missing: ", why))];
}

/** @type {[field: Data.Field, title: string, unit: string, format: Format][]} */
const CURVES = [
  ["pass_rate", "Pass rate", "share correct", wholePercent],
  ["no_signal", "Groups with equal rewards, which teach nothing", "share of groups", wholePercent],
  ["length", "Rollout length", "tokens", compact],
  ["entropy", "Entropy", "nats a token", compact],
  ["gradient_norm", "Gradient norm", "norm", compact],
  ["kl", "KL divergence", "nats a token", compact],
  ["truncated", "Rollouts cut off", "share of rollouts", wholePercent],
];

/** @param {Data.Contents} report */
function training({ training: log, warm_up }) {
  const warmUp = () => warm_up.stages.map(({ steps, curves: { loss = [] } }) => {
    const lines = [{ name: "loss", colour: MUTED, points: loss }];
    return curves({ title: "Supervised warm-up, before GRPO", lines, steps, along: "step", unit: "loss", format: compact });
  });
  if (log.stages.length === 0) return warm_up.stages.length > 0 && warmUp();
  const stages = log.stages.map((stage, index) => ({ ...stage, colour: COLOURS[index % COLOURS.length] }));
  /** @param {number} chosen */
  const draw = (chosen) => el("div.grid", chosen < 0 ? [stageCurves(log, stages), warmUp()] : stageCurves(log, [stages[chosen]]));
  /** @param {Stage} stage */
  const ends = (stage) => [stage.curves.pass_rate?.at(0), stage.curves.pass_rate?.at(-1)].map((point) => percent(point?.[1]));
  return [
    stages.length > 1 && note("Each stage has problems of its own, so a jump between stages is not learning."),
    chooser("All stages", stages.map((stage) => stage.name), draw),
    table(
      ["Stage", "Steps", "Steps averaged in a point", "Pass rate, first point", "Last point"],
      stages.map((stage) => [named(stage.name), count(stage.steps), count(stage.width), ...ends(stage)])),
    partly(stages.length, log.stage_count, "stages"),
  ];
}

/**
 * @param {Data.Curves} log
 * @param {Stage[]} chosen
 */
function stageCurves(log, chosen) {
  let steps = 0;
  /** @type {PlacedStage[]} */
  const stages = chosen.map((stage) => {
    const start = steps;
    steps += stage.steps;
    return { ...stage, start, points: (field) => (stage.curves[field] ?? []).map(([step, value]) => [start + step, value]) };
  });
  const few = stages.length <= COLOURS.length;
  const shared = { steps, along: stages.length > 1 ? "step, with the stages end to end" : "step", borders: few ? stages.slice(1).map((stage) => stage.start) : [] };
  /** @type {(field: Data.Field) => Line[]} */
  const lines = (field) => stages.map(({ name, colour, points }) => ({ name, colour, points: points(field) })).filter((line) => line.points.length > 0);
  const heldOut = lines("held_out").map((line) => ({ ...line, name: "held-out pass@1", colour: INK, showSymbol: few && line.points.length < 50, symbol: "circle" }));
  const charts = CURVES
    .filter(([field]) => field === "pass_rate" || lines(field).some((line) => line.points.some(([, value]) => value !== 0)))
    .map(([field, title, unit, format]) => {
      const more = field === "pass_rate" ? heldOut : [];
      /** @type {Key[]} */
      const keys = [...(few ? lines(field) : []), ...more.slice(0, 1)].map((line) => [line.name, line.colour]);
      return curves({ ...shared, title, unit, format, keys, lines: [...lines(field), ...more], scale: { min: 0 } });
    });
  return [charts[0], log.domain_count > 1 && domainWeights(log, stages, shared), charts.slice(1)];
}

/**
 * The colours start past those of the first two stages, which the charts beside it use.
 * @param {Data.Curves} log
 * @param {PlacedStage[]} stages
 * @param {Timeline} shared
 */
function domainWeights({ domains, domain_count }, stages, shared) {
  const others = domain_count - domains.length;
  /** @type {Key[]} */
  const keys = domains.map((name, index) => [name, COLOURS[(index + 2) % COLOURS.length]]);
  if (others) keys.push([counted(others, "other domain"), GREY]);
  const lines = keys.map(([name, colour], index) => ({ name, colour, points: stages.flatMap((stage) => stage.points(`domain_${index}`)) }));
  return curves({ ...shared, title: "Domain weights", keys, lines, unit: "share of the batch", format: wholePercent, scale: { min: 0 } });
}
