package whetstone.internal.report.html;

import java.util.List;

/**
 * Limits each list on the page to its usual length divided by {@code divisor}, and at least one
 * item.
 */
record SizeBudget(int divisor) {
  static final SizeBudget FULL = new SizeBudget(1);

  SizeBudget halved() {
    return new SizeBudget(2 * divisor);
  }

  int of(int usual) {
    return Math.max(1, usual / divisor);
  }

  <T> List<T> first(int usual, List<T> items) {
    return items.subList(0, Math.min(items.size(), of(usual)));
  }
}
