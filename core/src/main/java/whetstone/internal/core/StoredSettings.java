package whetstone.internal.core;

import com.fasterxml.jackson.core.JsonGenerator;
import com.fasterxml.jackson.databind.BeanDescription;
import com.fasterxml.jackson.databind.JsonSerializer;
import com.fasterxml.jackson.databind.SerializationConfig;
import com.fasterxml.jackson.databind.SerializerProvider;
import com.fasterxml.jackson.databind.module.SimpleModule;
import com.fasterxml.jackson.databind.ser.BeanSerializerModifier;
import java.io.IOException;
import java.lang.reflect.RecordComponent;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Objects;
import java.util.function.BooleanSupplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The values of a settings record that go into a step's key and manifest. Their names come from the
 * annotations, so renaming a component redoes no step. Their order is that of the components, and
 * must stay.
 */
public final class StoredSettings {
  private StoredSettings() {}

  public static Map<String, @Nullable Object> of(Object record) {
    Map<String, @Nullable Object> stored = new LinkedHashMap<>();
    for (RecordComponent component : record.getClass().getRecordComponents()) {
      var accessor = component.getAccessor();
      accessor.setAccessible(true);
      Object value = Binder.reflect(() -> accessor.invoke(record));
      Key key = component.getAnnotation(Key.class);
      Include include = component.getAnnotation(Include.class);
      Given given = component.getAnnotation(Given.class);
      if (key != null
          && isStored(
              key.stored(),
              () ->
                  Binder.isRequired(component)
                      || !Objects.equals(value, Binder.fallback(component)))) {
        stored.put(key.storedAs().isEmpty() ? key.name().replace('-', '_') : key.storedAs(), value);
      } else if (include != null
          && isStored(include.stored(), () -> value != null && !of(value).isEmpty())) {
        stored.put(include.value(), value);
      } else if (given != null) {
        stored.put(given.value(), value);
      }
    }
    return stored;
  }

  private static boolean isStored(Key.Stored when, BooleanSupplier changed) {
    return when == Key.Stored.ALWAYS || (when == Key.Stored.IF_CHANGED && changed.getAsBoolean());
  }

  /** Makes Jackson write every settings record so, unless it has a {@code JsonValue}. */
  public static SimpleModule jacksonModule() {
    SimpleModule module = new SimpleModule();
    module.setSerializerModifier(new Modifier());
    return module;
  }

  private static final class Modifier extends BeanSerializerModifier {
    private static final long serialVersionUID = 1;

    @Override
    public JsonSerializer<?> modifySerializer(
        SerializationConfig config, BeanDescription bean, JsonSerializer<?> usual) {
      boolean isSettings =
          bean.getBeanClass().isRecord()
              && bean.findJsonValueAccessor() == null
              && Stream.of(bean.getBeanClass().getRecordComponents())
                  .anyMatch(Modifier::isAnnotated);
      return isSettings ? new Serializer() : usual;
    }

    private static boolean isAnnotated(RecordComponent component) {
      return Stream.of(Key.class, Include.class, Given.class)
          .anyMatch(component::isAnnotationPresent);
    }
  }

  private static final class Serializer extends JsonSerializer<Object> {
    @Override
    public void serialize(Object record, JsonGenerator out, SerializerProvider provider)
        throws IOException {
      provider.defaultSerializeValue(of(record), out);
    }
  }
}
