package whetstone.internal.decontam;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import whetstone.internal.storage.fs.Location;

class SavedIndexTest {
  private static final List<BenchmarkItem> ITEMS =
      List.of(
          new BenchmarkItem(
              "quiz.jsonl",
              1,
              "A train covers 3/4 of a 120 mile route in two hours. How far is left?",
              "30"),
          new BenchmarkItem("quiz.jsonl", 2, "What is 17 squared?", "289"));

  @TempDir Path folder;

  private Location saved() {
    Location place = Location.of(folder.toString());
    SavedIndex.save(
        IndexFiles.of(ITEMS, List.of(new float[] {1, 0}, new float[] {0, 1})), "encoder", place);
    return place;
  }

  /** The stored folder is what users have on disk: never write it again. */
  @Test
  void formatOneOpensWholeAndStillMatches() throws IOException {
    SavedIndex stored = SavedIndex.open(Location.of("src/test/resources/format-1"));
    assertThat(stored.items()).isEqualTo(ITEMS);
    IndexFiles files = stored.files();
    for (BenchmarkItem item : ITEMS) {
      assertThat(new BenchmarkIndex(files, 1).matcher().match(item.text(), "")).hasSize(1);
    }
    String retyped = "A train covers $3/4$ of the 120 mile route in 2 hours. Find how far is left.";
    assertThat(new BenchmarkIndex(files, 0.8).matcher().match(retyped, "31"))
        .isNotEmpty()
        .isEqualTo(
            new BenchmarkIndex(IndexFiles.of(ITEMS, List.of()), 0.8)
                .matcher()
                .match(retyped, "31"));
  }

  @Test
  void anIndexWithOlderFieldsKeepsItsVectors() {
    Location place = saved();
    Location manifest = place.resolve("index.json");
    manifest.write(manifest.read().replaceFirst("fields \\d+", "fields 1"));
    SavedIndex opened = SavedIndex.open(place);
    assertThat(opened.embedding()).isEqualTo("encoder");
    assertThat(opened.files().vectors().get(ITEMS.get(1).text())).containsExactly(0, 1);
  }

  @Test
  void vectorsAreKeptAndAnotherBuildersFilesAreNotTrusted() {
    Location place = saved();
    assertThat(SavedIndex.open(place).files().vectors().get(ITEMS.get(1).text()))
        .containsExactly(0, 1);
    Location manifest = place.resolve("index.json");
    manifest.write(manifest.read().replace("tokens ", "tokens 0"));
    assertThat(SavedIndex.open(place)).isEqualTo(new SavedIndex(ITEMS, null, ""));
    manifest.write(manifest.read().replace("\"format_version\" : 1", "\"format_version\" : 2"));
    assertThatThrownBy(() -> SavedIndex.open(place)).hasMessageContaining("Upgrade");
  }

  @Test
  void aChangedFileIsRefused() {
    Location place = saved();
    place.resolve("items.jsonl").write("");
    assertThatThrownBy(() -> SavedIndex.open(place)).hasMessageContaining("checksum");
  }
}
