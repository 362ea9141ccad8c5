package whetstone.internal.jobs.dedupe;

import whetstone.internal.curation.Hashes;
import whetstone.internal.curation.LongIndex;

/** Numbers distinct pairs of hashes from 0. Pairs, since 64 bits collide among a billion rows. */
final class Groups {
  private final LongIndex numbers;
  private final long[] seconds;

  Groups(int most) {
    numbers = new LongIndex(most);
    seconds = new long[most];
  }

  int size() {
    return numbers.size();
  }

  int add(long first, long second) {
    for (long key = Hashes.chain(first, second); ; key++) {
      int before = numbers.size();
      int number = numbers.add(key);
      if (number == before || seconds[number] == second) {
        seconds[number] = second;
        return number;
      }
    }
  }
}
