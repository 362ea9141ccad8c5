package whetstone.internal.training;

import whetstone.internal.sampling.online.Sampler;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.google.common.collect.Interner;
import com.google.common.collect.Interners;
import com.google.common.collect.Lists;
import com.google.common.collect.Streams;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import whetstone.internal.core.Json;
import whetstone.internal.core.Problem;
import whetstone.internal.sampling.stats.Posterior;
import whetstone.internal.storage.dataset.ArrowTable;

/** The problems of one phase, with what its own rollouts showed of each. */
final class ProblemPool {
  

  /** What is needed of a problem before it is drawn, and what was known of it before this phase. */
  private record Outline(String domain, String verifier, Posterior known) {}

  private final ArrowTable problems;
  private final int[] rows;
  private final List<Outline> outlines;
  private final Posterior[] seen;

  /** Whether this is a later phase's pool, which the dataset alone does not give. */
  private final boolean narrowed;

  ProblemPool(ArrowTable problems) {
    this(problems, IntStream.range(0, problems.size()).toArray(), outlines(problems), false);
  }

  private ProblemPool(ArrowTable problems, int[] rows, List<Outline> outlines, boolean narrowed) {
    this.problems = problems;
    this.rows = rows;
    this.outlines = outlines;
    this.narrowed = narrowed;
    seen = new Posterior[rows.length];
    Arrays.fill(seen, Posterior.NONE);
  }

  /** A million problems have few different outlines, so each costs a reference. */
  private static List<Outline> outlines(ArrowTable problems) {
    Interner<Outline> shared = Interners.newStrongInterner();
    return IntStream.range(0, problems.size())
        .mapToObj(problems::get)
        .map(
            problem ->
                new Outline(
                    problem.domain(),
                    problem.verifier(),
                    problem.estimate() == null ? Posterior.NONE : Posterior.of(problem.estimate())))
        .map(shared::intern)
        .toList();
  }

  Problem get(int index) {
    return problems.get(rows[index]);
  }

  /** A view of the pool, which reads no problem until the sampler asks for one. */
Sampler.Pool forSampler() {
return new Sampler.Pool(Lists.transform(outlines, Outline::domain), Lists.transform(outlines, Outline::known), this::get);
}

  Stream<String> verifiers() {
    return outlines.stream().map(Outline::verifier);
  }

  void record(int index, Posterior rollouts) {
    seen[index] = seen[index].plus(rollouts);
  }

  /**
   * The next phase's pool: the lowest posterior means in this one. A problem that got no verdict
   * keeps its earlier rank, and one that has never been solved comes last, since it gives no
   * gradient.
   */
  ProblemPool hardest(int count) {
    Comparator<Integer> order =
        Comparator.<Integer, Boolean>comparing(
                index -> seen[index].passes() + outlines.get(index).known().passes() == 0)
            .thenComparingDouble(index -> latest(index).mean());
    List<Integer> kept =
        IntStream.range(0, rows.length).boxed().sorted(order).limit(count).sorted().toList();
    return narrowedTo(kept, Lists.transform(kept, this::latest));
  }

  private Posterior latest(int index) {
    return seen[index].rollouts() > 0 ? seen[index] : outlines.get(index).known();
  }

  private ProblemPool narrowedTo(List<Integer> kept, List<Posterior> known) {
    return new ProblemPool(
        problems,
        kept.stream().mapToInt(index -> rows[index]).toArray(),
        Streams.zip(
                kept.stream().map(outlines::get),
                known.stream(),
                (outline, counts) -> new Outline(outline.domain(), outline.verifier(), counts))
            .toList(),
        true);
  }

  ObjectNode state() {
    ObjectNode state = Json.object();
    if (narrowed) {
      ArrayNode kept = state.putArray("kept");
      for (int index = 0; index < rows.length; index++) {
        add(kept, rows[index], outlines.get(index).known());
      }
    }
    ArrayNode drawn = state.putArray("seen");
    IntStream.range(0, rows.length)
        .filter(index -> seen[index].rollouts() > 0)
        .forEach(index -> add(drawn, index, seen[index]));
    return state;
  }

  /** The pool whose {@link #state} this was. Call it on an unused pool of the whole dataset. */
  ProblemPool restored(JsonNode state) {
    List<JsonNode> kept = Lists.newArrayList(state.path("kept"));
    ProblemPool pool =
        kept.isEmpty()
            ? this
            : narrowedTo(
                Lists.transform(kept, ProblemPool::number),
                Lists.transform(kept, ProblemPool::counts));
    state.required("seen").forEach(entry -> pool.record(number(entry), counts(entry)));
    return pool;
  }

  private static void add(ArrayNode entries, int number, Posterior counts) {
    entries.addArray().add(number).add(counts.passes()).add(counts.rollouts());
  }

  private static int number(JsonNode entry) {
    return entry.required(0).asInt();
  }

  private static Posterior counts(JsonNode entry) {
    return new Posterior(entry.required(1).asInt(), entry.required(2).asInt());
  }
}
