package whetstone.internal.core;

import com.google.common.collect.Maps;
import com.google.common.primitives.Primitives;
import com.google.common.reflect.TypeToken;
import java.lang.reflect.ParameterizedType;
import java.lang.reflect.RecordComponent;
import java.lang.reflect.Type;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.Callable;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Builds a record from a block of settings, as its components' annotations describe. */
final class Binder {
  private Binder() {}

  static <T> T bind(Settings settings, Class<T> type, Object... given) {
    RecordComponent[] components = type.getRecordComponents();
    for (RecordComponent component : components) {
      Key key = component.getAnnotation(Key.class);
      if (key != null
          && !key.needs().isEmpty()
          && settings.has(key.name())
          && !settings.has(key.needs())) {
        throw settings.wrong(
            key.name(), "has no effect without %s. Give both.".formatted(key.needs()));
      }
    }
    Object[] values = Stream.of(components).map(each -> component(settings, each, given)).toArray();
    Class<?>[] types = Stream.of(components).map(RecordComponent::getType).toArray(Class<?>[]::new);
    T record =
        reflect(
            () -> {
              var constructor = type.getDeclaredConstructor(types);
              constructor.setAccessible(true);
              return constructor.newInstance(values);
            });
    if (record instanceof Checked checked) {
      checked.check(settings);
    }
    return record;
  }

  private static @Nullable Object component(
      Settings settings, RecordComponent component, Object[] given) {
    Class<?> type = Primitives.wrap(component.getType());
    Key key = component.getAnnotation(Key.class);
    if (key != null) {
      return settings.has(key.name()) || isRequired(component)
          ? value(settings, key.name(), component.getGenericType(), key)
          : fallback(component);
    }
    Include include = component.getAnnotation(Include.class);
    if (include == null) {
      return Stream.of(given).filter(type::isInstance).findFirst().orElseThrow();
    }
    return isNullable(component)
            && KeySpec.names(KeySpec.of(type)).stream().noneMatch(settings::has)
        ? null
        : bind(settings.over(Settings.parse(include.defaults())), type, given);
  }

  static boolean isRequired(RecordComponent component) {
    return component.getAnnotation(Key.class).fallback().isEmpty()
        && !isNullable(component)
        && (component.getType().isEnum()
            || Set.of(int.class, long.class, double.class, String.class)
                .contains(component.getType()));
  }

  private static boolean isNullable(RecordComponent component) {
    return component.getAnnotatedType().isAnnotationPresent(Nullable.class);
  }

  /** The value of a key that is not set. */
  static @Nullable Object fallback(RecordComponent component) {
    Key key = component.getAnnotation(Key.class);
    if (key.fallback().isEmpty() && isNullable(component)) {
      return null;
    }
    Settings defaults =
        Settings.flags(key.fallback().isEmpty() ? Map.of() : Map.of(key.name(), key.fallback()));
    return value(defaults, key.name(), component.getGenericType(), null);
  }

  /** Reads one key. A number must lie within the range of {@code range}, if that is not null. */
  private static Object value(Settings settings, String name, Type generic, @Nullable Key range) {
    Class<?> type = Primitives.wrap(TypeToken.of(generic).getRawType());
    if (generic instanceof ParameterizedType container) {
      Type[] arguments = container.getActualTypeArguments();
      Type element = arguments[arguments.length - 1];
      if (type == List.class) {
        return list(settings, name, (Class<?>) element);
      }
      Settings block = settings.block(name);
      return new TreeMap<>(Maps.toMap(block.keys(), each -> value(block, each, element, range)));
    } else if (type == String.class) {
      return settings.text(name);
    } else if (type == Boolean.class) {
      return settings.flag(name);
    } else if (type == Long.class) {
      return settings.whole(name);
    } else if (type == Integer.class || type == Duration.class) {
      int count =
          range == null
              ? (int) settings.whole(name)
              : settings.count(name, (int) range.min(), (int) range.max());
      return type == Integer.class ? count : Duration.ofSeconds(count);
    } else if (type == Double.class) {
      return number(settings, name, range);
    } else if (type.isEnum()) {
      return constant(settings, name, settings.text(name), type);
    }
    // Any other type reads itself.
    return reflect(
        () -> type.getMethod("of", Settings.class, String.class).invoke(null, settings, name));
  }

  private static List<?> list(Settings settings, String name, Class<?> element) {
    if (element.isRecord()) {
      return settings.blocks(name).stream().map(block -> block.read(element)).toList();
    }
    return element.isEnum()
        ? settings.texts(name).stream()
            .map(text -> constant(settings, name, text, element))
            .toList()
        : settings.texts(name);
  }

  private static double number(Settings settings, String name, @Nullable Key range) {
    double value = settings.number(name);
    if (range != null && !(value >= range.min() && value <= range.max())) {
      throw settings.wrong(
          name, "must be from %s to %s, not %s.".formatted(range.min(), range.max(), value));
    }
    if (range != null && range.positive() && value == 0) {
      throw settings.wrong(name, "must be above 0.");
    }
    return value;
  }

  private static Object constant(Settings settings, String name, String typed, Class<?> type) {
    List<String> names = constants(type);
    String text = typed.strip().toLowerCase(Locale.ROOT).replace('-', '_');
    if (!names.contains(text)) {
      throw settings.wrong(
          name, "cannot be %s. %s".formatted(typed, Settings.suggestion(text, names)));
    }
    return type.getEnumConstants()[names.indexOf(text)];
  }

  /** An enum's constants as a recipe spells them. */
  static List<String> constants(Class<?> type) {
    return Stream.of(type.getEnumConstants())
        .map(each -> ((Enum<?>) each).name().toLowerCase(Locale.ROOT))
        .toList();
  }

  /** Makes a reflective call, and lets the refusals of the code that it calls through. */
  static <T> T reflect(Callable<T> call) {
    try {
      return call.call();
    } catch (Exception e) {
      if (e.getCause() instanceof InputException refusal) {
        throw refusal;
      }
      throw new IllegalStateException(e);
    }
  }
}
