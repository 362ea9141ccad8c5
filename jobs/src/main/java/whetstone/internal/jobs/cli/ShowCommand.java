package whetstone.internal.jobs.cli;

import com.google.common.collect.Iterables;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import whetstone.internal.curation.InputException;
import whetstone.internal.curation.Row;
import whetstone.internal.curation.dataset.Dataset;
import whetstone.internal.curation.dataset.Location;

@Command(name = "show", description = "Print a dataset's rows as JSON lines.")
final class ShowCommand implements Action {
  @Parameters(paramLabel = "DATASET")
  String dataset = "";

  @Option(names = "--dropped", description = "The dropped rows, with reason and evidence.")
  boolean dropped;

  @Option(names = "--limit", paramLabel = "N", description = "At most this many. Default: all.")
  int limit = Integer.MAX_VALUE;

  @Override
  public void run(Session session) {
    if (limit < 0) {
      throw new InputException("--limit cannot be negative.");
    }
    Dataset shown = Dataset.open(Location.of(dataset));
    for (Row row :
        Iterables.limit(
            shown.rowsOf(dropped ? shown.manifest().droppedShards() : shown.manifest().shards()),
            limit)) {
      session.out.println(row.columns());
      // The reader has gone, as head does.
      if (session.out.checkError()) {
        return;
      }
    }
  }
}
