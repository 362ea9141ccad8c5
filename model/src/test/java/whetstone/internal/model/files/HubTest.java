package whetstone.internal.model.files;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static whetstone.internal.model.files.LoopbackHub.COMMIT;
import static whetstone.internal.model.files.LoopbackHub.MODEL;
import static whetstone.internal.model.files.LoopbackHub.OLDER;
import static whetstone.internal.model.files.LoopbackHub.status;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import whetstone.internal.model.ModelException;
import whetstone.internal.model.Policy;

/** Names, tokens and the cache. */
@Timeout(30)
class HubTest {
  private static final String NAME = "owner/model";

  @TempDir Path home;
  private LoopbackHub hub;
  private Path repository;

  @BeforeEach
  void start() throws IOException {
    hub = new LoopbackHub(home);
    repository = home.resolve("hub/models--owner--model");
  }

  @AfterEach
  void stop() {
    hub.close();
  }

  @Test
  void downloadsShardsOnceAndKeepsTheTokenFromTheFileHost() throws IOException {
    hub.gated = true;
    Files.writeString(home.resolve("token"), "secret\n");
    Path snapshot = hub.open(NAME);
    assertThat(snapshot).isEqualTo(repository.resolve("snapshots/" + COMMIT));
    assertThat(ModelFiles.open(snapshot.toString()).fingerprint())
        .isEqualTo(ModelFiles.open(MODEL.toString()).fingerprint());
    assertThat(Files.readSymbolicLink(snapshot.resolve("config.json")).toString())
        .matches("\\.\\./\\.\\./blobs/[0-9a-f]{40}");
    assertThat(hub.requests)
        .filteredOn(request -> request.host().equals("files"))
        .hasSizeGreaterThan(2)
        .allMatch(request -> request.token().isEmpty());
    hub.requests.clear();
    assertThat(hub.open(NAME)).isEqualTo(snapshot);
    assertThat(hub.requests).isEmpty();
    assertThat(hub.notes).isEmpty();
  }

  @Test
  void aRefusalSaysWhatToDoAndIsNotRepeated() {
    assertThatThrownBy(() -> hub.open(NAME + "@unknown"))
        .hasMessageContaining("no revision unknown");
    hub.fail("HEAD", "config.json", status(401));
    assertThatThrownBy(() -> hub.open(NAME)).hasMessageContainingAll("401", "HF_TOKEN");
    hub.gated = true;
    assertThatThrownBy(() -> hub.open(NAME))
        .isInstanceOf(ModelException.class)
        .hasMessageContainingAll("gated", "hf auth login");
    assertThat(hub.requests).hasSize(3);
    assertThat(home).isEmptyDirectory();
  }

  @ParameterizedTest
  @CsvSource({
    "v1.0, v1.0, v1.0",
    "refs/pr/3, refs%2Fpr%2F3, refs/pr/3",
    "release%2fv1, release%2Fv1, release/v1",
    "a+b, a%2Bb, a+b"
  })
  void aRevisionIsResolvedOnceAndSharesBlobs(String typed, String sent, String reference)
      throws IOException {
    hub.open(NAME);
    hub.requests.clear();
    assertThat(Policy.Kind.of(NAME + "@" + typed)).isEmpty();
    assertThat(hub.open(NAME + "@" + typed)).isEqualTo(repository.resolve("snapshots/" + OLDER));
    assertThat(hub.requests.get(0).path())
        .isEqualTo("/owner/model/resolve/" + sent + "/config.json");
    assertThat(hub.requests).allMatch(request -> request.method().equals("HEAD"));
    assertThat(repository.resolve("refs").resolve(reference)).hasContent(OLDER);
    assertThat(repository.resolve("refs/main")).hasContent(COMMIT);
  }

  @Test
  void aCommitNeedsNoReferenceAndNoOtherIsTakenForIt() throws IOException {
    assertThat(hub.open(NAME + "@" + OLDER)).hasFileName(OLDER);
    assertThat(repository.resolve("refs")).doesNotExist();
    assertThatThrownBy(() -> hub.open(NAME + "@" + "d".repeat(40)))
        .hasMessageContaining("answered with commit " + OLDER);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "",
        "..",
        "a%2F..%2F..",
        "%2Fa",
        "a%2F",
        "a/b",
        "refs/convert/..",
        "a?b",
        "a#b",
        "%2E%2E",
        "a\\b",
        "localhost:8000",
        "host/v1",
        "http://localhost:8000/v1"
      })
  void neitherAPathNorAServerIsARevision(String revision) {
    assertThat(ModelDownloader.isName(NAME + "@" + revision)).isFalse();
  }

  @Test
  void onlyAMissingFileIsRecordedAsMissing() throws IOException {
    hub.fail("HEAD", "tokenizer.json", status(404, "X-Error-Code", "RepoNotFound"), status(404));
    assertThatThrownBy(() -> hub.open(NAME)).hasMessageContaining("404");
    assertThatThrownBy(() -> hub.open(NAME)).hasMessageContaining("404");
    assertThat(repository.resolve(".no_exist")).doesNotExist();
    assertThat(hub.open(NAME).resolve("tokenizer.json")).exists();
    assertThat(repository.resolve(".no_exist/" + COMMIT + "/model.safetensors")).isEmptyFile();
  }

  @Test
  void aModelFromAMirrorThatGivesNoReasonsOrHashesOpensWithoutIt() throws IOException {
    hub.givesReasons = false;
    hub.givesHashes = false;
    Path snapshot = hub.open(NAME);
    assertThat(repository.resolve(".no_exist")).doesNotExist();
    hub.close();
    assertThat(hub.open(NAME)).isEqualTo(snapshot);
    assertThat(hub.notes).isEmpty();
  }

  @Test
  void aCacheOfPlainFilesWithoutBlobsOpensWithNoRequest() throws IOException {
    Path snapshot = Files.createDirectories(repository.resolve("snapshots/" + COMMIT));
    Path missing = Files.createDirectories(repository.resolve(".no_exist/" + COMMIT));
    Files.writeString(Files.createDirectories(repository.resolve("refs")).resolve("main"), COMMIT);
    try (Stream<Path> files = Files.list(MODEL)) {
      for (Path file : files.toList()) {
        Files.copy(file, snapshot.resolve(file.getFileName()));
      }
    }
    for (String file : List.of("model.safetensors", "absent.json")) {
      Files.createFile(missing.resolve(file));
    }
    assertThat(
            hub.client(NAME)
                .snapshot(config -> {}, List.of("absent.json"), ModelFiles.Downloads.NONE))
        .isEqualTo(snapshot);
    assertThat(hub.requests).isEmpty();
  }

  @Test
  void offlineNothingIsAsked() throws IOException {
    Path snapshot = hub.open(NAME);
    hub.requests.clear();
    hub.environment.put("HF_HUB_OFFLINE", "True");
    assertThatThrownBy(() -> hub.open("owner/other")).hasMessageContaining("HF_HUB_OFFLINE");
    assertThat(hub.client("owner/other").config()).isEmpty();
    Files.delete(snapshot.resolve("tokenizer_config.json"));
    assertThat(hub.open(NAME)).isEqualTo(snapshot);
    assertThat(hub.notes).singleElement().asString().contains("tokenizer_config.json");
    Files.delete(snapshot.resolve("tokenizer.json"));
    assertThatThrownBy(() -> hub.open(NAME)).hasMessageContaining("HF_HUB_OFFLINE");
    assertThat(hub.requests).isEmpty();
  }

  @ParameterizedTest
  @ValueSource(strings = {"HF_HUB_ETAG_TIMEOUT", "HF_HUB_DOWNLOAD_TIMEOUT", "HF_ENDPOINT"})
  void aMalformedVariableIsNamed(String variable) {
    hub.environment.put(variable, "soon");
    assertThatThrownBy(() -> hub.open(NAME)).hasMessageStartingWith(variable + " must be");
  }

  @Test
  void theConfigurationAloneCostsOneRequestAndWritesNothing() throws IOException {
    assertThat(hub.client(NAME).config()).contains(ModelFiles.read(MODEL.resolve("config.json")));
    assertThat(hub.requests).hasSize(1);
    assertThat(home).isEmptyDirectory();
    hub.open(NAME);
    hub.requests.clear();
    assertThat(hub.client(NAME).config()).isPresent();
    assertThat(hub.requests).isEmpty();
  }

  @Test
  void aConfigurationThatCannotBeHadAtOnceIsEmpty() {
    hub.environment.put("HF_HUB_DOWNLOAD_TIMEOUT", "1500000000");
    hub.fail("GET", "config.json", status(503), status(401), hub.breaksAt(9), hub.stallsAt(9));
    for (int request = 1; request <= 4; request++) {
      if (request == 4) {
        hub.optionalRequestLimit = Duration.ofMillis(500);
      }
      assertThat(hub.client(NAME).config()).isEmpty();
      assertThat(hub.requests).hasSize(request);
    }
    assertThat(ModelDownloader.config("./no/such/folder")).isEmpty();
  }
}
