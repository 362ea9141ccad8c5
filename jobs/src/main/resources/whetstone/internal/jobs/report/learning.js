// The sections on the model: accuracy, pass rates with rollouts, and training.

function accuracy({ accuracy: scores }) {
  if (!scores) return null;
  const rows = [{ ...scores.all, name: "all problems" }, ...(scores.domain_count > 1 ? scores.domains : [])];
  const sides = scores.all.after ? [["before", "before GRPO", ORANGE], ["after", "after GRPO", BLUE]] : [["before", "before GRPO", BLUE]];
  const ranged = (one) => (one?.mean == null ? "–" : [percent(one.mean), " ", el("small", `[${(100 * one.low).toFixed(1)}, ${(100 * one.high).toFixed(1)}]`)]);
  const { k, majority } = scores.all.before;
  const columns = [
    ["Problems", (one) => count(one.problems ?? 0)],
    ["pass@1", (one) => ranged(one.pass_at_1)],
    k > 1 && [`pass@${k}`, (one) => ranged(one.pass_at_k)],
    majority?.mean != null && ["Majority", (one) => ranged(one.majority)],
    ["Greedy", (one) => percent(one.greedy)],
    ["Unreadable", (one) => percent(one.unreadable)],
  ].filter(Boolean);
  return [
    intervals({
      title: "Held-out pass@1",
      detail: "Lines are 95% intervals over problems. They leave out how much another seed would differ.",
      names: rows.map((row) => row.name),
      sides: sides.map(([when, name, colour]) => [name, colour, rows.map((row) => row[when].pass_at_1)]),
      unit: "pass@1",
    }),
    fold("All figures, with 95% intervals", table(
      ["Domain", "Model", ...columns.map(([head]) => head)],
      rows.flatMap((row) => sides.map(([when, name], side) => [side ? "" : named(row.name), name, ...columns.map(([, cell]) => cell(row[when]))])))),
    partly(scores.domains.length, scores.domain_count, "domains, the largest"),
  ];
}

function passRates({ estimates, estimate_count }) {
  const measured = estimates.filter((estimate) => estimate.cost || estimate.all.problems > 0);
  const folds = measured.map((estimate, index) => {
    const details = fold(el("strong", named(estimate.label)), estimateCost(estimate), histograms(estimate), sampleRollouts(estimate, index));
    details.open = index < 3;
    return details;
  });
  return folds.length > 0 && [folds, partly(estimates.length, estimate_count, "estimates")];
}

function estimateCost({ cost, strong }) {
  if (!cost) return null;
  const drawn = (cost.rollouts ?? 0) + (cost.undecided ?? 0);
  const from = ["generated", "reused", "imported"].filter((how) => cost[how] > 0).map((how) => `${count(cost[how])} ${how}`);
  return el("div.tiles",
    tile("Rollouts", count(drawn), from.join(", ")),
    cost.saved != null && tile("Saved by stopping early", count(cost.saved),
      cost.saved ? `${percent(cost.saved / (cost.saved + drawn))} of a fixed count` : "every problem had its full count"),
    cost.tokens > 0 && tile("Tokens", count(cost.tokens)),
    tile("Truncated", percent(cost.truncated / cost.rollouts), `${count(cost.undecided ?? 0)} with no verdict`),
    strong && tile("Solved by the strong model", `${count(strong.solved)} of ${count(strong.problems)}`, `${count(strong.likely_wrong)} likely have a wrong answer`));
}

function histograms(estimate) {
  const { all, band, domains, domain_count, selected, most_rollouts } = estimate;
  const keys = [
    ...(selected ? [["selected", BLUE], ["not selected", GREY]] : []),
    ...(band ? [[`the band, ${wholePercent(band.low)} to ${wholePercent(band.high)}`, "#a9dfcf"]] : []),
  ];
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

function sampleRollouts({ samples, notes }, index) {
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
  const card = (sample) => el("div.card",
    about(el("strong", named(sample.domain)), `${sample.passes} of ${sample.rollouts} passed`),
    passage(sample.prompt),
    about(["answer: ", passage(sample.answer)]),
    sample.lines.map(rollout),
    about(["id: ", el("code", sample.id)]));
  const details = fold("Sample rollouts", note("A few for each problem, picked to show each of its verdicts."), paged("div.cards", samples, card, 3));
  details.open = index === 0;
  return [samples.length > 0 && details, notes.map((why) => note("Rollouts are missing: ", why))];
}

const CURVES = [
  ["pass_rate", "Pass rate", "share correct", wholePercent],
  ["no_signal", "Groups with equal rewards, which teach nothing", "share of groups", wholePercent],
  ["length", "Rollout length", "tokens", compact],
  ["entropy", "Entropy", "nats a token", compact],
  ["gradient_norm", "Gradient norm", "norm", compact],
  ["kl", "KL divergence", "nats a token", compact],
  ["truncated", "Rollouts cut off", "share of rollouts", wholePercent],
];

function training({ training: log, warm_up }) {
  let steps = 0;
  const stages = log.stages.map((stage, index) => {
    const start = steps;
    steps += stage.steps;
    const points = (field) => (stage.curves[field] ?? []).map(([step, value]) => [start + step, value]);
    return { ...stage, start, points, colour: COLOURS[index % COLOURS.length] };
  });
  const shared = { steps, along: stages.length > 1 ? "step, with the stages end to end" : "step", borders: stages.slice(1).map((stage) => stage.start) };
  const lines = (field) => stages.map(({ name, colour, points }) => ({ name, colour, points: points(field) })).filter((line) => line.points.length > 0);
  const heldOut = lines("held_out").map((line) => ({ ...line, name: "held-out pass@1", colour: INK, showSymbol: line.points.length < 50, symbol: "circle" }));
  const charts = CURVES
    .filter(([field]) => lines(field).some((line) => field === "pass_rate" || line.points.some(([, value]) => value !== 0)))
    .map(([field, title, unit, format]) => {
      const more = field === "pass_rate" ? heldOut : [];
      const keys = [...(stages.length <= COLOURS.length ? lines(field) : []), ...more.slice(0, 1)].map((line) => [line.name, line.colour]);
      return curves({ ...shared, title, unit, format, keys, lines: [...lines(field), ...more], scale: { min: 0 } });
    });
  if (log.domain_count > 1) charts.splice(1, 0, domainWeights(log, stages, shared));
  for (const { steps, curves: { loss = [] } } of warm_up.stages) {
    const lines = [{ name: "loss", colour: MUTED, points: loss }];
    charts.push(curves({ title: "Supervised warm-up, before GRPO", lines, steps, along: "step", unit: "loss", format: compact }));
  }
  const ends = (stage) => [stage.curves.pass_rate?.at(0), stage.curves.pass_rate?.at(-1)].map((point) => percent(point?.[1]));
  return charts.length > 0 && [
    stages.length > 0 && note("Each stage has problems of its own, so a jump between stages is not learning."),
    el("div.grid", charts),
    stages.length > 0 && table(
      ["Stage", "Steps", "Starts after step", "Steps averaged in a point", "Pass rate, first point", "Last point"],
      stages.map((stage) => [named(stage.name), count(stage.steps), count(stage.start), count(stage.width), ...ends(stage)])),
    partly(stages.length, log.stage_count, "stages"),
  ];
}

// The colours start past those of the first two stages, which the charts beside it use.
function domainWeights({ domains, domain_count }, stages, shared) {
  const others = domain_count - domains.length;
  const keys = [...domains.map((name, index) => [name, COLOURS[(index + 2) % COLOURS.length]]), ...(others ? [[counted(others, "other domain"), GREY]] : [])];
  const lines = keys.map(([name, colour], index) => ({ name, colour, points: stages.flatMap((stage) => stage.points(`domain_${index}`)) }));
  return curves({ ...shared, title: "Domain weights", keys, lines, unit: "share of the batch", format: wholePercent, scale: { min: 0 } });
}
