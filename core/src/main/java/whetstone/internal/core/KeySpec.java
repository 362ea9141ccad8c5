package whetstone.internal.core;

import com.google.common.primitives.Doubles;
import java.lang.reflect.ParameterizedType;
import java.lang.reflect.RecordComponent;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/**
 * The description of one key, from which its flag and its line in the docs are made.
 *
 * @param help what it does, and its default
 * @param label what {@code --help} calls its value
 * @param within the keys of its block, if it is one
 */
public record KeySpec(String name, String help, String label, Shape shape, List<KeySpec> within) {
  /** How a flag takes the key's value. */
  public enum Shape {
    SWITCH,
    VALUE,
    REPEATED,
    COMMA_LIST,
    MAP
  }

  /** A key that holds a block, or a list of blocks. */
  public static KeySpec block(String name, String help, List<KeySpec> within) {
    return new KeySpec(name, help, "", Shape.VALUE, within);
  }

  /** The keys of these records, in order. */
  public static List<KeySpec> of(Class<?>... records) {
    return Stream.of(records).flatMap(record -> of(record, Settings.NONE)).toList();
  }

  public static List<String> names(List<KeySpec> keys) {
    return keys.stream().map(KeySpec::name).toList();
  }

  public static List<KeySpec> concat(List<KeySpec> first, List<KeySpec> second) {
    return Stream.concat(first.stream(), second.stream()).toList();
  }

  public static List<KeySpec> without(List<KeySpec> keys, String... names) {
    return keys.stream().filter(key -> !List.of(names).contains(key.name)).toList();
  }

  public static List<KeySpec> only(List<KeySpec> keys, String... names) {
    return keys.stream().filter(key -> List.of(names).contains(key.name)).toList();
  }

  private static Stream<KeySpec> of(Class<?> record, Settings defaults) {
    return Stream.of(record.getRecordComponents())
        .flatMap(
            component -> {
              Include include = component.getAnnotation(Include.class);
              if (include != null) {
                return without(
                    of(component.getType(), Settings.parse(include.defaults())).toList(),
                    include.without())
                    .stream();
              }
              return Stream.ofNullable(component.getAnnotation(Key.class))
                  .map(
                      key ->
                          of(
                              component,
                              key,
                              defaults.has(key.name())
                                  ? defaults.text(key.name())
                                  : key.fallback()));
            });
  }

  private static KeySpec of(RecordComponent component, Key key, String fallback) {
    Class<?> type = component.getType();
    Class<?> element =
        type == List.class
            ? (Class<?>)
                ((ParameterizedType) component.getGenericType()).getActualTypeArguments()[0]
            : type;
    Double number = Doubles.tryParse(fallback);
    boolean unset =
        fallback.isEmpty()
            || (number != null && (number < key.min() || (number == 0 && key.positive())));
    String help =
        component.getAnnotation(Help.class).value()
            + (element.isEnum()
                ? " One of: %s.".formatted(String.join(", ", Binder.constants(element)))
                : "")
            + (unset ? "" : " Default: %s.".formatted(fallback));
    String label = element.isEnum() ? "NAME" : element == String.class ? "TEXT" : "N";
    Shape shape = type == boolean.class ? Shape.SWITCH : Shape.VALUE;
    if (type == List.class) {
      shape = element.isEnum() ? Shape.COMMA_LIST : Shape.REPEATED;
    } else if (Map.class.isAssignableFrom(type)) {
      shape = Shape.MAP;
    }
    return new KeySpec(
        key.name(), help, key.label().isEmpty() ? label : key.label(), shape, within(element));
  }

  /** The keys of a record, or of every record in the interface's constant {@code METHODS}. */
  private static List<KeySpec> within(Class<?> type) {
    if (type.isRecord()) {
      return of(type);
    }
    return Stream.of(type.getFields())
        .filter(field -> field.getType() == Methods.class)
        .flatMap(field -> ((Methods<?>) Binder.reflect(() -> field.get(null))).keys().stream())
        .toList();
  }
}
