package whetstone.internal.verify;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.condition.EnabledForJreRange;
import org.junit.jupiter.api.condition.JRE;
import whetstone.verify.Verdict;
import whetstone.verify.Verifier;

@Timeout(30)
class ScoringTest {
  private final CompletableFuture<Void> released = new CompletableFuture<>();
  private final CompletableFuture<Void> loopEnded = new CompletableFuture<>();

  /** Hangs in a way that ignores interrupts, if the response says so. */
  private final class Hanging implements Verifier {
    private final Duration limit;

    Hanging(Duration limit) {
      this.limit = limit;
    }

    @Override
    public String name() {
      return "hanging";
    }

    @Override
    public String instruction() {
      return "";
    }

    @Override
    public Duration timeLimit() {
      return limit;
    }

    @Override
    public Verdict verify(String answer, String response) {
      if (response.equals("wait")) {
        released.join();
      } else if (response.equals("loop")) {
        try {
          while (!released.isDone()) {
            Thread.onSpinWait();
          }
        } finally {
          loopEnded.complete(null);
        }
      }
      return Verdict.of(answer.equals(response), response);
    }
  }

  private static List<CompletableFuture<Verdict>> moreHangsThanCores(Scoring scoring) {
    return Stream.generate(() -> scoring.score("hanging", "7", "wait"))
        .limit(Runtime.getRuntime().availableProcessors() + 1L)
        .toList();
  }

  @Test
  void aPlugInThatHangsGivesNoVerdictAndLaterCallsGoOn() {
    Scoring scoring = new Scoring(new Hanging(Duration.ofMillis(500)));
    for (CompletableFuture<Verdict> verdict : moreHangsThanCores(scoring)) {
      assertThat(verdict.join().status()).isEqualTo("verifier_timeout");
      assertThat(verdict.join().correct()).isNull();
    }
    assertThat(scoring.score("hanging", "7", "7").join().correct()).isTrue();
    released.complete(null);
  }

  @Test
  void builtInVerdictsDoNotWaitForAPlugIn() {
    Scoring scoring = new Scoring(new Hanging(Duration.ofMinutes(5)));
    List<CompletableFuture<Verdict>> hanging = moreHangsThanCores(scoring);
    try {
      assertThat(scoring.score("math", "7", "\\boxed{7}").join().correct()).isTrue();
      assertThat(hanging).noneMatch(CompletableFuture::isDone);
    } finally {
      released.complete(null);
    }
  }

  @Test
  @EnabledForJreRange(max = JRE.JAVA_19)
  void aBusyLoopIsEnded() {
    Scoring scoring = new Scoring(new Hanging(Duration.ofMillis(500)));
    assertThat(scoring.score("hanging", "7", "loop").join().status()).isEqualTo("verifier_timeout");
    assertThat(loopEnded).succeedsWithin(Duration.ofSeconds(20));
  }
}
