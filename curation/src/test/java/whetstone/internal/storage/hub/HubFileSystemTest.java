package whetstone.internal.storage.hub;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.databind.JsonNode;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledIfEnvironmentVariable;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import whetstone.internal.core.InputException;
import whetstone.internal.core.Json;
import whetstone.internal.core.Settings;
import whetstone.internal.curation.source.FileSplit;
import whetstone.internal.curation.source.RecordReader;
import whetstone.internal.curation.source.Source;
import whetstone.internal.curation.source.SourceFile;
import whetstone.internal.storage.fs.Location;
import whetstone.internal.storage.fs.StorageException;

class HubFileSystemTest {
  private static final String SUMS = "hf://datasets/acme/sums";
  private static final String ODD = "odd/a b+c#d%20é.jsonl";
  private static final Location LARGE = Location.of(SUMS + "/large/rows.parquet");

  @TempDir Path home;
  private final List<String> notes = new ArrayList<>();
  private final Map<String, byte[]> content = new HashMap<>();
  private LoopbackDatasetHub hub;
  private byte[] parquet;
  private String main;

  @BeforeEach
  void publish() throws IOException {
    hub = new LoopbackDatasetHub();
    parquet = Files.readAllBytes(Path.of("src/test/resources/pyarrow/snappy.parquet"));
    Stream.of(
            "README.md",
            ODD,
            "easy/test-00000-of-00001.jsonl",
            "easy/train-00000-of-00002.jsonl",
            "easy/train-00001-of-00002.jsonl",
            "hard/test/0000.jsonl",
            "hard/train/0000.jsonl",
            "hard/train/0001.jsonl",
            "years/aime_2024.jsonl",
            "years/aime_2025.jsonl")
        .forEach(path -> content.put(path, problem(path)));
    content.put("large/rows.parquet", parquet);
    main = hub.commit("main", content);
    hub.commit("refs/convert/parquet", Map.of("default/train/0000.parquet", parquet));
    hub.commit("team/draft", Map.of("draft.jsonl", problem("draft")));
    newProcess("");
  }

  @AfterEach
  void stop() {
    hub.close();
  }

  private static byte[] problem(String question) {
    return Json.object().put("question", question).put("answer", "1").toString().getBytes(UTF_8);
  }

  private Map<String, String> environment(String token) {
    return Map.of("HF_ENDPOINT", hub.endpoint(), "HF_HOME", home.toString(), "HF_TOKEN", token);
  }

  private void newProcess(String token) {
    HubDatasets.shared =
        new HubDatasets(
            new HubSettings(environment(token), notes::add, Duration.ofNanos(1000), Duration.ZERO));
    hub.requests.clear();
  }

  private static List<SourceFile> files(String address) {
    return SourceFile.of(
        Source.of(Location.of(address), Settings.NONE, List.of("math")), file -> {});
  }

  private static List<String> questions(String address) {
    List<String> questions = new ArrayList<>();
    files(address).forEach(file -> file.rows().forEach(row -> questions.add(row.problem().text())));
    return questions;
  }

  private List<String> downloads() {
    return hub.requests.stream().filter(request -> !request.contains("/api/")).toList();
  }

  @ParameterizedTest
  @CsvSource({
    "/easy/test-00000-of-00001.jsonl, easy/test-00000-of-00001.jsonl",
    "/easy/train-*, easy/train-00000-of-00002.jsonl;easy/train-00001-of-00002.jsonl",
    "/hard/train/, hard/train/0000.jsonl;hard/train/0001.jsonl",
    "/*/test*, easy/test-00000-of-00001.jsonl;hard/test/0000.jsonl",
    "'/hard/{train,test}/0000.jsonl', hard/test/0000.jsonl;hard/train/0000.jsonl",
    "/years/*, years/aime_2024.jsonl;years/aime_2025.jsonl",
    "/odd, " + ODD,
    "@team%2Fdraft, draft",
    "@team%2Fdraft/*.jsonl, draft"
  })
  void readsFilesFoldersGlobsAndRevisions(String rest, String expected) {
    assertThat(questions(SUMS + rest)).containsExactly(expected.split(";", -1));
  }

  @Test
  void readsConvertedParquetAndARenamedRepository() {
    Location converted = Location.of(SUMS + "@refs/convert/parquet").files(any -> true).get(0);
    try (RecordReader there = RecordReader.open(converted, List.of());
        RecordReader here =
            RecordReader.open(
                Location.of("src/test/resources/pyarrow/snappy.parquet"), List.of())) {
      assertThat(there.next()).isEqualTo(here.next());
    }
    assertThat(questions("hf://datasets/sums/old-name/odd")).containsExactly(ODD);
  }

  @Test
  void namesAndDomainsTellTheRepositoryAndNotTheRevision() {
    SourceFile file = files(SUMS + "@" + main + "/hard/test").get(0);
    assertThat(file.name()).isEqualTo("acme/sums/hard/test/0000.jsonl");
    assertThat(file.domain()).isEqualTo("sums");
  }

  @ParameterizedTest
  @CsvSource({
    "'', /hard/train/*.jsonl",
    "/easy, /easy/train-*.jsonl",
    "/easy/*.jsonl, /easy/test-*.jsonl",
    "/hard, /hard/test/*.jsonl",
    "/years, /years/aime_2025.jsonl"
  })
  void severalSplitsAreRefusedWithChoicesThatWorkBeforeAnyDownload(String rest, String choice) {
    assertThatThrownBy(() -> files(SUMS + rest))
        .isInstanceOf(InputException.class)
        .hasMessageContainingAll("several splits", SUMS + choice);
    assertThat(downloads()).isEmpty();
    assertThat(questions(SUMS + choice)).isNotEmpty();
  }

  @Test
  void aBranchThatMovesIsReadAtOneCommitByTheDriverAndByExecutors() throws IOException {
    Location file = Location.of(SUMS + "/hard/test/0000.jsonl");
    Location pinned = FileSplit.cut(file, 1 << 20).get(0).file();
    hub.commit("main", Map.of("hard/test/0000.jsonl", problem("new")));
    assertThat(questions(file.address())).containsExactly("hard/test/0000.jsonl");

    home = Files.createDirectory(home.resolve("another-machine"));
    newProcess("");
    assertThat(questions(pinned.address())).containsExactly("hard/test/0000.jsonl");
    assertThat(questions(file.address())).containsExactly("new");
  }

  @Test
  void anUnchangedFileIsDownloadedOnceWhateverElseIsCommitted() {
    String checksum = LARGE.checksum();
    content.put("README.md", problem("edited"));
    hub.commit("main", content);
    newProcess("");
    assertThat(LARGE.checksum()).isEqualTo(checksum);
    assertThat(downloads()).isEmpty();
  }

  @Test
  void theTokenOfALoginOpensAGatedDatasetUnlessTheVariableIsSet() throws IOException {
    hub.gated = true;
    Files.writeString(home.resolve("token"), LoopbackDatasetHub.TOKEN + "\n");
    newProcess("another");
    assertThatThrownBy(() -> files(LARGE.address())).hasMessageContaining("is valid");
    newProcess("");
    assertThat(LARGE.bytes()).isEqualTo(parquet);
    assertThat(hub.requests)
        .noneMatch(
            request -> request.startsWith("files") && request.contains(LoopbackDatasetHub.TOKEN));
  }

  @Test
  void theTokenOpensAGatedDatasetAndGoesToNoOtherHost() {
    hub.gated = true;
    assertThatThrownBy(() -> files(LARGE.address()))
        .hasMessageStartingWith("The dataset acme/sums is gated.")
        .hasMessageContaining("set HF_TOKEN");
    newProcess(LoopbackDatasetHub.TOKEN);
    assertThat(LARGE.bytes()).isEqualTo(parquet);
    assertThat(hub.requests)
        .anyMatch(request -> request.startsWith("files"))
        .allMatch(
            request -> request.startsWith("api") == request.contains(LoopbackDatasetHub.TOKEN));
  }

  @ParameterizedTest
  @CsvSource({
    "hf://datasets/acme/none, does not serve hf://datasets/acme/none (HTTP 401)",
    SUMS + "@none/a.jsonl, has no revision none",
    SUMS + "/easy/none/a.jsonl, none/a.jsonl does not exist",
    SUMS + "/*/none-*, none-* does not exist",
    "hf://datasets/sums, Write it as hf://datasets/OWNER/NAME",
    "hf://acme/sums/a.jsonl, Write it as hf://datasets/OWNER/NAME"
  })
  void aWrongAddressIsRefusedAtOnce(String address, String message) {
    assertThatThrownBy(() -> files(address))
        .isInstanceOf(InputException.class)
        .hasMessageContaining(message);
    assertThat(notes).isEmpty();
  }

  @Test
  void nothingCanBeWritten() {
    assertThatThrownBy(() -> Location.of(SUMS + "/out/a").write(""))
        .hasMessageContaining("only reads hf://");
  }

  @Test
  void waitsOutALimitAndAnOutage() {
    hub.faults.addAll(List.of("429", "503"));
    assertThat(LARGE.bytes()).isEqualTo(parquet);
    assertThat(notes)
        .map(note -> note.replaceAll(".*Trying again in ", ""))
        .containsExactly("56 s.", "2 s.");
  }

  @ParameterizedTest
  @ValueSource(strings = {"cut cut cut cut cut cut cut", "cut 500 none", "cut whole"})
  void aBrokenDownloadGoesOnWhereItStopped(String faults) {
    assertThat(LARGE.size()).isEqualTo(parquet.length);
    hub.faults.addAll(List.of(faults.split(" ", -1)));
    assertThat(LARGE.bytes()).isEqualTo(parquet);
    assertThat(downloads()).anyMatch(request -> request.endsWith("=" + parquet.length / 2 + "-"));
  }

  @ParameterizedTest
  @CsvSource({"flip, 2, arrived damaged", "none, 6, broke off after 0 of", "502, 6, HTTP 502"})
  void aDownloadThatFailsLeavesNothingInTheCache(String fault, int times, String message)
      throws IOException {
    assertThat(LARGE.exists()).isTrue();
    hub.faults.addAll(Collections.nCopies(times, fault));
    assertThatThrownBy(() -> files(LARGE.address()))
        .isInstanceOf(StorageException.class)
        .hasMessageContainingAll(LARGE.address(), message);
    try (Stream<Path> cached = Files.walk(home)) {
      assertThat(cached.filter(Files::isRegularFile))
          .allMatch(file -> file.startsWith(home.resolve("hub/.locks")));
    }
    assertThat(LARGE.bytes()).isEqualTo(parquet);
  }

  @Test
  @EnabledIfEnvironmentVariable(
      named = "WHETSTONE_PYTHON",
      matches = ".+",
      disabledReason = "needs a Python with huggingface_hub")
  void theRealClientSeesTheSameFilesAndRefusalsAndSharesItsCache() throws Exception {
    hub.gated = true;
    List<String> roots = List.of(SUMS, SUMS + "@refs/convert/parquet", SUMS + "@team%2Fdraft");
    ProcessBuilder python =
        new ProcessBuilder(System.getenv("WHETSTONE_PYTHON"), "src/test/python/hub_client.py")
            .redirectError(ProcessBuilder.Redirect.INHERIT);
    python.command().addAll(roots);
    python.environment().keySet().removeIf(name -> name.matches("(?i)HF_.*|.*_proxy"));
    python.environment().putAll(environment(LoopbackDatasetHub.TOKEN));
    python.environment().put("HF_HUB_DISABLE_TELEMETRY", "1");
    python.environment().put("HF_HUB_DISABLE_PROGRESS_BARS", "1");
    Process client = python.start();
    String printed = new String(client.getInputStream().readAllBytes(), UTF_8);
    assertThat(client.waitFor()).isZero();
    JsonNode seen = Json.parse(printed);

    newProcess(LoopbackDatasetHub.TOKEN);
    Map<String, String> ours = new HashMap<>();
    roots.stream()
        .flatMap(root -> Location.of(root).files(any -> true).stream())
        .forEach(file -> ours.put(file.address(), file.checksum()));
    assertThat(ours).hasSize(content.size() + 2);
    assertThat(seen.path("files")).isEqualTo(Json.tree(ours));
    assertThat(downloads()).isEmpty();
    assertThat(seen.path("refusals").valueStream().map(JsonNode::asText))
        .containsExactly("RepositoryNotFoundError", "RevisionNotFoundError", "GatedRepoError");
  }
}
