package dev.serai.camel.google;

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
 * The options of camel-google-pubsub that name an account or a server. In that component each URI has its own
 * connection. This component has one connection, so all its URIs must agree, and a URI that is added later must agree
 * with the open connection.
 */
public final class GoogleOptions {

    public static final String AUTHENTICATE = "authenticate";
    public static final String SERVICE_ACCOUNT_KEY = "serviceAccountKey";
    public static final String EMULATOR = "endpoint";
    private static final String SERVER = "pubsubEndpoint";
    private static final List<String> URI_OPTIONS = List.of(AUTHENTICATE, SERVICE_ACCOUNT_KEY, SERVER);

    private static final Logger LOG = LoggerFactory.getLogger(GoogleOptions.class);
    private static final String COMPONENT = "the component";
    private static final Pattern GOOGLE_URI = Pattern.compile("google:(?://([^/?]+)/?)?(\\?.*)?");
    private static final int TLS_PORT = 443;

    /**
     * The account with which calls are made.
     *
     * @param key a Camel resource, or null for the application default credentials
     */
    record Account(boolean authenticate, @Nullable String key) {
        static final Account DEFAULT = new Account(true, null);
        static final Account NONE = new Account(false, null);
    }

    /** The server to connect to, and the account to use. The URI is null for the default broker. */
    record Target(@Nullable String uri, Account account) {}

    /** The broker that was given, if any, and the target that was opened for it. */
    private record Opened(@Nullable String broker, Target target) {}

    private final Map<String, String> componentOptions = new TreeMap<>();

    /** Each distinct set of options in a URI, including the empty set, with the first URI that had it. */
    private final Map<Map<String, String>, String> uriOptions = new LinkedHashMap<>();

    private @Nullable Opened opened;

    /** The value of one of these options on the component. */
    public synchronized @Nullable String componentOption(String option) {
        return componentOptions.get(option);
    }

    /** Sets one of these options on the component. */
    public synchronized void setComponentOption(String option, @Nullable String value) {
        put(componentOptions, option, value);
    }

    /** Takes these options out of a URI's, and refuses those that the open broker does not honour. */
    public synchronized void takeUriOptions(String uri, Map<String, Object> parameters) {
        Map<String, String> options = new TreeMap<>();
        URI_OPTIONS.forEach(option -> put(options, option, parameters.remove(option)));
        String source = URISupport.stripQuery(uri).replace("://", ":");
        if (uriOptions.putIfAbsent(options, source) != null || opened == null) {
            return;
        }
        try {
            checkArgument(
                    target(opened.broker()).equals(opened.target()),
                    "%s names another account or server than the component has connected to: set serviceAccountKey or"
                            + " authenticate on the component, and the server in its broker, as google://HOST.",
                    source);
        } catch (IllegalArgumentException e) {
            uriOptions.remove(options);
            throw e;
        }
        warnIfUnused(opened.broker(), options, source);
    }

    /** Opens the broker that was given, or else the default one. */
    public synchronized Broker open(
            CamelContext context, @Nullable String broker, String defaultBroker, BrokerOptions options) {
        Target target = target(broker);
        BrokerOptions effective = options.withAuthenticate(target.account().authenticate());
        String key = target.account().key();
        if (key != null) {
            effective = effective.withServiceAccountKey(read(context, key));
        }
        if (isGoogle(broker) && componentOptions.containsKey(EMULATOR)) {
            // An emulator is reached over grpc:, as another Serai is, but Google's defaults apply: nothing is declared
            // unless the user asks, and Serai's token is not sent.
            effective = effective.withToken(null).withDeclare(Objects.requireNonNullElse(options.declare(), false));
        }
        Broker open = Brokers.open(Objects.requireNonNullElse(target.uri(), defaultBroker), effective);
        markOpened(broker, target);
        return open;
    }

    /** Notes that the component was given an open broker. These options apply to it only if {@link #open} made it. */
    public synchronized void useBrokerInstance() {
        if (opened == null) {
            markOpened("brokerInstance", target("brokerInstance"));
        }
    }

    /** Notes that the component has stopped, so that its next start may connect elsewhere. */
    public synchronized void brokerClosed() {
        opened = null;
    }

    synchronized Target target(@Nullable String broker) {
        if (broker == null) {
            refuseAny(componentOptions, COMPONENT);
            uriOptions.forEach(GoogleOptions::refuseAny);
            return new Target(null, Account.DEFAULT);
        }
        Matcher google = GOOGLE_URI.matcher(broker);
        if (!google.matches()) {
            return new Target(broker, Account.DEFAULT);
        }
        HostAndPort server = server(google.group(1));
        String query = Objects.requireNonNullElse(google.group(2), "");
        if (componentOptions.containsKey(EMULATOR)) {
            // Credentials must not travel without TLS.
            return new Target("grpc://" + server + query, Account.NONE);
        }
        return new Target(server == null ? broker : "google://" + server + query, account());
    }

    /** A URI that names no server agrees with any, since all of Google's have the same topics. */
    private @Nullable HostAndPort server(@Nullable String ofBroker) {
        Map<HostAndPort, String> servers = new LinkedHashMap<>();
        addServer(servers, ofBroker, "the broker");
        addServer(servers, componentOptions.get(EMULATOR), COMPONENT);
        uriOptions.forEach((options, source) -> addServer(servers, options.get(SERVER), source));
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

    /**
     * A URI that names no account uses the component's, or else the default one. That too must agree with other URIs.
     */
    private Account account() {
        Map<Account, String> accounts = new LinkedHashMap<>();
        if (!accountOf(Map.of()).equals(Account.DEFAULT)) {
            accounts.put(accountOf(Map.of()), COMPONENT);
        }
        uriOptions.forEach((options, source) -> accounts.putIfAbsent(accountOf(options), source));
        checkArgument(
                accounts.size() <= 1,
                "The component has one connection, but different accounts are used by %s. Set serviceAccountKey or"
                        + " authenticate on the component alone, or add a second component for the other account.",
                String.join(" and ", accounts.values()));
        return accounts.keySet().stream().findFirst().orElse(Account.DEFAULT);
    }

    private Account accountOf(Map<String, String> ofUri) {
        Map<String, String> options = new HashMap<>(componentOptions);
        options.putAll(ofUri);
        String authenticate = options.getOrDefault(AUTHENTICATE, "true");
        checkArgument(authenticate.matches("(?i)true|false"), "authenticate must be true or false.");
        return Boolean.parseBoolean(authenticate) ? new Account(true, options.get(SERVICE_ACCOUNT_KEY)) : Account.NONE;
    }

    private void markOpened(@Nullable String broker, Target target) {
        opened = new Opened(broker, target);
        warnIfUnused(broker, componentOptions, COMPONENT);
        uriOptions.forEach((options, source) -> warnIfUnused(broker, options, source));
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
