package whetstone.internal.jobs.cli;

import java.util.Map;
import picocli.CommandLine.Option;
import whetstone.internal.curation.dataset.Dataset;
import whetstone.internal.curation.storage.Location;
import whetstone.internal.jobs.Cluster;
import whetstone.internal.jobs.Funnel;

/** A command that writes one dataset, and prints its counts. */
abstract class StepCommand extends Flags {
  @Option(
      names = "--out",
      required = true,
      paramLabel = "DIR",
      description = "The folder to write the dataset to.")
  String out = "";

  abstract Dataset produce(Cluster cluster, Location folder);

  @Override
  public final void run(Session session) {
    Location folder = Location.of(out);
    Dataset dataset = produce(session.cluster(folder), folder);
    session.out.print(
        json
            ? dataset.manifest().summary() + "\n"
            : Funnel.table(Map.of(dataset.manifest().step(), dataset)));
  }
}
