package whetstone.internal.jobs.explain;

import whetstone.internal.curation.Origin;
import whetstone.internal.curation.Problem;

/**
 * What a row is known by from step to step. Copies share an id, and the rows of separate ingests
 * their origins.
 *
 * @param apart whether it is of a held-out file, which may well repeat a source line for line
 */
record Place(String id, Origin origin, boolean apart) {
  static Place of(Problem problem, boolean apart) {
    return new Place(problem.id(), problem.origin(), apart);
  }
}
