package whetstone.internal.jobs.spark.dedupe;

import com.fasterxml.jackson.databind.node.ObjectNode;
import java.io.Serializable;
import java.util.BitSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import org.apache.commons.lang3.StringUtils;
import org.jspecify.annotations.Nullable;
import whetstone.internal.core.Json;
import whetstone.internal.core.Origin;
import whetstone.internal.curation.text.AnswerKey;
import whetstone.internal.curation.text.DuplicateSignature;
import whetstone.internal.storage.dataset.ShardSlice;

/**
 * The fields of a row that another slice fetches, to compare with it or to cite it in a drop.
 *
 * @param text empty unless it will be compared
 */
record CandidateRow(
    String id, Origin origin, String answer, String text, String verifier, long answerKey)
    implements Serializable {
  private static final int LONGEST_ANSWER = 200;

  /** Reads the requested rows of a slice. */
  static Function<RowRequests.Request, @Nullable CandidateRow> read(
      ShardSlice slice, List<RowRequests.Request> requests) {
    BitSet wanted = new BitSet();
    BitSet compared = new BitSet();
    for (RowRequests.Request request : requests) {
      wanted.set(request.row());
      compared.set(request.row(), compared.get(request.row()) || request.withText());
    }
    Map<Integer, CandidateRow> candidateRows = new HashMap<>();
    slice.visit(
        wanted,
        (problem, row) ->
            candidateRows.put(
                row,
                new CandidateRow(
                    problem.id(),
                    problem.origin(),
                    StringUtils.abbreviate(problem.answer(), LONGEST_ANSWER),
                    compared.get(row) ? problem.text() : "",
                    problem.verifier(),
                    compared.get(row) ? AnswerKey.of(problem.answer()) : 0)));
    return request -> candidateRows.get(request.row());
  }

  DuplicateSignature signature() {
    return new DuplicateSignature(text, verifier, answerKey);
  }

  ObjectNode evidence() {
    ObjectNode evidence = Json.object().put("duplicate_of", id);
    evidence.putObject("origin").put("input", origin.input()).put("position", origin.position());
    return evidence;
  }
}
