// The section on leaks: each benchmark's share, and the dropped rows with a filter over them.

/** @param {Data.Contents} report */
function leaks({ funnel: steps }) {
  const checked = steps.filter((step) => step.benchmarks || step.leaks.length > 0);
  return checked.length > 0 && checked.map((step) => [
    checked.length > 1 && el("h3", named(step.label)),
    step.benchmarks && benchmarkShares(step.benchmarks),
    step.leaks.length > 0 ? leakList(step) : note("No problem was dropped for a benchmark item."),
  ]);
}

/** @param {Data.Benchmarks} benchmarks */
function benchmarkShares({ shown, count: all, leaked, held_out }) {
  const worst = shown.slice(0, 20);
  /** @param {Data.Benchmark} one */
  const nameOf = (one) => (one.held_out && one.name !== "held-out" ? `${one.name} (held out)` : one.name);
  const rows = table(
    ["Benchmark", "Items", "Leaked", "Share", "With siblings only", "Rows dropped"],
    shown.map((one) => [named(nameOf(one)), count(one.items), count(one.leaked), percent(one.share), count(one.with_siblings ?? 0), count(one.dropped)]));
  return [
    leaked + held_out.leaked > 0 && bars({
      title: "Share of each benchmark that was in the corpus",
      detail: worst.length < all && `The ${worst.length} with the largest shares`,
      names: worst.map(nameOf),
      parts: [["leaked", RED, worst.map((one) => one.share)]],
      unit: "items leaked",
      format: wholePercent,
      ending: (row) => percent(worst[row].share),
      lines: (row) => [["leaked", `${count(worst[row].leaked)} of ${count(worst[row].items)}`]],
    }),
    shown.length > worst.length ? fold("Counts by benchmark", rows) : rows,
    partly(shown.length, all, "benchmarks"),
    held_out.items > 0 && note("The held-out problems are checked like a benchmark, so that the model is not evaluated on what it trained on."),
  ];
}

/**
 * Folds letter case, accents and Unicode's variants of a character, for the filter.
 * @param {string} text
 */
const searchable = (text) => text.normalize("NFKD").replace(/[\u0300-\u036f]/g, "").toLowerCase();

/** @param {Data.Leak} leak */
function wordsOf(leak) {
  const texts = [leak.prompt, leak.item_text].map((pieces) => pieces.map((piece) => (typeof piece === "number" ? " " : piece)).join(""));
  return searchable([...texts, leak.source, leak.benchmark, leak.reason, leak.id].join(" "));
}

/** @param {Data.Fates} step */
function leakList({ leaks: all, dropped }) {
  const entries = all.map((leak) => ({ benchmark: leak.benchmark, words: wordsOf(leak), card: leakCard(leak) }));
  const benchmarks = [...new Set(all.map((leak) => leak.benchmark))];
  const menu = menuOf("All benchmarks", benchmarks);
  const filter = Object.assign(document.createElement("input"), { type: "search", placeholder: "Filter by words, source or id" });
  const status = el("span.note");
  const list = el("div");
  const sampled = all.length < dropped;
  const show = () => {
    const wanted = searchable(filter.value).split(/\s+/).filter(Boolean);
    const benchmark = benchmarks[menu.selectedIndex - 1];
    const found = entries.filter((entry) => (benchmark == null || entry.benchmark === benchmark) && wanted.every((word) => entry.words.includes(word)));
    const rows = counted(all.length, sampled ? "sampled row" : "row");
    status.textContent = wanted.length > 0 || benchmark != null ? `Matches: ${count(found.length)} of ${rows}` : rows;
    list.replaceChildren(paged("div", found.map((entry) => entry.card), 4));
  };
  filter.setAttribute("aria-label", "Filter the dropped rows");
  status.setAttribute("role", "status");
  filter.addEventListener("input", show);
  menu.addEventListener("change", show);
  show();
  const extent = sampled
    ? [`A sample of ${count(all.length)} of the ${count(dropped)} dropped rows; `, el("code", "whetstone show --dropped"), " prints them all. "]
    : "Every dropped row, beside its item. ";
  const cut = all.some((leak) => [...leak.prompt, ...leak.item_text].some((piece) => typeof piece === "number"));
  return [
    note(extent, el("mark", "Marked"), " text is in both, whatever its spelling.", cut && " The filter does not see what was cut from a long text."),
    el("div.controls", filter, benchmarks.length > 1 && menu, status),
    list,
  ];
}

/** @param {Data.Leak} leak */
function likeness({ reason, score }) {
  if (reason === "reworded") return `${wholePercent(score)} alike in meaning, by the sentence encoder`;
  return reason === "sibling" ? `a variant of the item, with ${wholePercent(score)} of its wording` : `holds ${wholePercent(score)} of the item`;
}

/** @param {Data.Leak} leak */
function leakCard(leak) {
  return el("div.card",
    about([el("span.badge", leak.reason), likeness(leak)], ["id: ", el("code", leak.id)]),
    el("div.grid",
      el("div", about([el("strong", "Corpus: "), provenance(leak)]), passage(leak.prompt)),
      el("div", about([el("strong", leak.held_out ? "Held out: " : "Benchmark: "), named(leak.benchmark), `, item ${count(leak.item)}`]), passage(leak.item_text))));
}
