package whetstone.internal.report.html;

import com.fasterxml.jackson.databind.node.ObjectNode;

/** A row of the report's funnel: a step that wrote a dataset, or a later phase of a stage. */
interface FunnelRow {
  /** The step's folder within the run. A phase's label begins with its stage's folder. */
  String label();

  ObjectNode json(SizeBudget budget);
}
