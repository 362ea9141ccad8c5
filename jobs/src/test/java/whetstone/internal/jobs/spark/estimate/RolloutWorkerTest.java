package whetstone.internal.jobs.spark.estimate;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.google.common.collect.Iterators;
import com.google.common.collect.Lists;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Function;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import whetstone.internal.core.ChatMessage;
import whetstone.internal.core.Hashes;
import whetstone.internal.core.Origin;
import whetstone.internal.core.Problem;
import whetstone.internal.model.GenerationRequest;
import whetstone.internal.model.Rollout;
import whetstone.internal.model.SamplingParams;
import whetstone.internal.report.rollouts.ScoringSpec;
import whetstone.internal.sampling.stats.Band;
import whetstone.internal.sampling.stats.Posterior;
import whetstone.internal.storage.dataset.RolloutPartition;
import whetstone.internal.storage.dataset.StoredRollout;
import whetstone.internal.storage.dataset.StoredVerdict;
import whetstone.internal.storage.fs.Location;
import whetstone.internal.verify.Scoring;
import whetstone.verify.Verdict;

@Timeout(30)
class RolloutWorkerTest {
  private static final ScoringSpec SCORING_SPEC = new ScoringSpec(Scoring.DEFAULT, null, null);
  private static final Band BAND = new Band(0.1, 0.9);

  @TempDir Path folder;

  private final AtomicInteger generated = new AtomicInteger();

  /** A problem's text starts with the chance that {@link #coin} answers it with 1. */
  private static Problem problem(String text, String answer) {
    List<ChatMessage> prompt = List.of(ChatMessage.user(text));
    return new Problem(
        Problem.id(prompt, "math", answer),
        new Origin(0, 1),
        "s",
        "d",
        prompt,
        "",
        "math",
        answer,
        null,
        "{}",
        null,
        null);
  }

  private static String text(GenerationRequest request) {
    return request.messages().get(0).get("content");
  }

  private CompletableFuture<List<Rollout>> coin(GenerationRequest request) {
    generated.addAndGet(request.seeds().size());
    double chance = Double.parseDouble(text(request).replaceAll(" .*", ""));
    return CompletableFuture.supplyAsync(
        () ->
            request.seeds().stream()
                .map(
                    seed ->
                        "\\boxed{"
                            + (new SplittableRandom(seed).nextDouble() < chance ? 1 : 2)
                            + "}")
                .map(
                    text ->
                        new Rollout(new int[0], new int[] {4, 5, 6}, text, Rollout.Finish.END, 3))
                .toList());
  }

  private RolloutPartition partition() {
    return new RolloutPartition(Location.of(folder.toString()));
  }

  /** One attempt at a task. */
  private List<RolloutCounts> attempt(
      List<Problem> problems,
      int limit,
      Band band,
      Function<GenerationRequest, CompletableFuture<List<Rollout>>> answer) {
    try (RolloutWorker rollouts =
        new RolloutWorker(
            new RolloutWorker.SamplingPlan(
                SCORING_SPEC,
                new SamplingParams(8, 1, 1),
                (lookupKey, number) -> Hashes.seed(lookupKey.prompt(), number),
                limit,
                band,
                false),
            () -> (requests, sampling) -> requests.stream().map(answer).toList(),
            EstimatePasses.withEarlierAttempts(
                problems.stream().map(RolloutWorker.Input::of).iterator(),
                SCORING_SPEC,
                partition(),
                "task"),
            new RolloutWriter(partition(), "task"),
            (problem, done) -> {})) {
      return Lists.newArrayList(Iterators.transform(rollouts, ProblemRollouts::counts));
    }
  }

  @Test
  void eachProblemStopsAtItsFirstSureLookAndResultsKeepTheirOrder() {
    List<Problem> problems =
        IntStream.rangeClosed(0, 50).mapToObj(step -> problem("" + step / 50.0, "1")).toList();
    List<RolloutCounts> tallies = attempt(problems, 30, BAND, this::coin);
    for (int index = 0; index < problems.size(); index++) {
      Posterior expected = new Posterior(0, 0);
      while (expected.rollouts() < 30
          && !(expected.rollouts() % 4 == 0 && BAND.settles(expected))) {
        long seed =
            Hashes.seed(SCORING_SPEC.lookupKey(problems.get(index)).prompt(), expected.rollouts());
        expected =
            expected.plus(
                new Posterior(new SplittableRandom(seed).nextDouble() < index / 50.0 ? 1 : 0, 1));
      }
      assertThat(tallies.get(index).posterior()).isEqualTo(expected);
    }
    assertThat(tallies).map(RolloutCounts::drawn).contains(4L, 16L, 30L);
    assertThat(generated.get()).isEqualTo(tallies.stream().mapToLong(RolloutCounts::drawn).sum());
  }

  @Test
  void aSlowProblemHoldsBackNoOthersRounds() {
    CompletableFuture<Void> lastRound = new CompletableFuture<>();
    List<RolloutCounts> tallies =
        attempt(
            List.of(problem("0 slow", "1"), problem("0 fast", "1")),
            64,
            BAND,
            request -> {
              if (text(request).endsWith("slow")) {
                return lastRound.thenCompose(done -> coin(request));
              }
              CompletableFuture<List<Rollout>> result = coin(request);
              if (generated.get() == 16) {
                lastRound.complete(null);
              }
              return result;
            });
    assertThat(tallies).map(RolloutCounts::drawn).containsExactly(16L, 16L);
  }

  @Test
  void aFailedRequestIsNeverCountedAndTheRetryRepeatsNothing() {
    List<Problem> problems = List.of(problem("1 a", "1"), problem("1 b", "1"), problem("1 c", "1"));
    CompletableFuture<List<Rollout>> never = new CompletableFuture<>();
    assertThatThrownBy(
            () ->
                attempt(
                    problems,
                    4,
                    null,
                    request ->
                        switch (text(request)) {
                          case "1 a" -> CompletableFuture.failedFuture(new IOException("reset"));
                          case "1 b" -> CompletableFuture.completedFuture(coin(request).join());
                          default -> never;
                        }))
        .hasRootCauseMessage("reset");
    assertThat(never).isCancelled();
    List<RolloutCounts> tallies = attempt(problems, 4, null, this::coin);
    assertThat(tallies).map(RolloutCounts::posterior).containsOnly(new Posterior(4, 4));
    assertThat(tallies).map(RolloutCounts::generated).containsExactly(4L, 0L, 4L);
  }

  @Test
  void onePromptWithTwoAnswersSharesRolloutsAndNeverVerdicts() {
    attempt(List.of(problem("1", "1")), 4, null, this::coin);
    List<RolloutCounts> tallies =
        attempt(List.of(problem("1", "2"), problem("1", "1")), 4, null, this::coin);
    assertThat(tallies).map(RolloutCounts::passes).containsExactly(0L, 4L);
    assertThat(tallies).map(RolloutCounts::scored).containsExactly(4L, 0L);
    assertThat(generated).hasValue(4);
  }

  @Test
  void ofTwoRolloutsWithOneNumberAlwaysTheSameCountsWithItsOwnVerdict() {
    ScoringSpec.LookupKey lookupKey = SCORING_SPEC.lookupKey(problem("1", "1"));
    List<StoredRollout> twins =
        Stream.of("1", "2")
            .map(text -> StoredRollout.of(lookupKey.prompt(), 0, text, 1, new int[0], "end", false))
            .toList();
    List<StoredVerdict> verdicts =
        twins.stream()
            .map(twin -> lookupKey.verdict(twin, Verdict.of(false, twin.text())))
            .toList();
    ScoringSpec.CachedRollout chosen = lookupKey.findRollouts(twins, verdicts).get(0);
    assertThat(lookupKey.findRollouts(Lists.reverse(twins), Lists.reverse(verdicts)))
        .containsExactly(Map.entry(0, chosen));
    assertThat(chosen.verdict().extracted()).isEqualTo(chosen.rollout().text());
    ScoringSpec.LookupKey newer =
        new ScoringSpec.LookupKey(
            lookupKey.id(), lookupKey.prompt(), "math", lookupKey.version() + 1, "{}");
    assertThat(newer.findRollouts(twins, verdicts).get(0).verdict()).isNull();
  }

  @Test
  void aVerifiersFailureIsCountedApartAndAskedAgain() {
    List<Problem> broken = List.of(problem("1", ""));
    assertThat(attempt(broken, 8, BAND, this::coin))
        .containsExactly(new RolloutCounts(0, 0, 0, 0, 8, 24, 8, 0, 8, 0));
    assertThat(attempt(broken, 8, BAND, this::coin))
        .containsExactly(new RolloutCounts(0, 0, 0, 0, 8, 24, 0, 0, 8, 0));
  }
}
