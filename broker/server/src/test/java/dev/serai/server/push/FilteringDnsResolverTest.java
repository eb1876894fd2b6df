package dev.serai.server.push;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.google.common.net.InetAddresses;
import java.net.InetAddress;
import java.net.UnknownHostException;
import org.apache.hc.client5.http.impl.InMemoryDnsResolver;
import org.junit.jupiter.api.Test;

class FilteringDnsResolverTest {

    @Test
    void neverYieldsALinkLocalAddress() throws UnknownHostException {
        InetAddress linkLocal = InetAddresses.forString("169.254.1.1");
        InetAddress loopback = InetAddress.getLoopbackAddress();
        InMemoryDnsResolver names = new InMemoryDnsResolver();
        names.add("mixed", linkLocal, loopback);
        names.add("bad", linkLocal, InetAddresses.forString("fe80::1"));
        FilteringDnsResolver guarded = new FilteringDnsResolver(names);

        assertThat(guarded.resolve("mixed", 80)).singleElement().returns(loopback, socket -> socket.getAddress());
        assertThatThrownBy(() -> guarded.resolve("bad", 80))
                .isInstanceOf(UnknownHostException.class)
                .hasMessageContaining("link-local");
    }
}
