package whetstone.internal.jobs.spark.dedupe;

import whetstone.internal.core.Hashes;
import whetstone.internal.core.LongIndex;

/** Numbers distinct pairs of hashes from 0. Pairs, since 64 bits collide among a billion rows. */
final class HashPairIndex {
  private final LongIndex numbers;
  private final long[] seconds;

  HashPairIndex(int most) {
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
