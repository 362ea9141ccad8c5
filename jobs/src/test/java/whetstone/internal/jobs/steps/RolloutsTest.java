package whetstone.internal.jobs.steps;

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
import whetstone.internal.curation.Hashes;
import whetstone.internal.curation.Message;
import whetstone.internal.curation.Origin;
import whetstone.internal.curation.Problem;
import whetstone.internal.curation.dataset.Series;
import whetstone.internal.curation.dataset.StoredRollout;
import whetstone.internal.curation.dataset.StoredVerdict;
import whetstone.internal.curation.storage.Location;
import whetstone.internal.model.Request;
import whetstone.internal.model.Rollout;
import whetstone.internal.model.Sampling;
import whetstone.internal.sampling.Band;
import whetstone.internal.sampling.Posterior;
import whetstone.internal.verify.Scoring;
import whetstone.verify.Verdict;

@Timeout(30)
class RolloutsTest {
  private static final Marking MARKING = new Marking(Scoring.DEFAULT, null, null);
  private static final Band BAND = new Band(0.1, 0.9);

  @TempDir Path folder;

  private final AtomicInteger generated = new AtomicInteger();

  /** A problem's text starts with the chance that {@link #coin} answers it with 1. */
  private static Problem problem(String text, String answer) {
    List<Message> prompt = List.of(Message.user(text));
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

  private static String text(Request request) {
    return request.messages().get(0).get("content");
  }

  private CompletableFuture<List<Rollout>> coin(Request request) {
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

  private Series series() {
    return new Series(Location.of(folder.toString()));
  }

  /** One attempt at a task. */
  private List<Tally> attempt(
      List<Problem> problems,
      int limit,
      Band band,
      Function<Request, CompletableFuture<List<Rollout>>> answer) {
    try (Rollouts rollouts =
        new Rollouts(
            new Rollouts.Plan(
                MARKING,
                new Sampling(8, 1, 1),
                (claim, number) -> Hashes.seed(claim.prompt(), number),
                limit,
                band,
                false),
            () -> (requests, sampling) -> requests.stream().map(answer).toList(),
            Cascade.withEarlierAttempts(
                problems.stream().map(Rollouts.Entry::of).iterator(), MARKING, series(), "task"),
            new Publisher(series(), "task"),
            done -> {})) {
      return Lists.newArrayList(Iterators.transform(rollouts, Measured::tally));
    }
  }

  @Test
  void eachProblemStopsAtItsFirstSureLookAndResultsKeepTheirOrder() {
    List<Problem> problems =
        IntStream.rangeClosed(0, 50).mapToObj(step -> problem("" + step / 50.0, "1")).toList();
    List<Tally> tallies = attempt(problems, 30, BAND, this::coin);
    for (int index = 0; index < problems.size(); index++) {
      Posterior expected = new Posterior(0, 0);
      while (expected.rollouts() < 30
          && !(expected.rollouts() % 4 == 0 && BAND.settles(expected))) {
        long seed = Hashes.seed(MARKING.claim(problems.get(index)).prompt(), expected.rollouts());
        expected =
            expected.plus(
                new Posterior(new SplittableRandom(seed).nextDouble() < index / 50.0 ? 1 : 0, 1));
      }
      assertThat(tallies.get(index).posterior()).isEqualTo(expected);
    }
    assertThat(tallies).map(Tally::drawn).contains(4L, 16L, 30L);
    assertThat(generated.get()).isEqualTo(tallies.stream().mapToLong(Tally::drawn).sum());
  }

  @Test
  void aSlowProblemHoldsBackNoOthersRounds() {
    CompletableFuture<Void> lastRound = new CompletableFuture<>();
    List<Tally> tallies =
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
    assertThat(tallies).map(Tally::drawn).containsExactly(16L, 16L);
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
    List<Tally> tallies = attempt(problems, 4, null, this::coin);
    assertThat(tallies).map(Tally::posterior).containsOnly(new Posterior(4, 4));
    assertThat(tallies).map(Tally::generated).containsExactly(4L, 0L, 4L);
  }

  @Test
  void onePromptWithTwoAnswersSharesRolloutsAndNeverVerdicts() {
    attempt(List.of(problem("1", "1")), 4, null, this::coin);
    List<Tally> tallies =
        attempt(List.of(problem("1", "2"), problem("1", "1")), 4, null, this::coin);
    assertThat(tallies).map(Tally::passes).containsExactly(0L, 4L);
    assertThat(tallies).map(Tally::scored).containsExactly(4L, 0L);
    assertThat(generated).hasValue(4);
  }

  @Test
  void ofTwoRolloutsWithOneNumberAlwaysTheSameCountsWithItsOwnVerdict() {
    Marking.Claim claim = MARKING.claim(problem("1", "1"));
    List<StoredRollout> twins =
        Stream.of("1", "2")
            .map(text -> StoredRollout.of(claim.prompt(), 0, text, 1, new int[0], "end", false))
            .toList();
    List<StoredVerdict> verdicts =
        twins.stream().map(twin -> claim.verdict(twin, Verdict.of(false, twin.text()))).toList();
    Marking.Known chosen = claim.recall(twins, verdicts).get(0);
    assertThat(claim.recall(Lists.reverse(twins), Lists.reverse(verdicts)))
        .containsExactly(Map.entry(0, chosen));
    assertThat(chosen.verdict().extracted()).isEqualTo(chosen.rollout().text());
    Marking.Claim newer =
        new Marking.Claim(claim.id(), claim.prompt(), "math", claim.version() + 1, "{}");
    assertThat(newer.recall(twins, verdicts).get(0).verdict()).isNull();
  }

  @Test
  void aVerifiersFailureIsCountedApartAndAskedAgain() {
    List<Problem> broken = List.of(problem("1", ""));
    assertThat(attempt(broken, 8, BAND, this::coin))
        .containsExactly(new Tally(0, 0, 0, 0, 8, 24, 8, 0, 8));
    assertThat(attempt(broken, 8, BAND, this::coin))
        .containsExactly(new Tally(0, 0, 0, 0, 8, 24, 0, 0, 8));
  }
}
