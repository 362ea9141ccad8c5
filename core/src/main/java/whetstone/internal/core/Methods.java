package whetstone.internal.core;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.Table;
import com.google.common.collect.Tables;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * The methods that a block's key {@code method} chooses between, each with a record of its own
 * keys.
 *
 * @param fallback the default method, or null if the key is required
 */
public record Methods<T>(@Nullable String fallback, Map<String, Class<? extends T>> records) {
  public static final String KEY = "method";

  /** The method that {@code block} names. */
  public String name(Settings block) {
    return fallback == null || block.has(KEY) ? block.choice(KEY, records.keySet()) : fallback;
  }

  public Class<? extends T> record(Settings block) {
    return requireNonNull(records.get(name(block)));
  }

  /** The key {@code method}, and every method's keys. The help of each names its methods. */
  public List<KeySpec> keys() {
    Map<String, KeySpec> first = new LinkedHashMap<>();
    Table<String, String, String> methodsByHelp =
        Tables.newCustomTable(new HashMap<>(), LinkedHashMap::new);
    SortedMap<String, Class<? extends T>> sorted = new TreeMap<>(records);
    sorted.forEach(
        (method, record) -> {
          for (KeySpec key : KeySpec.of(record)) {
            first.putIfAbsent(key.name(), key);
            methodsByHelp
                .row(key.name())
                .merge(key.help(), method, (one, other) -> one + ", " + other);
          }
        });
    String choice =
        "One of: %s.".formatted(String.join(", ", sorted.keySet()))
            + (fallback == null ? "" : " Default: %s.".formatted(fallback));
    List<KeySpec> keys =
        new ArrayList<>(List.of(new KeySpec(KEY, choice, "NAME", KeySpec.Shape.VALUE, List.of())));
    for (KeySpec key : first.values()) {
      String help =
          methodsByHelp.row(key.name()).entrySet().stream()
              .map(each -> "For %s: %s".formatted(each.getValue(), each.getKey()))
              .collect(Collectors.joining(" "));
      keys.add(new KeySpec(key.name(), help, key.label(), key.shape(), key.within()));
    }
    return keys;
  }
}
