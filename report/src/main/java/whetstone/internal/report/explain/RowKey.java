package whetstone.internal.report.explain;

import whetstone.internal.core.Origin;
import whetstone.internal.core.Problem;

/**
 * What a row is known by from step to step. Copies share an id, and the rows of separate ingests
 * their origins.
 *
 * @param apart whether it is of a held-out file, which may well repeat a source line for line
 */
record RowKey(String id, Origin origin, boolean apart) {
  static RowKey of(Problem problem, boolean apart) {
    return new RowKey(problem.id(), problem.origin(), apart);
  }
}
