package dev.serai.server.push;

import dev.serai.broker.internal.rules.PushRules;
import java.net.InetAddress;
import java.net.UnknownHostException;
import java.util.Arrays;
import org.apache.hc.client5.http.DnsResolver;

/**
 * Resolves a host name, and leaves out the addresses to which Serai never pushes. The client connects only to what this
 * returns, so a name cannot change its address after the check.
 */
record FilteringDnsResolver(DnsResolver delegate) implements DnsResolver {

    @Override
    public InetAddress[] resolve(String host) throws UnknownHostException {
        InetAddress[] allowed = Arrays.stream(delegate.resolve(host))
                .filter(address -> !PushRules.isForbidden(address))
                .toArray(InetAddress[]::new);
        if (allowed.length == 0) {
            throw new UnknownHostException(host + " is a link-local or metadata address, to which Serai never pushes");
        }
        return allowed;
    }

    @Override
    public String resolveCanonicalHostname(String host) {
        return host;
    }
}
