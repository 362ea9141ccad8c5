package whetstone.internal.jobs.spark.dedupe;

import static whetstone.internal.core.Key.Stored.ALWAYS;

import java.io.Serializable;
import java.util.List;
import java.util.Map;
import org.apache.spark.TaskContext;
import org.apache.spark.api.java.JavaPairRDD;
import org.apache.spark.api.java.JavaRDD;
import org.apache.spark.storage.StorageLevel;
import org.apache.spark.util.LongAccumulator;
import scala.Tuple2;
import whetstone.internal.core.Drop;
import whetstone.internal.core.Help;
import whetstone.internal.core.Key;
import whetstone.internal.core.Row;
import whetstone.internal.jobs.spark.runtime.Cluster;
import whetstone.internal.jobs.spark.runtime.SparkJob;
import whetstone.internal.storage.dataset.Dataset;
import whetstone.internal.storage.dataset.ShardSlice;
import whetstone.internal.storage.dataset.StepSpec;
import whetstone.internal.storage.fs.Location;

/**
 * Drops exact and near copies, as {@link DuplicateSignature} defines them. The earliest copy
 * survives. Where copies disagree on the answer, the earliest with the commonest answer does.
 */
public record DedupeJob(
    @Help("The similarity from which two problems are near copies.")
        @Key(name = "threshold", fallback = "0.8", min = 0.5, max = 1, stored = ALWAYS)
        double threshold)
    implements Serializable {

  private static final int VERSION = 2;

  public Dataset run(Cluster cluster, Dataset input, Location out) {
    return cluster.produce(
        out,
        new StepSpec("dedupe", VERSION, this, input.fingerprint()),
        input,
        job ->
            input.size() == 0
                ? job.<Row>parallelize(List.of())
                : rows(job.slices(input, 3), job.progressCounter()));
  }

  private JavaRDD<Row> rows(JavaRDD<ShardSlice> slices, LongAccumulator meter) {
    JavaRDD<CandidatePairs> candidates =
        candidates(slices, meter).persist(StorageLevel.DISK_ONLY());
    RowRequests requests =
        new RowRequests(
            ShuffleBatch.exchange(candidates, (slice, own, batch) -> own.request(batch)));
    JavaRDD<ConfirmedDuplicates> found =
        slices
            .zip(candidates)
            .zip(requests.answer(slices, CandidateRow::read))
            .map(
                all -> {
                  meter.add(all._1()._1().size());
                  return ConfirmedDuplicates.confirm(
                      all._1()._1(), all._1()._2(), all._2(), threshold);
                })
            .persist(StorageLevel.DISK_ONLY());
    JavaRDD<ConfirmedDuplicates> confirmed =
        found
            .zip(
                requests.answer(
                    found,
                    (own, asked) -> request -> own.near().containsKey(request.row()) ? true : null))
            .map(both -> both._1().withoutMatchesTo(both._2().keySet()));
    JavaRDD<Map<Long, Drop>> droppedOriginals =
        requests.answer(confirmed, (own, asked) -> request -> own.nearDrop(request.row()));
    return slices
        .zip(confirmed)
        .zip(droppedOriginals)
        .flatMap(all -> SparkJob.counted(all._1()._2().rows(all._1()._1(), all._2()), meter));
  }

  private static JavaRDD<CandidatePairs> candidates(
      JavaRDD<ShardSlice> slices, LongAccumulator meter) {
    JavaRDD<SliceHashes> hashes =
        slices
            .map(
                slice -> {
                  meter.add(slice.size());
                  return SliceHashes.of(TaskContext.getPartitionId(), slice);
                })
            .persist(StorageLevel.DISK_ONLY());
    JavaRDD<long[]> resolved =
        ShuffleBatch.exchange(
            ShuffleBatch.exchange(
                hashes, (slice, sliceHashes, batch) -> sliceHashes.sendKeys(batch)),
            (partition, received, batch) -> SliceHashes.resolveExactCopies(received, batch));
    JavaPairRDD<SliceHashes, long[]> exact =
        hashes
            .zip(resolved)
            .mapToPair(both -> new Tuple2<>(both._1(), both._1().originals(both._2())));
    JavaRDD<long[]> pairs =
        ShuffleBatch.exchange(
            ShuffleBatch.exchange(
                exact.map(both -> both),
                (slice, both, batch) -> both._1().sendBuckets(slice, both._2(), batch)),
            (partition, received, batch) -> CandidatePairs.pair(received, batch));
    return exact
        .values()
        .zip(pairs)
        .map(both -> CandidatePairs.of(TaskContext.getPartitionId(), both._1(), both._2()));
  }
}
