package whetstone.internal.training;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.google.common.collect.Lists;
import com.google.common.primitives.Ints;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import whetstone.internal.core.Hashes;
import whetstone.internal.core.Json;
import whetstone.internal.core.Problem;
import whetstone.internal.model.GenerationRequest;
import whetstone.internal.model.Rollout;
import whetstone.internal.model.train.TrainableModel;
import whetstone.internal.sampling.online.Sampler;
import whetstone.internal.sampling.online.UniformSampler;
import whetstone.internal.sampling.stats.Posterior;
import whetstone.internal.sampling.stats.RewardHistory;
import whetstone.internal.storage.dataset.ArrowTable;
import whetstone.verify.Verdict;

/**
 * Decides which problems each step of a stage gets, and rolls them out. Phases, warm-up rollouts,
 * replay and refills live here, so that they work alike with every {@link Sampler}.
 */
final class RolloutCollector {
  private final GrpoSettings settings;
  private final TrainableModel model;
  private final int size;
  private final @Nullable ArrowTable replayed;
  private final Sampler replayOrder;
  private final long seed;
  private ProblemPool pool;
  private Sampler sampler;
  private int phase;

  /** Of the stage's own problems, in all steps so far. */
  private long drawn;

  RolloutCollector(
      GrpoSettings settings,
      TrainableModel model,
      ArrowTable problems,
      @Nullable ArrowTable replayed,
      long seed) {
    this.settings = settings;
    this.model = model;
    this.size = problems.size();
    this.replayed = replayed;
    this.seed = seed;
    pool = new ProblemPool(problems);
    sampler = start();
    replayOrder = shuffled(replayed == null ? 0 : replayed.size(), "replay");
    settings.scoring().require(pool.verifiers());
    if (replayed != null) {
      settings.scoring().require(new ProblemPool(replayed).verifiers());
    }
  }

  /** The batch of {@code step}, which counts from 1. */
  ExperienceBatch collect(int step) {
    if (step > stepsBefore(phase + 1)) {
      pool = pool.hardest(settings.phases().get(++phase).hardest());
      sampler = start();
    }
    long warmUpTokens = step == 1 && settings.warmUpGroups() > 0 ? warmUp() : 0;
    Map<String, Double> weights = sampler.weights();
    List<Problem> old = replay(step);
    List<DrawnProblem> all =
        rollOut(sampler.draw(settings.problemsPerStep() - old.size()), old, step, 0);
    List<RolloutGroup> groups = new ArrayList<>(Lists.transform(all, DrawnProblem::group));
    // DAPO's dynamic sampling. Asking for no more than is missing wastes no group with a signal.
    for (int round = 0; round < settings.refill(); round++) {
      if (!groups.removeIf(group -> !group.hasSignal())) {
        break;
      }
      List<DrawnProblem> more =
          rollOut(
              sampler.draw(settings.problemsPerStep() - groups.size()),
              List.of(),
              step,
              all.size());
      all.addAll(more);
      more.forEach(draw -> groups.add(draw.group()));
    }
    List<DrawnProblem> own = all.stream().filter(draw -> !draw.replayed()).toList();
    return new ExperienceBatch(groups, all, observe(own), weights, warmUpTokens);
  }

  /** Tells the pool and the sampler of these draws, and returns their lines of the history. */
  private List<RewardHistory.Entry> observe(List<DrawnProblem> own) {
    sampler.observe(
        own.stream().mapToInt(DrawnProblem::index).toArray(),
        own.stream().map(draw -> draw.group().posterior()).toList());
    List<RewardHistory.Entry> history = new ArrayList<>();
    for (DrawnProblem draw : own) {
      pool.record(draw.index(), draw.group().posterior());
      // An epoch is as many draws as the stage has problems, whichever the sampler favours.
      long epoch = 1 + drawn++ / size;
      if (!draw.group().rollouts().isEmpty()) {
        history.add(new RewardHistory.Entry(draw.problem().id(), epoch, draw.group().passRate()));
      }
    }
    return history;
  }

  /**
   * Measures a sample with the incoming policy (WSRL, arXiv 2412.07762), and returns the tokens
   * spent. The sampler does not choose it: its stale beliefs are what is being corrected.
   */
  private long warmUp() {
    int[] sample = shuffled(size, "warm-up").draw(Math.min(size, settings.warmUpGroups()));
    List<Posterior> counts = new ArrayList<>();
    long tokens = 0;
    for (List<Integer> part : Lists.partition(Ints.asList(sample), settings.problemsPerStep())) {
      for (DrawnProblem draw : rollOut(Ints.toArray(part), List.of(), 0, counts.size())) {
        counts.add(draw.group().posterior());
        pool.record(draw.index(), draw.group().posterior());
        tokens += draw.tokens();
      }
    }
    sampler.calibrate(sample, counts);
    return tokens;
  }

  /** Fractions of a problem carry over to the next step. A few problems never flood a batch. */
  private List<Problem> replay(int step) {
    if (replayed == null) {
      return List.of();
    }
    double perStep = settings.replay() * settings.problemsPerStep();
    long due = Math.round(step * perStep) - Math.round((step - 1) * perStep);
    return Arrays.stream(replayOrder.draw((int) Math.min(due, replayed.size())))
        .mapToObj(replayed::get)
        .toList();
  }

  /** Samples and scores. {@code first} numbers the first of these draws within its step. */
  private List<DrawnProblem> rollOut(int[] own, List<Problem> old, int step, int first) {
    List<Problem> problems = new ArrayList<>(Arrays.stream(own).mapToObj(pool::get).toList());
    problems.addAll(old);
    List<List<Rollout>> sampled =
        model.generate(
            IntStream.range(0, problems.size())
                .mapToObj(at -> request(problems.get(at), step, first + at))
                .toList(),
            settings.sampling());
    List<List<Verdict>> verdicts = RolloutGroup.score(problems, sampled, settings.scoring());
    List<DrawnProblem> draws = new ArrayList<>();
    for (int at = 0; at < problems.size(); at++) {
      RolloutGroup group =
          RolloutGroup.of(sampled.get(at), verdicts.get(at), settings.formatReward());
      draws.add(
          new DrawnProblem(
              at < own.length ? own[at] : DrawnProblem.REPLAYED,
              problems.get(at),
              sampled.get(at),
              verdicts.get(at),
              settings.shuffleRewards()
                  ? group.shuffled(Hashes.seed(seed, "shuffle", step, first + at))
                  : group));
    }
    return draws;
  }

  private GenerationRequest request(Problem problem, int step, int draw) {
    return new GenerationRequest(
        settings.scoring().pose(problem),
        IntStream.range(0, settings.rollouts())
            .mapToObj(number -> Hashes.seed(seed, "train", step, draw, problem.id(), number))
            .toList());
  }

  private Sampler start() {
    return settings
        .sampler()
        .start(
            pool.domains(),
            pool.known(),
            settings.rollouts(),
            Hashes.seed(seed, "sampler", stepsBefore(phase)));
  }

  private Sampler shuffled(int count, String purpose) {
    return new UniformSampler(
        Ints.asList(IntStream.range(0, count).toArray()), Hashes.seed(seed, purpose));
  }

  private int stepsBefore(int number) {
    return settings.phases().stream().limit(number).mapToInt(GrpoSettings.Phase::steps).sum();
  }

  ObjectNode state() {
    ObjectNode state = Json.object().put("phase", phase).put("drawn", drawn);
    state.set("pool", pool.state());
    state.set("sampler", sampler.state());
    return state.set("replay", replayOrder.state());
  }

  /** Call it before the first step. */
  void restore(JsonNode state) {
    phase = state.required("phase").asInt();
    drawn = state.required("drawn").asLong();
    pool = pool.restored(state.required("pool"));
    sampler = start();
    sampler.restore(state.required("sampler"));
    replayOrder.restore(state.required("replay"));
  }
}
