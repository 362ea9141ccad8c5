package whetstone.internal.jobs.report;

import java.util.List;

/** How much of each list the page may hold: its usual length over {@code divisor}, or one item. */
record Room(int divisor) {
  static final Room FULL = new Room(1);

  Room halved() {
    return new Room(2 * divisor);
  }

  int of(int usual) {
    return Math.max(1, usual / divisor);
  }

  <T> List<T> first(int usual, List<T> items) {
    return items.subList(0, Math.min(items.size(), of(usual)));
  }
}
