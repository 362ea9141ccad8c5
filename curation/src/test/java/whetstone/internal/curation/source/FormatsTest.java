package whetstone.internal.curation.source;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.github.luben.zstd.Zstd;
import com.google.common.collect.ImmutableList;
import com.google.common.primitives.Bytes;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import whetstone.internal.core.InputException;
import whetstone.internal.core.Row;
import whetstone.internal.core.Settings;
import whetstone.internal.storage.fs.Location;

class FormatsTest {
  private static final String LINE = "{\"question\": \"Add 1 and 2.\", \"answer\": 3}\n";

  @TempDir Path folder;

  private Path write(String name, byte[] bytes) throws IOException {
    Files.createDirectories(folder.resolve(name).getParent());
    return Files.write(folder.resolve(name), bytes);
  }

  @ParameterizedTest
  @ValueSource(strings = {"stream.arrow", "lz4.feather", "zstd.arrow", "snappy.parquet"})
  void readsWhatPyarrowWrites(String name) {
    assertThat(Reading.rows(Path.of("src/test/resources/pyarrow", name), Map.of()))
        .map(Row::problem)
        .map(
            problem ->
                String.join(
                    " ",
                    problem.source(),
                    problem.text(),
                    problem.answer(),
                    problem.metadata().replace('"', '\'')))
        .containsExactly(
            "sums Add 1 and 2. 3 {'reward_model':{},'data_source':'sums','weight':0.1,'count':200,'tags':['a',null],'notes':{'k':1}}",
            "sums Halve 0.2. 0.1 {'reward_model':{},'data_source':'sums','weight':null,'count':null,'tags':[],'notes':{}}");
  }

  @Test
  void aDamagedFileIsRefusedAndNeverReadInPart() throws IOException {
    byte[] arrow = Files.readAllBytes(Path.of("src/test/resources/pyarrow/stream.arrow"));
    // Several blocks, so that thousands of rows are read before the damage.
    byte[] zstd = Zstd.compress(LINE.repeat(10_000).getBytes(UTF_8));
    for (Path file :
        List.of(
            write("a.arrow", Arrays.copyOf(arrow, arrow.length - 40)),
            write("b.arrow", LINE.getBytes(UTF_8)),
            write("c.jsonl.zst", Arrays.copyOf(zstd, zstd.length - 5)),
            write("d.jsonl.gz", LINE.getBytes(UTF_8)))) {
      assertThatThrownBy(() -> Reading.rows(file, Map.of()))
          .isInstanceOf(InputException.class)
          .hasMessageContaining("cannot be read");
    }
  }

  @Test
  void readsEveryFrameOfZstd() throws IOException {
    byte[] frame = Zstd.compress(LINE.getBytes(UTF_8));
    assertThat(Reading.rows(write("a.jsonl.zst", Bytes.concat(frame, frame)), Map.of()))
        .map(Reading::outcome)
        .containsExactly("3", "3");
  }

  @Test
  void aBadByteBreaksOnlyItsLine() throws IOException {
    Path file = write("a.jsonl", (LINE + LINE.replace("Add", "Café") + LINE).getBytes(ISO_8859_1));
    assertThat(Reading.rows(file, Map.of()))
        .map(Reading::outcome)
        .containsExactly("3", "broken_row", "3");
  }

  @Test
  void aBrokenStartDoesNotCondemnAFile() throws IOException {
    Path file = write("a.jsonl", ("{\n".repeat(300) + LINE.repeat(400)).getBytes(UTF_8));
    assertThat(Reading.rows(file, Map.of())).filteredOn(row -> row.drop() == null).hasSize(400);
  }

  @Test
  void foldersAndGlobsGiveTheirFilesInOrder() throws IOException {
    for (String name :
        List.of(
            "b/train-00001-of-00002.jsonl",
            "b/train-00000-of-00002.jsonl",
            "a/algebra/data-00000-of-00001.jsonl",
            "a/algebra/state.json",
            "a/README.md",
            "a/.hidden.jsonl",
            "a/out/.whetstone",
            "a/out/manifest.json")) {
      write(name, LINE.getBytes(UTF_8));
    }
    assertThat(Reading.rows(folder, Map.of()))
        .map(row -> row.problem().domain())
        .containsExactly("algebra", "train", "train");
    assertThat(Reading.rows(folder.resolve("*/train-*0-of*"), Map.of()))
        .map(row -> row.problem().source())
        .containsExactly("b/train-00000-of-00002.jsonl");
    assertThatThrownBy(() -> Reading.rows(folder.resolve("*.csv"), Map.of()))
        .hasMessageContaining("does not exist");
    assertThatThrownBy(() -> Reading.rows(folder.resolve("a/out"), Map.of()))
        .hasMessageContaining("own output");
  }

  @ParameterizedTest
  @ValueSource(strings = {"\n", "\r\n", "\r"})
  void spansOfAnySizeGiveTheRowsOfTheWholeFile(String lineEnd) throws IOException {
    Path path =
        write(
            "a.jsonl",
            ("\uFEFF" + (LINE + "\n{\n" + LINE).repeat(5) + LINE.strip())
                .replace("\n", lineEnd)
                .getBytes(UTF_8));
    SourceFile file =
        SourceFile.of(
                Source.of(Location.of(path.toString()), Settings.NONE, List.of()), skipped -> {})
            .get(0);
    List<Row> whole = ImmutableList.copyOf(file.rows());
    List<List<FileSplit>> cuts =
        IntStream.range(1, 100)
            .mapToObj(bytes -> FileSplit.cut(file.file(), bytes))
            .distinct()
            .toList();
    for (List<FileSplit> splits : cuts) {
      List<Row> rows = new ArrayList<>();
      long lines = 0;
      for (FileSplit split : splits) {
        file.rows(0, split.after(lines), read -> {}, errors -> {}).forEachRemaining(rows::add);
        lines += split.countLines();
      }
      assertThat(rows).hasSize(16).containsExactlyElementsOf(whole);
    }
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "a.jsonl.zst@{\"question\": \"",
        "a.json.zst@[{\"question\": \"",
        "a.csv.zst@question,answer\n\""
      })
  void anEndlessRowIsRefusedAtTheLimit(String start) throws IOException {
    byte[][] frames = new byte[4097][];
    Arrays.fill(frames, Zstd.compress("x".repeat(1 << 20).getBytes(UTF_8)));
    frames[0] = Zstd.compress(start.substring(start.indexOf('@') + 1).getBytes(UTF_8));
    Path file = write(start.substring(0, start.indexOf('@')), Bytes.concat(frames));
    assertThatThrownBy(() -> Reading.rows(file, Map.of()))
        .isInstanceOf(InputException.class)
        .hasMessageContaining("over the limit of 128 MiB");
  }

  @Test
  void aRowOfTensOfMegabytesIsRead() throws IOException {
    String tests =
        "{'question': 'Echo.', 'inputs': ['%s'], 'outputs': ['x']}".formatted("x".repeat(30 << 20));
    assertThat(Reading.jsonl(folder, Map.of(), tests).get(0).problem().answer().length())
        .isGreaterThan(30 << 20);
  }
}
