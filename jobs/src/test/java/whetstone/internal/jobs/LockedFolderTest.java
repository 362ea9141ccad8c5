package whetstone.internal.jobs;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import whetstone.internal.core.Console;
import whetstone.internal.jobs.spark.runtime.Cluster;
import whetstone.internal.storage.fs.Location;
import whetstone.internal.storage.fs.OwnedFolder;

class LockedFolderTest extends Estimating {
  private Map<Path, String> state() throws IOException {
    try (Stream<Path> files = Files.walk(folder)) {
      return files.collect(
          Collectors.toMap(
              file -> file, file -> file.toFile().lastModified() + " " + file.toFile().length()));
    }
  }

  @Test
  void aSecondCommandIsRefusedBeforeItChangesAnything() throws IOException {
    Path in = sums(3);
    Path csv = folder.resolve("a.csv");
    Path recipe = file("a.conf", "sources = [{ path = \"%s\" }]".formatted(csv));
    try (Cluster first = new Cluster(new Console(System.err), null)) {
      for (String kind : List.of("run", "dedupe", "index", "estimate")) {
        first.claim(Location.of(folder + "/" + kind), kind);
      }
      first.claim(Location.of(in.toString()), "ingest");
      Map<Path, String> before = state();
      Outcome.of("run", recipe, "--out", folder + "/run")
          .assertRefused(folder + "/run is in use by whetstone run");
      Outcome.of("dedupe", in, "--out", folder + "/run/dedupe")
          .assertRefused(folder + "/run is in use");
      Outcome.of("dedupe", in, "--out", folder + "/dedupe")
          .assertRefused(folder + "/dedupe is in use");
      Outcome.of("index", csv, "--out", folder + "/index")
          .assertRefused(folder + "/index is in use");
      Outcome.of("ingest", csv, "--instruction", "", "--out", in).assertRefused(in + " is in use");
      Outcome.of(command("estimate", "--model", LLAMA))
          .assertRefused(folder + "/estimate is in use");
      assertThat(state()).isEqualTo(before);
      assertThat(Outcome.kept(in)).hasSize(3);
    }
    Outcome.succeed("index", csv, "--out", folder + "/index");
  }

  @Test
  void aRunStopsAtAStepThatAnotherCommandIsWriting() {
    Location run = Location.of(folder + "/run");
    OwnedFolder.claim(run, "run");
    try (Cluster first = new Cluster(new Console(System.err), null);
        Cluster second = new Cluster(new Console(System.err), null)) {
      first.claim(run.resolve("dedupe"), "dedupe");
      second.claim(run, "run");
      assertThatThrownBy(() -> second.claim(run.resolve("dedupe"), "dedupe"))
          .hasMessageContaining("is in use by whetstone dedupe");
    }
  }
}
