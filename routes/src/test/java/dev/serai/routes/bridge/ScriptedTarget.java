package dev.serai.routes.bridge;

import java.util.List;
import org.apache.camel.CamelContext;

/** A target for testing the core. It sends with the {@link Script} that the test has bound in Camel's registry. */
public final class ScriptedTarget implements TargetType {

    public interface Script extends Target.Sender {
        @Override
        default void close() {}
    }

    @Override
    public String name() {
        return "script";
    }

    @Override
    public List<String> keys() {
        return List.of();
    }

    @Override
    public List<SourceType.Library> libraries(Settings settings) {
        return List.of();
    }

    @Override
    public Target create(Settings settings, CamelContext camel) {
        return (session, origin) -> camel.getRegistry().findSingleByType(Script.class);
    }
}
