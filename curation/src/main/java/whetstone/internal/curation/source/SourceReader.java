package whetstone.internal.curation.source;

import static java.util.Objects.requireNonNullElse;

import com.google.common.collect.Iterators;
import com.google.common.collect.Lists;
import java.io.Serializable;
import java.util.Comparator;
import java.util.Iterator;
import java.util.List;
import java.util.PriorityQueue;
import java.util.function.LongConsumer;
import whetstone.internal.curation.Drop;
import whetstone.internal.curation.Hashes;
import whetstone.internal.curation.InputException;
import whetstone.internal.curation.Json;
import whetstone.internal.curation.Row;

/** Turns each record of a source into exactly one row, kept or dropped. */
public final class SourceReader implements Serializable {

  private static final long serialVersionUID = 1;
  private static final int LAYOUT_SAMPLE = 200;

  private final Source source;
  private final RecordMapping mapping;

  private SourceReader(Source source, boolean needsAnswers) {
    List<RawRecord> first;
    boolean decimalCommas;
    try (Records records = source.records()) {
      decimalCommas = records.mayHaveDecimalCommas();
      first = Lists.newArrayList(Iterators.limit(records, LAYOUT_SAMPLE));
    }
    if (first.isEmpty()) {
      throw new InputException(source.file() + " has no rows.");
    }
    List<RawRecord> broken = first.stream().filter(record -> record.fault() != null).toList();
    if (broken.size() * 2 > first.size()) {
      throw new InputException(
          "%s is mostly broken. The first fault is at line %d: %s."
              .formatted(source.file(), broken.get(0).position(), broken.get(0).fault()));
    }
    this.source = source;
    this.mapping =
        new RecordMapping(
            source,
            Layout.find(source, first.stream().map(RawRecord::fields).toList(), needsAnswers),
            decimalCommas);
  }

  /** Checks the file and its fields now, by reading its first records. */
  public static SourceReader of(Source source) {
    return new SourceReader(source, true);
  }

  /** Like {@link #of}, for a benchmark, which needs no answers. */
  public static SourceReader ofPrompts(Source source) {
    return new SourceReader(source, false);
  }

  public Source source() {
    return source;
  }

  /**
   * The rows in order.
   *
   * @param input the source's number
   * @param seed draws its sample
   * @param bytesRead hears how much of the file has been read in all
   */
  public Iterator<Row> rows(int input, long seed, LongConsumer bytesRead) {
    long cutoff = source.sample() == 0 ? Long.MAX_VALUE : cutoff(seed);
    Drop unsampled = new Drop("not_sampled", Json.object().put("sample", source.sample()));
    Records records = source.records();
    return Iterators.transform(
        records,
        record -> {
          bytesRead.accept(records.bytesRead());
          Row row = mapping.row(input, record);
          return row.drop() == null && source.sample() > 0 && rank(row, seed) > cutoff
              ? new Row(row.problem(), unsampled)
              : row;
        });
  }

  /** Every row, as if the source had no sample size. */
  public Iterable<Row> allRows() {
    return () -> Iterators.transform(source.records(), record -> mapping.row(0, record));
  }

  /** The highest rank in the sample, which takes a pass over the file. */
  private long cutoff(long seed) {
    PriorityQueue<Long> lowest = new PriorityQueue<>(Comparator.reverseOrder());
    for (Row row : allRows()) {
      if (row.drop() == null && lowest.add(rank(row, seed)) && lowest.size() > source.sample()) {
        lowest.remove();
      }
    }
    return requireNonNullElse(lowest.peek(), Long.MAX_VALUE);
  }

  private static long rank(Row row, long seed) {
    return Hashes.seed(
        seed, "source sample", row.problem().id(), row.problem().origin().position());
  }
}
