package whetstone.internal.storage.hub;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class HubSettingsTest {
  private final Map<String, String> environment = new HashMap<>();
  private final HubSettings settings =
      new HubSettings(environment, note -> {}, Duration.ZERO, Duration.ZERO);

  @Test
  void theVariableComesBeforeTheNamedFileAndThatBeforeTheLogin(@TempDir Path home)
      throws IOException {
    environment.put("HF_HOME", home.toString());
    Files.writeString(home.resolve("token"), "login\n");
    assertThat(settings.token()).isEqualTo("login");
    environment.put("HF_TOKEN_PATH", Files.writeString(home.resolve("t"), "file").toString());
    assertThat(settings.token()).isEqualTo("file");
    environment.put("HF_HUB_DISABLE_IMPLICIT_TOKEN", "1");
    assertThat(settings.token()).isEmpty();
    environment.put("HF_TOKEN", "variable");
    assertThat(settings.token()).isEqualTo("variable");
  }

  @ParameterizedTest
  @CsvSource({"'', 10000", "0, 10000", "300, 300000", "99999999999999999999999, 2147483647"})
  void timeLimitsAreInSeconds(String seconds, int millis) {
    environment.put("HF_HUB_ETAG_TIMEOUT", seconds);
    HubRepository model = HubRepository.parseModel("owner/model").orElseThrow();
    assertThat(new HubClient(settings, model).lookupMillis()).isEqualTo(millis);
  }

  @Test
  void aProcessWaitsRealSecondsAndFiveForAnOptionalRequest() {
    assertThat(HubSettings.OF_PROCESS.second()).hasSeconds(1);
    assertThat(HubSettings.OF_PROCESS.optionalRequestLimit()).hasSeconds(5);
  }
}
