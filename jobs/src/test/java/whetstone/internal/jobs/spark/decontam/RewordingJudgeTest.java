package whetstone.internal.jobs.spark.decontam;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import whetstone.internal.model.Policy;
import whetstone.internal.model.Rollout;

class RewordingJudgeTest {
  @ParameterizedTest
  @CsvSource({
    "Yes., true",
    "**No** they differ, false",
    "<think>yes?</think> Answer: no, false",
    "Nothing alike,",
    "<think>yes,"
  })
  void onlyAClearReplyRules(String reply, Boolean ruling) {
    Policy model =
        (requests, sampling) ->
            List.of(
                CompletableFuture.completedFuture(
                    List.of(new Rollout(new int[0], new int[0], reply, Rollout.Finish.END, 0))));
    assertThat(RewordingJudge.rule(model, List.of(RewordingJudge.question("a", "b"))))
        .containsExactly(Optional.ofNullable(ruling));
  }
}
