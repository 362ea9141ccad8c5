package whetstone.internal.jobs.steps;

import com.fasterxml.jackson.databind.node.ObjectNode;
import java.util.List;
import org.apache.spark.util.LongAccumulator;
import whetstone.internal.curation.Json;
import whetstone.internal.curation.dataset.Dataset;
import whetstone.internal.curation.dataset.Location;
import whetstone.internal.curation.dataset.Step;
import whetstone.internal.curation.source.Source;
import whetstone.internal.curation.source.SourceReader;
import whetstone.internal.jobs.Cluster;

/** Reads users' files into one dataset, a task to a file. */
public final class Ingest {
  private static final int VERSION = 1;

  private Ingest() {}

  public static Dataset run(Cluster cluster, List<SourceReader> readers, long seed, Location out) {
    List<Source> sources = readers.stream().map(SourceReader::source).toList();
    ObjectNode settings = Json.object();
    sources.stream().map(Source::settings).forEach(settings.putArray("sources")::add);
    if (sources.stream().anyMatch(source -> source.sample() > 0)) {
      settings.put("seed", seed);
    }
    Step step =
        new Step(
            "ingest",
            VERSION,
            settings,
            sources.stream().map(source -> source.file().checksum()).toList());
    long bytes = sources.stream().mapToLong(source -> source.file().size()).sum();
    return cluster.produce(
        out,
        step,
        bytes,
        "bytes",
        job -> {
          LongAccumulator meter = job.meter();
          return job.spread(readers)
              .mapPartitionsWithIndex(
                  (input, reader) -> reader.next().rows(input, seed, meter::setValue), true);
        });
  }
}
