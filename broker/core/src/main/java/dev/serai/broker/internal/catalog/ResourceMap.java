package dev.serai.broker.internal.catalog;

import com.google.common.collect.HashMultiset;
import com.google.common.collect.Multiset;
import com.google.rpc.Code;
import dev.serai.broker.Broker;
import dev.serai.broker.BrokerException;
import dev.serai.broker.internal.rules.Names;
import dev.serai.broker.internal.text.Suggestions;
import java.util.Collection;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The resources of one kind, by full name. A name that is missing or taken gets the error that Pub/Sub would give. */
public final class ResourceMap<T> {

    /** The most topics, subscriptions or schemas in a project. */
    public static final int MAX_PER_PROJECT = 10_000;

    private static final int MAX_NAMES_COMPARED = 500;

    private final String kind;
    private final int maxPerProject;
    private final Map<String, T> byName = new ConcurrentHashMap<>();
    private final Multiset<String> projects = HashMultiset.create();
    private String lastMissing = "";
    private String lastAdvice = "";

    /** The {@code kind}, such as "topic", is what error messages call a resource. */
    public ResourceMap(String kind, int maxPerProject) {
        this.kind = kind;
        this.maxPerProject = maxPerProject;
    }

    public boolean contains(String name) {
        return byName.containsKey(name);
    }

    /** Null if there is none. Safe from any thread. */
    public @Nullable T find(String name) {
        return byName.get(name);
    }

    /** Throws {@code NOT_FOUND}, with similar names as advice, if there is none. */
    public T get(String name) {
        T found = byName.get(name);
        if (found == null) {
            throw new BrokerException(Code.NOT_FOUND, "There is no " + kind + " " + name + "." + advice(name));
        }
        return found;
    }

    /** The last advice is cached, since this may run on the engine's thread, and a client with a typo keeps asking. */
    private synchronized String advice(String missing) {
        if (!missing.equals(lastMissing)) {
            String project = Names.project(missing);
            lastMissing = missing;
            lastAdvice = projects.count(project) > MAX_NAMES_COMPARED
                    ? ""
                    : Suggestions.didYouMean(
                            Names.id(missing), namesIn(project).map(Names::id).toList());
        }
        return lastAdvice.isEmpty() ? " Check the name, or create it first." : lastAdvice;
    }

    /** Refuses a name that is taken, or whose project has the most resources of this kind already. */
    public void checkFree(String name) {
        if (contains(name)) {
            throw new BrokerException(Code.ALREADY_EXISTS, "The " + kind + " " + name + " already exists.");
        }
        if (projects.count(Names.project(name)) >= maxPerProject) {
            throw new BrokerException(
                    Code.RESOURCE_EXHAUSTED,
                    "Cannot create " + name + ": a project has at most " + maxPerProject + " " + kind + "s.");
        }
    }

    public void add(String name, T resource) {
        byName.put(name, resource);
        projects.add(Names.project(name));
        lastMissing = "";
    }

    public T remove(String name) {
        T removed = get(name);
        byName.remove(name);
        projects.remove(Names.project(name));
        lastMissing = "";
        return removed;
    }

    public Collection<T> all() {
        return byName.values();
    }

    /** The resources of a project, or of {@link Broker#ALL_PROJECTS}, in name order. */
    public Stream<T> in(String project) {
        return namesIn(project).map(this::get);
    }

    private Stream<String> namesIn(String project) {
        String prefix = project.equals(Broker.ALL_PROJECTS) ? "" : "projects/" + project + "/";
        return byName.keySet().stream().filter(name -> name.startsWith(prefix)).sorted();
    }
}
