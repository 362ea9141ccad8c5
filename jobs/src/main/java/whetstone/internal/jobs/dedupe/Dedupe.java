package whetstone.internal.jobs.dedupe;

import java.io.Serializable;
import java.util.List;
import java.util.Map;
import org.apache.spark.TaskContext;
import org.apache.spark.api.java.JavaPairRDD;
import org.apache.spark.api.java.JavaRDD;
import org.apache.spark.storage.StorageLevel;
import org.apache.spark.util.LongAccumulator;
import scala.Tuple2;
import whetstone.internal.curation.Drop;
import whetstone.internal.curation.Row;
import whetstone.internal.curation.Settings;
import whetstone.internal.curation.dataset.Dataset;
import whetstone.internal.curation.dataset.Slice;
import whetstone.internal.curation.dataset.Step;
import whetstone.internal.curation.storage.Location;
import whetstone.internal.jobs.Cluster;
import whetstone.internal.jobs.Job;

/**
 * Drops exact and near copies, as {@link Signature} defines them. The earliest copy survives. Where
 * copies disagree on the answer, the earliest with the commonest answer does.
 *
 * @param threshold the similarity from which two problems are near copies
 */
public record Dedupe(double threshold) implements Serializable {
  public static final List<String> KEYS = List.of("threshold");
  private static final int VERSION = 2;

  public static Dedupe of(Settings settings) {
    return new Dedupe(settings.number("threshold", 0.5, 1, 0.8));
  }

  public Dataset run(Cluster cluster, Dataset input, Location out) {
    return cluster.produce(
        out,
        new Step("dedupe", VERSION, this, input.fingerprint()),
        input,
        job ->
            input.size() == 0
                ? job.<Row>spread(List.of())
                : rows(job.slices(input, 3), job.meter()));
  }

  private JavaRDD<Row> rows(JavaRDD<Slice> slices, LongAccumulator meter) {
    JavaRDD<Claims> claims = claims(slices, meter).persist(StorageLevel.DISK_ONLY());
    Requests requests =
        new Requests(Mail.exchange(claims, (slice, own, mail) -> own.request(mail)));
    JavaRDD<Copies> found =
        slices
            .zip(claims)
            .zip(requests.answer(slices, Card::read))
            .map(
                all -> {
                  meter.add(all._1()._1().size());
                  return Copies.confirm(all._1()._1(), all._1()._2(), all._2(), threshold);
                })
            .persist(StorageLevel.DISK_ONLY());
    JavaRDD<Copies> sure =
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
        .flatMap(all -> Job.counted(all._1()._2().rows(all._1()._1(), all._2()), meter));
  }

  private static JavaRDD<Claims> claims(JavaRDD<Slice> slices, LongAccumulator meter) {
    JavaRDD<Sketch> sketches =
        slices
            .map(
                slice -> {
                  meter.add(slice.size());
                  return Sketch.of(TaskContext.getPartitionId(), slice);
                })
            .persist(StorageLevel.DISK_ONLY());
    JavaRDD<long[]> settled =
        Mail.exchange(
            Mail.exchange(sketches, (slice, sketch, mail) -> sketch.sendKeys(mail)),
            (meeting, met, mail) -> Sketch.settle(met, mail));
    JavaPairRDD<Sketch, long[]> exact =
        sketches
            .zip(settled)
            .mapToPair(both -> new Tuple2<>(both._1(), both._1().originals(both._2())));
    JavaRDD<long[]> pairs =
        Mail.exchange(
            Mail.exchange(
                exact.map(both -> both),
                (slice, both, mail) -> both._1().sendBuckets(slice, both._2(), mail)),
            (meeting, met, mail) -> Claims.pair(met, mail));
    return exact
        .values()
        .zip(pairs)
        .map(both -> Claims.of(TaskContext.getPartitionId(), both._1(), both._2()));
  }
}
