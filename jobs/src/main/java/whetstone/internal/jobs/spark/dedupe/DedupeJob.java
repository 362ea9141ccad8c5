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
    @Key(
            name = "threshold",
            help = "The similarity from which two problems are near copies.",
            fallback = "0.8",
            min = 0.5,
            max = 1,
            stored = ALWAYS)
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
                ? job.<Row>spread(List.of())
                : rows(job.slices(input, 3), job.meter()));
  }

  private JavaRDD<Row> rows(JavaRDD<ShardSlice> slices, LongAccumulator meter) {
    JavaRDD<CandidatePairs> claims = claims(slices, meter).persist(StorageLevel.DISK_ONLY());
    RowRequests requests =
        new RowRequests(ShuffleBatch.exchange(claims, (slice, own, mail) -> own.request(mail)));
    JavaRDD<ConfirmedDuplicates> found =
        slices
            .zip(claims)
            .zip(requests.answer(slices, CandidateRow::read))
            .map(
                all -> {
                  meter.add(all._1()._1().size());
                  return ConfirmedDuplicates.confirm(
                      all._1()._1(), all._1()._2(), all._2(), threshold);
                })
            .persist(StorageLevel.DISK_ONLY());
    JavaRDD<ConfirmedDuplicates> sure =
        found
            .zip(
                requests.answer(
                    found,
                    (own, asked) -> request -> own.near().containsKey(request.row()) ? true : null))
            .map(both -> both._1().against(both._2().keySet()));
    JavaRDD<Map<Long, Drop>> gone =
        requests.answer(sure, (own, asked) -> request -> own.nearDrop(request.row()));
    return slices
        .zip(sure)
        .zip(gone)
        .flatMap(all -> SparkJob.counted(all._1()._2().rows(all._1()._1(), all._2()), meter));
  }

  private static JavaRDD<CandidatePairs> claims(JavaRDD<ShardSlice> slices, LongAccumulator meter) {
    JavaRDD<SliceHashes> sketches =
        slices
            .map(
                slice -> {
                  meter.add(slice.size());
                  return SliceHashes.of(TaskContext.getPartitionId(), slice);
                })
            .persist(StorageLevel.DISK_ONLY());
    JavaRDD<long[]> settled =
        ShuffleBatch.exchange(
            ShuffleBatch.exchange(sketches, (slice, sketch, mail) -> sketch.sendKeys(mail)),
            (meeting, met, mail) -> SliceHashes.settle(met, mail));
    JavaPairRDD<SliceHashes, long[]> exact =
        sketches
            .zip(settled)
            .mapToPair(both -> new Tuple2<>(both._1(), both._1().originals(both._2())));
    JavaRDD<long[]> pairs =
        ShuffleBatch.exchange(
            ShuffleBatch.exchange(
                exact.map(both -> both),
                (slice, both, mail) -> both._1().sendBuckets(slice, both._2(), mail)),
            (meeting, met, mail) -> CandidatePairs.pair(met, mail));
    return exact
        .values()
        .zip(pairs)
        .map(both -> CandidatePairs.of(TaskContext.getPartitionId(), both._1(), both._2()));
  }
}
