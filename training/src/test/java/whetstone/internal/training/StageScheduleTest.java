package whetstone.internal.training;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import whetstone.internal.core.Json;

class StageScheduleTest {
  private static StageSchedule schedule(String keys) {
    return StageSchedule.of(TinyStage.settings(keys));
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "steps = 100, ramp = 0, schedule = constant | steps = 200 | [100] | 100",
        "steps = 100, ramp = 0 | steps = 200 | [71] | 71",
        "steps = 100 | steps = 200 | [71] | 0",
        "steps = 100 | steps = 300, ramp = 0.016666666666667 | [71] | 71",
        "steps = 100, ramp = 0, schedule = cosine | steps = 200 | [] | 1",
        "steps = 10, then = [{ hardest = 5, steps = 10 }], ramp = 0 | steps = 30 | [10, 15] | 10",
        "steps = 10, then = [{ hardest = 5, steps = 10 }], ramp = 0 | then = [{ hardest = 5, steps = 30 }] | [10, 15] | 15",
        "steps = 10, then = [{ hardest = 5, steps = 10 }], ramp = 0 | then = [{ hardest = 4, steps = 10 }] | [10, 15] | 10"
      })
  void sharesTheStepsWithEqualRatesAndProblems(
      String keys, String change, String points, int shared) {
    StageSchedule longer = schedule(keys + ", " + change);
    StageSchedule stored = longer.asStoredIn(Json.tree(TinyStage.settings(keys)));
    assertThat(stored).isEqualTo(schedule(keys));
    assertThat(stored.branchPoints()).hasToString(points);
    assertThat(longer.stepsSharedWith(stored)).isEqualTo(shared);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "ramp = 0.05 | With ramp = 0.016666666666667 it would go on after step 71",
        "schedule = linear | since a linear schedule spans all the steps",
        "ramp = 0 | only the first 71 steps are the same, and no checkpoint of those was kept"
      })
  void saysWhyALongerStageCannotGoOn(String keys, String reason) {
    assertThat(
            schedule("steps = 300, " + keys)
                .obstacle(schedule("steps = 100, " + keys), List.of(71)))
        .endsWith(reason);
  }
}
