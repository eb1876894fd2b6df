package dev.serai.routes.bridge;

import java.time.OffsetDateTime;
import java.time.format.DateTimeParseException;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;

/** The settings of one bridge's source or target, from a serai.yaml or from the parameters of a route template. */
public final class Settings {

    /** The key of the client's own settings. */
    public static final String OPTIONS = "options";

    /** The key of the starting point. */
    public static final String START_FROM = "startFrom";

    private static final String GROUP = "group:";

    private final String bridge;
    private final String role;
    private final Map<String, Setting> values;
    private final Function<String, RuntimeException> errors;

    Settings(
            String bridge, ConnectorType type, Map<String, Setting> values, Function<String, RuntimeException> errors) {
        this.bridge = bridge;
        this.role = type instanceof TargetType ? "target" : "source";
        this.values = values;
        this.errors = errors;
    }

    /** The bridge's name. */
    public String bridge() {
        return bridge;
    }

    /** A setting that must be given. */
    public Setting get(String key) {
        return find(key)
                .orElseThrow(() -> error("The bridge '" + bridge + "' needs '" + key + "' for its " + role + "."));
    }

    /** A setting that may be left out. */
    public Optional<Setting> find(String key) {
        return Optional.ofNullable(values.get(key));
    }

    /** The client's own settings, in their order. Read them with {@link Setting#sensitiveText}. */
    public Map<String, Setting> options() {
        return find(OPTIONS).map(Setting::entries).orElse(Map.of());
    }

    /** As {@link #options()}, for a client that has no settings but these. */
    public Map<String, Setting> options(List<String> keys) {
        Map<String, Setting> options = options();
        options.values().forEach(option -> option.checkKey(keys));
        return options;
    }

    /** The starting point, by default the earliest. To refuse a kind, throw {@code get(START_FROM).error(…)}. */
    public StartFrom startFrom() {
        return find(START_FROM).map(Settings::readStart).orElseGet(StartFrom.Earliest::new);
    }

    /** An error about the source as a whole, which starts with its place, for the caller to throw. */
    public RuntimeException error(String message) {
        return errors.apply(message);
    }

    private static StartFrom readStart(Setting setting) {
        String text = setting.text().strip();
        if (text.equalsIgnoreCase("earliest")) {
            return new StartFrom.Earliest();
        }
        if (text.equalsIgnoreCase("latest")) {
            return new StartFrom.Latest();
        }
        if (text.startsWith(GROUP) && text.length() > GROUP.length()) {
            return new StartFrom.Group(text.substring(GROUP.length()).strip());
        }
        try {
            return new StartFrom.Time(
                    OffsetDateTime.parse(text.replace(' ', 'T')).toInstant());
        } catch (DateTimeParseException e) {
            throw setting.mustBe("earliest, latest, group:NAME or a time with its zone, such as 2026-01-31T09:00:00Z");
        }
    }
}
