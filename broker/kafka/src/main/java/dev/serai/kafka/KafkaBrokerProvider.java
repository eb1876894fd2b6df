package dev.serai.kafka;

import com.google.rpc.Code;
import dev.serai.broker.Broker;
import dev.serai.broker.BrokerException;
import dev.serai.broker.BrokerOptions;
import dev.serai.broker.BrokerProvider;
import dev.serai.kafka.client.KafkaAddress;

/** Opens {@code kafka://HOST:PORT,…}. Each opening is a node of its own. */
public final class KafkaBrokerProvider implements BrokerProvider {

    /** For {@link java.util.ServiceLoader}. */
    public KafkaBrokerProvider() {}

    @Override
    public String scheme() {
        return "kafka";
    }

    @Override
    public Broker open(String location, BrokerOptions options) {
        if (options.trustedCertificates() != null) {
            throw new BrokerException(
                    Code.INVALID_ARGUMENT,
                    "Kafka's certificates go in its client settings: set ssl.truststore.location in the file that ?config= names.");
        }
        return KafkaNode.open(KafkaAddress.parse(location), options.clock(), !Boolean.FALSE.equals(options.declare()));
    }
}
