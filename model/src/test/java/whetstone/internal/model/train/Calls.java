package whetstone.internal.model.train;

import java.util.ArrayList;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Predicate;
import whetstone.internal.model.Fixtures;
import whetstone.internal.model.torch.CallObserver;
import whetstone.internal.model.torch.Script;
import whetstone.internal.model.torch.ScriptValue;

/** Counts what is asked of libtorch, and makes it run out of memory after chosen calls. */
final class Calls extends CallObserver {
  final List<String> methods = new ArrayList<>();
  final Set<ScriptValue> open = new HashSet<>();
  int copiesToHost;
  Predicate<String> exhausts = method -> false;
  private boolean exhausting;

  int count(String method) {
    return Collections.frequency(methods, method);
  }

  @Override
  protected void called(Script script, String method, List<Object> arguments, ScriptValue result) {
    open.add(result);
    if (!exhausting) {
      methods.add(method);
      exhausting = exhausts.test(method);
      try {
        if (exhausting) {
          Fixtures.exhaustMemory(script);
        }
      } finally {
        exhausting = false;
      }
    }
  }

  @Override
  protected void read(ScriptValue tensor, Object numbers) {
    copiesToHost++;
  }

  @Override
  protected void closed(ScriptValue value) {
    open.remove(value);
  }
}
