package whetstone.internal.jobs.cli;

import com.fasterxml.jackson.databind.JsonNode;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.stream.Collectors;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import whetstone.internal.curation.Json;
import whetstone.internal.curation.storage.Location;
import whetstone.internal.curation.storage.OwnedFolder;
import whetstone.internal.decontam.Item;
import whetstone.internal.decontam.SavedIndex;
import whetstone.internal.jobs.decontam.Benchmarks;
import whetstone.internal.jobs.steps.Model;

@Command(name = "index", description = "Save an index of benchmarks, for decontam to reuse.")
final class IndexCommand extends Flags {
  @Parameters(
      arity = "1..*",
      paramLabel = "BENCHMARK",
      description = "A file, folder, glob, dataset or index.")
  List<String> names = List.of();

  @Option(
      names = "--out",
      required = true,
      paramLabel = "DIR",
      description = "The folder to write the index to.")
  String out = "";

  @Mixin BenchmarkFlags flags = new BenchmarkFlags();

  @Override
  public void run(Session session) {
    Location folder = Location.of(out);
    OwnedFolder.check(folder, SavedIndex.KIND);
    Benchmarks benchmarks = BenchmarkFlags.read(names, settings(), session.console, folder);
    Model encoder =
        flags.embeddingModel == null ? null : Model.encoder(flags.embeddingModel, session.console);
    session.cluster(null).claim(folder, SavedIndex.KIND);
    SavedIndex.save(
        benchmarks.index(encoder), encoder == null ? "" : encoder.fingerprint(), folder);
    Map<String, Long> counts =
        benchmarks.items().stream()
            .collect(
                Collectors.groupingBy(Item::benchmark, LinkedHashMap::new, Collectors.counting()));
    if (json) {
      session.out.println(
          Json.object()
              .put("items", benchmarks.items().size())
              .<JsonNode>set("benchmarks", Json.tree(counts)));
    } else {
      counts.forEach(
          (name, count) -> session.out.printf(Locale.ROOT, "%s: %,d items%n", name, count));
    }
  }
}
