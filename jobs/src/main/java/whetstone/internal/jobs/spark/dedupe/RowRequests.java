package whetstone.internal.jobs.spark.dedupe;

import com.google.common.collect.Iterators;
import com.google.common.collect.Lists;
import com.google.common.primitives.Longs;
import java.io.Serializable;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import org.apache.spark.HashPartitioner;
import org.apache.spark.api.java.JavaRDD;
import org.jspecify.annotations.Nullable;
import scala.Tuple2;

/** Records which slices requested which rows, so that a reply is shuffled only to its requester. */
record RowRequests(JavaRDD<long[]> received) {
  /** A request by the slice {@code requester} for a row of another slice. */
  record Request(int row, int requester, boolean withText) {}

  /** Builds the replies to a slice's requests from its RDD element. Null means no reply. */
  interface Responder<T, A> extends Serializable {
    Function<Request, @Nullable A> from(T element, List<Request> requests);
  }

  static void send(ShuffleBatch batch, long rowId, int requester, boolean withText) {
    batch.send(
        RowId.slice(rowId), (RowId.of(requester, RowId.row(rowId)) << 1) | (withText ? 1 : 0));
  }

  /** Returns, for each requesting slice, its replies by the id of the requested row. */
  <T, A> JavaRDD<Map<Long, A>> answer(JavaRDD<T> elements, Responder<T, A> answers) {
    return received
        .zip(elements)
        .mapPartitionsWithIndex(
            (slice, one) -> {
              Tuple2<long[], T> asked = one.next();
              return reply(slice, asked._1(), asked._2(), answers);
            },
            false)
        .mapToPair(reply -> reply)
        .partitionBy(new HashPartitioner(received.getNumPartitions()))
        .values()
        .mapPartitions(
            replies -> {
              Map<Long, A> all = new HashMap<>();
              replies.forEachRemaining(all::putAll);
              return List.of(all).iterator();
            });
  }

  private static <T, A> Iterator<Tuple2<Integer, Map<Long, A>>> reply(
      int slice, long[] packed, T element, Responder<T, A> answers) {
    List<Request> requests =
        Lists.transform(
            Longs.asList(packed),
            request ->
                new Request(
                    RowId.row(request >>> 1), RowId.slice(request >>> 1), (request & 1) == 1));
    Function<Request, @Nullable A> answering = answers.from(element, requests);
    Map<Integer, Map<Long, A>> replies = new HashMap<>();
    for (Request request : requests) {
      A answer = answering.apply(request);
      if (answer != null) {
        replies
            .computeIfAbsent(request.requester(), first -> new HashMap<>())
            .put(RowId.of(slice, request.row()), answer);
      }
    }
    return Iterators.transform(
        replies.entrySet().iterator(), reply -> new Tuple2<>(reply.getKey(), reply.getValue()));
  }
}
