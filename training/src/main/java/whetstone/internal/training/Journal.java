package whetstone.internal.training;

import com.fasterxml.jackson.databind.node.ObjectNode;
import java.io.Closeable;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.io.Writer;
import java.nio.file.Files;
import java.nio.file.Path;
import whetstone.internal.curation.Json;
import whetstone.internal.curation.Progress;
import whetstone.internal.sampling.RewardHistory;

/** Writes a stage's metrics and reward history as JSON lines, as it trains. */
public final class Journal implements Closeable {
  public static final String METRICS = "metrics.jsonl";
  public static final String REWARDS = "rewards.jsonl";

  private final String stage;
  private final Progress progress;
  private final Writer metrics;
  private final Writer rewards;

  public Journal(Path folder, String stage, Progress progress) throws IOException {
    this.stage = stage;
    this.progress = progress;
    this.metrics = Files.newBufferedWriter(folder.resolve(METRICS));
    this.rewards = Files.newBufferedWriter(folder.resolve(REWARDS));
  }

  void step(int step, ObjectNode measured, String headline) {
    try {
      metrics
          .append(Json.object().put("stage", stage).put("step", step).setAll(measured).toString())
          .append('\n')
          .flush();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    progress.reached(step, headline);
  }

  void reward(RewardHistory.Entry entry) {
    try {
      rewards.append(Json.tree(entry).toString()).append('\n');
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  @Override
  public void close() throws IOException {
    try (rewards) {
      metrics.close();
    }
  }
}
