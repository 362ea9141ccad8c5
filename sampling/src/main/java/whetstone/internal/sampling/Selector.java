package whetstone.internal.sampling;

import java.util.List;
import java.util.ServiceLoader;
import java.util.SortedMap;
import java.util.TreeMap;
import whetstone.internal.curation.Settings;

/** A method of selection, found by name through {@link ServiceLoader}. */
public interface Selector {
  String name();

  /** The options that {@link #configure} reads. */
  List<String> options();

  Selection configure(Settings options);

  static SortedMap<String, Selector> all() {
    SortedMap<String, Selector> selectors = new TreeMap<>();
    ServiceLoader.load(Selector.class, Selector.class.getClassLoader())
        .forEach(selector -> selectors.put(selector.name(), selector));
    return selectors;
  }
}
