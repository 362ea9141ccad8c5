package whetstone.internal.jobs.spark.dedupe;

import whetstone.internal.core.Hashes;
import whetstone.internal.core.LongIndex;

/**
 * Gives each distinct pair of hashes a number, counting from 0. It takes pairs because single
 * 64-bit hashes collide among a billion rows.
 */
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
