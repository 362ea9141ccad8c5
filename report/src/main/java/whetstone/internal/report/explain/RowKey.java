package whetstone.internal.report.explain;

import whetstone.internal.core.Origin;
import whetstone.internal.core.Problem;

/**
 * Identifies a row across steps. It needs both an id and an origin, because copies share an id and
 * the rows of separate ingests share origins.
 *
 * @param fromHeldOutFile whether it was read from a held-out file, which may repeat a source line
 *     for line
 */
record RowKey(String id, Origin origin, boolean fromHeldOutFile) {
  static RowKey of(Problem problem, boolean fromHeldOutFile) {
    return new RowKey(problem.id(), problem.origin(), fromHeldOutFile);
  }
}
