package dev.serai.camel;

import static com.google.common.base.Preconditions.checkArgument;
import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.base.Joiner;
import com.google.common.net.HostAndPort;
import dev.serai.broker.Broker;
import dev.serai.broker.BrokerOptions;
import dev.serai.broker.Brokers;
import java.io.IOException;
import java.io.InputStream;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.camel.CamelContext;
import org.apache.camel.support.ResourceHelper;
import org.apache.camel.util.URISupport;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The options of camel-google-pubsub that name an account or a server. There each URI has a connection of its own. Here
 * a component has one, so its URIs must agree, and those that come after it is open must agree with it.
 */
final class GoogleOptions {

    static final String AUTHENTICATE = "authenticate";
    static final String KEY = "serviceAccountKey";
    static final String EMULATOR = "endpoint";
    private static final String SERVER = "pubsubEndpoint";
    private static final List<String> URI_OPTIONS = List.of(AUTHENTICATE, KEY, SERVER);

    private static final Logger LOG = LoggerFactory.getLogger(PubsubComponent.class);
    private static final String COMPONENT = "the component";
    private static final Pattern GOOGLE_URI = Pattern.compile("google:(?://([^/?]+)/?)?(\\?.*)?");
    private static final int TLS_PORT = 443;

    /**
     * Who to call as.
     *
     * @param key a Camel resource, or null for the application default credentials
     */
    record Account(boolean authenticate, @Nullable String key) {
        static final Account DEFAULT = new Account(true, null);
        static final Account NONE = new Account(false, null);
    }

    /** What to connect to, as whom. The URI is null for the default broker. */
    record Target(@Nullable String uri, Account account) {}

    /** The broker that was given, if any, and what the options made of it. */
    private record Opened(@Nullable String broker, Target target) {}

    private final Map<String, String> ofComponent = new TreeMap<>();

    /** Each set of options that a URI has, the empty one too, with the first URI to have it. */
    private final Map<Map<String, String>, String> ofUris = new LinkedHashMap<>();

    private @Nullable Opened opened;

    synchronized @Nullable String ofComponent(String option) {
        return ofComponent.get(option);
    }

    synchronized void setOfComponent(String option, @Nullable String value) {
        put(ofComponent, option, value);
    }

    /** Takes these options out of a URI's, and refuses those that the open broker does not honour. */
    synchronized void takeFrom(String uri, Map<String, Object> parameters) {
        Map<String, String> options = new TreeMap<>();
        URI_OPTIONS.forEach(option -> put(options, option, parameters.remove(option)));
        String source = URISupport.stripQuery(uri).replace("://", ":");
        if (ofUris.putIfAbsent(options, source) != null || opened == null) {
            return;
        }
        try {
            checkArgument(
                    target(opened.broker()).equals(opened.target()),
                    "%s names another account or server than the component has connected to: set serviceAccountKey or"
                            + " authenticate on the component, and the server in its broker, as google://HOST.",
                    source);
        } catch (IllegalArgumentException e) {
            ofUris.remove(options);
            throw e;
        }
        warnIfUnused(opened.broker(), options, source);
    }

    /** Opens the broker that was given, or else the default one. */
    synchronized Broker open(CamelContext context, @Nullable String broker, String byDefault, BrokerOptions options) {
        Target target = target(broker);
        BrokerOptions honoured = options.withAuthenticate(target.account().authenticate());
        String key = target.account().key();
        if (key != null) {
            honoured = honoured.withServiceAccountKey(read(context, key));
        }
        if (isGoogle(broker) && ofComponent.containsKey(EMULATOR)) {
            // It is reached as a Serai is, but stands for Google, where nothing is declared unasked and no token goes.
            honoured = honoured.withToken(null).withDeclare(Objects.requireNonNullElse(options.declare(), false));
        }
        Broker open = Brokers.open(Objects.requireNonNullElse(target.uri(), byDefault), honoured);
        settle(broker, target);
        return open;
    }

    /** Unless {@link #open} made it, a broker that is already open has its own account and server. */
    synchronized void useInstance() {
        if (opened == null) {
            settle("brokerInstance", target("brokerInstance"));
        }
    }

    synchronized void closed() {
        opened = null;
    }

    synchronized Target target(@Nullable String broker) {
        if (broker == null) {
            refuseAny(ofComponent, COMPONENT);
            ofUris.forEach(GoogleOptions::refuseAny);
            return new Target(null, Account.DEFAULT);
        }
        Matcher google = GOOGLE_URI.matcher(broker);
        if (!google.matches()) {
            return new Target(broker, Account.DEFAULT);
        }
        HostAndPort server = server(google.group(1));
        String query = Objects.requireNonNullElse(google.group(2), "");
        if (ofComponent.containsKey(EMULATOR)) {
            // Credentials must not travel without TLS.
            return new Target("grpc://" + server + query, Account.NONE);
        }
        return new Target(server == null ? broker : "google://" + server + query, account());
    }

    /** A URI that names no server agrees with any, since all of Google's have the same topics. */
    private @Nullable HostAndPort server(@Nullable String ofBroker) {
        Map<HostAndPort, String> servers = new LinkedHashMap<>();
        addServer(servers, ofBroker, "the broker");
        addServer(servers, ofComponent.get(EMULATOR), COMPONENT);
        ofUris.forEach((options, source) -> addServer(servers, options.get(SERVER), source));
        checkArgument(
                servers.size() <= 1,
                "The component has one connection, but is given different servers: %s. Make them agree.",
                Joiner.on(" and ").withKeyValueSeparator(" by ").join(servers));
        return servers.keySet().stream().findFirst().orElse(null);
    }

    private static void addServer(Map<HostAndPort, String> servers, @Nullable String server, String source) {
        if (server != null) {
            servers.putIfAbsent(HostAndPort.fromString(server).withDefaultPort(TLS_PORT), source);
        }
    }

    /** A URI that names no account has the component's, or else the default one, which is an account too. */
    private Account account() {
        Map<Account, String> accounts = new LinkedHashMap<>();
        if (!accountOf(Map.of()).equals(Account.DEFAULT)) {
            accounts.put(accountOf(Map.of()), COMPONENT);
        }
        ofUris.forEach((options, source) -> accounts.putIfAbsent(accountOf(options), source));
        checkArgument(
                accounts.size() <= 1,
                "The component has one connection, but different accounts are used by %s. Set serviceAccountKey or"
                        + " authenticate on the component alone, or add a second component for the other account.",
                String.join(" and ", accounts.values()));
        return accounts.keySet().stream().findFirst().orElse(Account.DEFAULT);
    }

    private Account accountOf(Map<String, String> ofUri) {
        Map<String, String> options = new HashMap<>(ofComponent);
        options.putAll(ofUri);
        String authenticate = options.getOrDefault(AUTHENTICATE, "true");
        checkArgument(authenticate.matches("(?i)true|false"), "authenticate must be true or false.");
        return Boolean.parseBoolean(authenticate) ? new Account(true, options.get(KEY)) : Account.NONE;
    }

    private void settle(@Nullable String broker, Target target) {
        opened = new Opened(broker, target);
        warnIfUnused(broker, ofComponent, COMPONENT);
        ofUris.forEach((options, source) -> warnIfUnused(broker, options, source));
    }

    private static void refuseAny(Map<String, String> options, String source) {
        checkArgument(
                options.isEmpty(),
                "With %s, %s is meant for Google, but no broker is given, so its messages would stay in a local folder."
                        + " Set camel.component.pubsub.broker=google: to use Google, or broker=file:DIR to stay local."
                        + " For serai run, the option is --broker.",
                String.join(" and ", options.keySet()),
                source);
    }

    private static void warnIfUnused(@Nullable String broker, Map<String, String> options, String source) {
        if (!options.isEmpty() && !isGoogle(broker)) {
            LOG.warn(
                    "Only broker=google: uses {}, so it has no effect on {}.",
                    String.join(" or ", options.keySet()),
                    source);
        }
    }

    private static boolean isGoogle(@Nullable String broker) {
        return broker != null && GOOGLE_URI.matcher(broker).matches();
    }

    private static String read(CamelContext context, String key) {
        try (InputStream json = ResourceHelper.resolveMandatoryResourceAsInputStream(context, key)) {
            return new String(json.readAllBytes(), UTF_8);
        } catch (IOException e) {
            // The cause repeats the value, which may be the key itself.
            throw new IllegalArgumentException("Cannot read the serviceAccountKey: give file:PATH or classpath:NAME of"
                    + " a key file that exists. A name with no prefix is looked for on the class path.");
        }
    }

    /** A blank value is what a placeholder leaves where the option is not wanted. */
    private static void put(Map<String, String> options, String option, @Nullable Object value) {
        if (value == null || value.toString().isBlank()) {
            options.remove(option);
        } else {
            options.put(option, value.toString().strip());
        }
    }
}
