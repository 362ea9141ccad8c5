package whetstone.internal.core;

/** Numbers distinct 64-bit hashes from 0 as they are added, with no object for each. */
public final class LongIndex {
  private long[] keys;

  /** A key's number plus one; 0 in a free slot. */
  private int[] numbers;

  private int size;

  public LongIndex(int expected) {
    keys = new long[Integer.highestOneBit(Math.max(4, expected)) * 4];
    numbers = new int[keys.length];
  }

  public int size() {
    return size;
  }

  /** The key's number, or -1. */
  public int find(long key) {
    return numbers[slot(key)] - 1;
  }

  public boolean contains(long key) {
    return find(key) >= 0;
  }

  /** The key's number. It was new if that is the size before the call. */
  public int add(long key) {
    int slot = slot(key);
    if (numbers[slot] > 0) {
      return numbers[slot] - 1;
    }
    keys[slot] = key;
    numbers[slot] = ++size;
    if (size * 2 > keys.length) {
      grow();
    }
    return size - 1;
  }

  /** Adds the key, and tells whether it was new. */
  public boolean isNew(long key) {
    int before = size;
    return add(key) == before;
  }

  private int slot(long key) {
    int mask = keys.length - 1;
    int slot = (int) ((key * 0x9e3779b97f4a7c15L) >>> 32) & mask;
    while (numbers[slot] > 0 && keys[slot] != key) {
      slot = (slot + 1) & mask;
    }
    return slot;
  }

  private void grow() {
    long[] oldKeys = keys;
    int[] oldNumbers = numbers;
    keys = new long[oldKeys.length * 2];
    numbers = new int[keys.length];
    for (int old = 0; old < oldKeys.length; old++) {
      if (oldNumbers[old] > 0) {
        int slot = slot(oldKeys[old]);
        keys[slot] = oldKeys[old];
        numbers[slot] = oldNumbers[old];
      }
    }
  }
}
