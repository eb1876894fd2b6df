package dev.serai.broker.internal.rules;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.google.common.net.InetAddresses;
import com.google.protobuf.TextFormat;
import com.google.pubsub.v1.Subscription;
import dev.serai.broker.BrokerException;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class PushRulesTest {

    @ParameterizedTest
    @ValueSource(
            strings = {
                "push_endpoint: 'http://order_service:8080/in?key=a%20b' pubsub_wrapper {}",
                "push_endpoint: 'HTTPS://me:pw@[::1]' no_wrapper {write_metadata: true}",
                "push_endpoint: 'https://a' oidc_token {service_account_email: 'a@b' audience: 'c'}",
                "attributes {key: 'x-goog-version' value: 'v1'}"
            })
    void keepsAValidConfigAsItIs(String config) throws Exception {
        Subscription given = subscription("push_config {" + config + "}");
        assertThat(ResourceRules.checked(given).getPushConfig()).isEqualTo(given.getPushConfig());
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            push_endpoint: 'file:///hunter2'                                             | http://HOST/PATH
            push_endpoint: 'http:///hunter2'                                             | http://HOST/PATH
            push_endpoint: 'http://a/hunter2 b'                                          | position 17
            push_endpoint: 'http://a:hunter2/'                                           | host and port
            push_endpoint: 'http://a:65536/hunter2'                                      | host and port
            push_endpoint: 'http://169.254.1.1/hunter2'                                  | link-local
            push_endpoint: 'http://[::ffff:169.254.1.1]/hunter2'                         | link-local
            push_endpoint: 'http://a' oidc_token {}                                      | serviceAccountEmail
            push_endpoint: 'http://u:hunter2@a' oidc_token {service_account_email: 'a@b'} | one Authorization header
            push_endpoint: 'http://a' attributes {key: 'x-key' value: 'hunter2'}         | not 'x-key'
            push_endpoint: 'http://a'} enable_exactly_once_delivery: true retry_policy { | only with pull
            """)
    void refusesWithoutRepeatingTheEndpoint(String config, String reason) throws Exception {
        Subscription given = subscription("push_config {" + config + "}");
        assertThatThrownBy(() -> ResourceRules.checked(given))
                .isInstanceOf(BrokerException.class)
                .hasMessageContaining(reason)
                .hasMessageNotContaining("hunter2");
    }

    @ParameterizedTest
    @CsvSource({
        "169.254.0.1, true",
        "fe80::1, true",
        "::169.254.0.1, true",
        "2002:a9fe:1::, true",
        "fd00:ec2::254, true",
        "127.0.0.1, false",
        "::1, false",
        "10.0.0.1, false"
    })
    void forbidsLinkLocalAndMetadataAddresses(String address, boolean forbidden) {
        assertThat(PushRules.isForbidden(InetAddresses.forString(address))).isEqualTo(forbidden);
    }

    private static Subscription subscription(String settings) throws TextFormat.ParseException {
        return TextFormat.parse(
                "name: 'projects/p/subscriptions/hook' topic: 'projects/p/topics/orders' " + settings,
                Subscription.class);
    }
}
